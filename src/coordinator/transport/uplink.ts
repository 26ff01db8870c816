// One connection, which carries the reports of all a worker's agents.
import { setImmediate as nextTurn } from "node:timers/promises";
import { io, type Socket } from "socket.io-client";
import type { Address, AgentEvents, Report } from "./messages.ts";

const PULSE_MILLISECONDS = 100;
const ATTEMPTS = 5;
const ACKNOWLEDGE_MILLISECONDS = 30_000;

export class Uplink {
  readonly #socket: Socket<object, AgentEvents>;
  #reports: Report[] = [];
  #blobs: Uint8Array[] = [];
  /** Each resolves to what went wrong, if anything did. */
  #sending: Promise<unknown>[] = [];
  #lastPulse = 0;

  private constructor(socket: Socket) {
    this.#socket = socket;
  }

  static connect({ url, token }: Address): Promise<Uplink> {
    const socket = io(url, { transports: ["websocket"], auth: { token }, forceNew: true, reconnectionDelay: 100 });
    return new Promise((resolve, reject) => {
      const fail = (error: Error): void => {
        socket.close();
        reject(error);
      };
      socket.once("connect_error", fail).once("connect", () => resolve(new Uplink(socket.off("connect_error", fail))));
    });
  }

  outcome(key: string, outcome: object, blobs: Uint8Array[] = []): void {
    this.#reports.push({ key, outcome });
    this.#blobs.push(...blobs);
  }

  /** Cheap to call often: now and then it sends what has gathered, and lets the socket work. */
  async progress(keys: string[], share: number): Promise<void> {
    if (performance.now() - this.#lastPulse < PULSE_MILLISECONDS) return;
    this.#socket.volatile.emit("telemetry", { keys, share });
    this.#send();
    await nextTurn();
    this.#lastPulse = performance.now();
  }

  /** Ends when the coordinator has stored every outcome so far. */
  async flush(): Promise<void> {
    this.#send();
    const failure = (await Promise.all(this.#sending.splice(0))).find(Boolean);
    if (failure) throw failure;
  }

  close(): void {
    this.#socket.close();
  }

  #send(): void {
    if (this.#reports.length === 0) return;
    const reports = this.#reports.splice(0);
    const blobs = this.#blobs.splice(0).map((bytes) => this.#deliver("blob", bytes));
    const sent = Promise.all(blobs).then(() => this.#deliver("reports", reports));
    this.#sending.push(sent.catch((error) => error));
  }

  /** socket.io delivers at most once, so a message is sent until it is acknowledged. */
  async #deliver(event: "blob" | "reports", message: Uint8Array | Report[]): Promise<void> {
    for (let attempt = 1; attempt <= ATTEMPTS; attempt++) {
      const socket: Socket = this.#socket;
      const refusal = await socket
        .timeout(ACKNOWLEDGE_MILLISECONDS)
        .emitWithAck(event, message)
        .catch(() => undefined);
      if (refusal === null) return;
      if (refusal !== undefined) throw new Error(refusal);
    }
    throw new Error(`The coordinator did not acknowledge a report in ${ATTEMPTS} attempts.`);
  }
}
