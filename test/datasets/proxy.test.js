// These tests download through a real proxy. It and the origin are both on loopback.
import { createHash } from "node:crypto";
import { once } from "node:events";
import { readFileSync } from "node:fs";
import { createServer, get } from "node:http";
import { join } from "node:path";
import { afterAll, afterEach, beforeAll, beforeEach, expect, test, vi } from "vitest";
import { download } from "../../datasets/download.ts";
import { scratch } from "../support/meters.js";

const { path } = scratch();
const BODY = "time,meter\n";
const CREDENTIALS = `Basic ${btoa("user:hunter2")}`;
const origin = createServer((_, response) => response.end(BODY));
let asked;
// It passes on plain requests that have the password, and refuses every tunnel.
const proxy = createServer(({ url, headers }, response) => {
  asked.push(url);
  if (headers["proxy-authorization"] !== CREDENTIALS) response.writeHead(403).end();
  else get(`http://${hostOf(origin)}${new URL(url).pathname}`, { agent: false }, (answer) => answer.pipe(response));
}).on("connect", ({ url }, near) => {
  asked.push(url);
  near.on("error", () => {}).end("HTTP/1.1 403 Forbidden\r\n\r\n");
});
const hostOf = (server) => `127.0.0.1:${server.address().port}`;

beforeAll(() => Promise.all([origin, proxy].map((server) => once(server.listen(0, "127.0.0.1"), "listening"))));
afterAll(() => [origin, proxy].map((server) => server.close()));
beforeEach(() => {
  asked = [];
  for (const name of Object.keys(process.env)) if (/_proxy$/i.test(name)) vi.stubEnv(name, undefined);
});
afterEach(vi.unstubAllEnvs);

async function fetchOver(scheme, env) {
  for (const [name, value] of Object.entries(env)) vi.stubEnv(name, value);
  const [into, sha256] = [path(), createHash("sha256").update(BODY).digest("hex")];
  await download({ name: "f", url: `${scheme}://${hostOf(origin)}/f`, sha256 }, into, () => {});
  return readFileSync(join(into, "f"), "utf8");
}

test("a download goes through HTTP_PROXY, with its password", async () => {
  expect(await fetchOver("http", { HTTP_PROXY: `http://user:hunter2@${hostOf(proxy)}` })).toBe(BODY);
  expect(asked).toEqual([`http://${hostOf(origin)}/f`]);
});

test("an https download asks HTTPS_PROXY for a tunnel, and tells of a refusal without the password", () =>
  expect(fetchOver("https", { HTTPS_PROXY: `http://user:hunter3@${hostOf(proxy)}` })).rejects.toThrow(
    /^(?!.*hunter3).*Proxy response \(403\)/,
  ));

test("a host in NO_PROXY is reached directly", async () => {
  await fetchOver("http", { HTTP_PROXY: `http://${hostOf(proxy)}`, NO_PROXY: "127.0.0.1" });
  expect(asked).toEqual([]);
});

test("a malformed proxy is refused by name", () =>
  expect(fetchOver("https", { HTTPS_PROXY: "proxy.invalid:3128" })).rejects.toThrow(
    "HTTPS_PROXY and HTTP_PROXY should",
  ));
