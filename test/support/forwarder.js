import { once } from "node:events";
import { connect, createServer } from "node:net";
import { onTestFinished } from "vitest";

/** This forwards a free port on loopback to that of `url`, as `ssh -L` does. The result is the address through it. */
export async function forward(url) {
  const target = new URL(url);
  const sockets = [];
  const server = createServer((near) => {
    const far = connect(target.port, target.hostname);
    sockets.push(near, far);
    near.on("error", () => far.destroy()).pipe(far);
    far.on("error", () => near.destroy()).pipe(near);
  });
  await once(server.listen(0, "127.0.0.1"), "listening");
  onTestFinished(() => {
    for (const socket of sockets) socket.destroy();
    server.close();
  });
  return `http://localhost:${server.address().port}/${target.hash}`;
}
