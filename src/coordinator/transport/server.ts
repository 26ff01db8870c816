// The coordinator's socket.io server. It listens on loopback, and admits only this run's agents.
import { randomBytes } from "node:crypto";
import { once } from "node:events";
import { createServer } from "node:http";
import type { AddressInfo } from "node:net";
import { Server } from "socket.io";
import { z } from "zod";
import type { Acknowledge, Address, AgentEvents, Report, Telemetry } from "./messages.ts";

/** A message may arrive twice, if its acknowledgement was lost. */
export interface Inbox {
  blob(bytes: Uint8Array): Promise<void>;
  reports(reports: Report[]): Promise<void>;
  telemetry(telemetry: Telemetry): void;
}

export type Listening = { address: Address; close(): Promise<void> };

const KEY = z.string().length(64);
const BLOB = z.instanceof(Uint8Array);
const REPORTS = z.array(z.object({ key: KEY, outcome: z.looseObject({}) }));
const TELEMETRY = z.object({ keys: z.array(KEY), share: z.number().min(0).max(1) });

/** Above the largest checkpoint, and a year of forecasts for thousands of channels. */
const LARGEST_MESSAGE_BYTES = 1e9;

/** A worker deep in one replay answers no ping, and the pool notices a dead one by itself. */
const PING_TIMEOUT_MILLISECONDS = 3_600_000;

function stored<Message>(
  schema: z.ZodType<Message>,
  store: (message: Message) => Promise<void>,
): (message: unknown, acknowledge: Acknowledge) => void {
  return async (message, acknowledge) => {
    if (typeof acknowledge !== "function") return;
    try {
      await store(schema.parse(message));
      acknowledge(null);
    } catch (error) {
      acknowledge((error as Error).message);
    }
  };
}

export async function listen(inbox: Inbox): Promise<Listening> {
  const token = randomBytes(24).toString("hex");
  const http = createServer();
  const server = new Server<AgentEvents>(http, {
    transports: ["websocket"],
    serveClient: false,
    maxHttpBufferSize: LARGEST_MESSAGE_BYTES,
    pingTimeout: PING_TIMEOUT_MILLISECONDS,
  });
  server.use((socket, next) =>
    next(socket.handshake.auth.token === token ? undefined : new Error("The token is wrong.")),
  );
  server.on("connection", (socket) => {
    socket.on(
      "blob",
      stored(BLOB, (bytes) => inbox.blob(bytes)),
    );
    socket.on(
      "reports",
      stored(REPORTS, (reports) => inbox.reports(reports)),
    );
    socket.on("telemetry", (message) => {
      const { data } = TELEMETRY.safeParse(message);
      if (data) inbox.telemetry(data);
    });
  });
  await once(http.listen(0, "127.0.0.1"), "listening");
  return {
    address: { url: `http://127.0.0.1:${(http.address() as AddressInfo).port}`, token },
    close: () => server.close(),
  };
}
