// This socket.io server listens on loopback by default, and admits only this run's agents and the pages that watch it.
import { createHash, randomBytes, timingSafeEqual } from "node:crypto";
import { once } from "node:events";
import type { IncomingHttpHeaders } from "node:http";
import type { AddressInfo, Socket } from "node:net";
import { Server } from "socket.io";
import { z } from "zod";
import { InputError, quote } from "../../../common/errors.ts";
import { PLUGIN_FAULT } from "../../scenario/plugins.ts";
import type { LiveServer } from "./live-server.ts";
import {
  type Acknowledgement,
  type Address,
  type Identity,
  type Inbox,
  type MessageOf,
  REFUSED,
  type Request,
} from "./messages.ts";

// Importing this module would load all of Node's fetch with it.
const { createServer } = process.getBuiltinModule("node:http");

type Listening = { address: Address; close(): Promise<void> };

const KEY = z.string().length(64);
const BLOB = z.instanceof(Uint8Array);
const SCHEMAS: { [Name in Request]: z.ZodType<MessageOf<Name>> } = {
  blob: BLOB,
  reports: z.array(z.object({ key: KEY, outcome: z.looseObject({}) })),
  update: z.object({ key: KEY, bytes: BLOB }),
  download: KEY,
  fetch: z.hash("sha256"),
  round: z
    .object({ key: KEY, round: z.int().positive(), count: z.int().min(0), updates: BLOB })
    .refine(({ count, updates }) => count <= updates.length),
};
const TELEMETRY = z.object({ keys: z.array(KEY), share: z.number().min(0).max(1) });

/** This exceeds the largest checkpoint, and a year of forecasts for thousands of channels. */
const LARGEST_MESSAGE_BYTES = 1e9;

/** A worker deep in one replay answers no ping, and the pool notices a dead one by itself. */
const PING_TIMEOUT_MILLISECONDS = 3_600_000;

async function answer(inbox: Inbox, name: Request, message: unknown): Promise<Acknowledgement> {
  try {
    return { answer: await (inbox[name] as (message: unknown) => Promise<unknown>)(SCHEMAS[name].parse(message)) };
  } catch (error) {
    return { refusal: (error as Error).message, byPlugin: (error as Error).cause === PLUGIN_FAULT };
  }
}

/** A site elsewhere can make its own name lead here, but cannot hide that name, or its origin. */
function isFromHere({ host = "", origin }: IncomingHttpHeaders, hostname: string): boolean {
  return (
    [hostname, "localhost"].includes(host.replace(/:\d+$/, "")) && (origin === undefined || origin === `http://${host}`)
  );
}

/** `identity` is asked of each worker that comes from a queue. */
type ListenOptions = {
  liveServer?: LiveServer;
  hostname?: string;
  port?: number;
  token?: string;
  identity?: Identity;
  onRefusal?(reason: string): void;
};

function objectionTo(auth: Record<string, unknown>, token: string, identity: Identity | undefined): string | undefined {
  const digestOf = (text: unknown): Buffer => createHash("sha256").update(`${text}`).digest();
  if (!timingSafeEqual(digestOf(auth.token), digestOf(token))) return "The token is wrong.";
  const [name, expected] = Object.entries(identity ?? {}).find(([field, value]) => auth[field] !== value) ?? [];
  if (name === "plugins")
    return "The worker's plug-ins are not the run's. Give both the same --plugin files, in one order.";
  return name && `The worker has the ${name} ${quote(`${auth[name]}`)}, and the run has ${quote(expected!)}.`;
}

export async function listen(inbox: Inbox, options: ListenOptions = {}): Promise<Listening> {
  const { liveServer, hostname = "127.0.0.1", port = 0, token = randomBytes(24).toString("hex"), identity } = options;
  const http = createServer((request, response) =>
    liveServer && isFromHere(request.headers, hostname)
      ? liveServer.respond(request, response)
      : response.writeHead(403).end(),
  );
  const connections = new Set<Socket>();
  http.on("connection", (socket) => connections.add(socket.once("close", () => connections.delete(socket))));
  const server = new Server(http, {
    transports: ["websocket"],
    serveClient: false,
    allowRequest: ({ headers }, answer) => answer(null, isFromHere(headers, hostname)),
    maxHttpBufferSize: LARGEST_MESSAGE_BYTES,
    pingTimeout: PING_TIMEOUT_MILLISECONDS,
  });
  server.use((socket, next) => {
    const objection = objectionTo(socket.handshake.auth, token, identity);
    if (objection) options.onRefusal?.(objection);
    next(objection ? Object.assign(new Error(objection), { data: REFUSED }) : undefined);
  });
  server.on("connection", (socket) => {
    for (const name of Object.keys(SCHEMAS) as Request[]) {
      socket.on(name, async (message, acknowledge) => {
        if (typeof acknowledge === "function") acknowledge(await answer(inbox, name, message));
      });
    }
    socket.on("telemetry", (message) => {
      const { data } = TELEMETRY.safeParse(message);
      if (data) inbox.telemetry(data);
    });
  });
  liveServer?.open(server);
  await once(http.listen(port, hostname.replace(/[[\]]/g, "")), "listening").catch(({ message }) => {
    throw new InputError(`--listen cannot be used here: ${message}`);
  });
  return {
    address: { url: `http://${hostname}:${(http.address() as AddressInfo).port}`, token },
    async close() {
      const closed = server.close();
      // A page that has stalled would never answer a polite goodbye.
      for (const socket of connections) socket.destroy();
      await closed;
    },
  };
}
