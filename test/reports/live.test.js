import { once } from "node:events";
import { get } from "node:http";
import { io } from "socket.io-client";
import { expect, onTestFinished, test } from "vitest";
import { LiveServer } from "../../coordinator/execution/transport/live-server.ts";
import { listen } from "../../coordinator/execution/transport/server.ts";
import { LiveState } from "../../reports/live-state.ts";
import { csvOf, meter, scratch } from "../support/meters.js";
import { runIn } from "../support/runs.js";

const { path, write } = scratch();
const NAMES = ["</script><img src=x onerror=alert(1)>", "b", "c"];
const SETTINGS = {
  files: [write(csvOf(Object.fromEntries(NAMES.map((name) => [name, meter(name, 4000)]))))],
  arms: "static,tuned",
  commission: "fleet",
  roundsMax: 10,
};

function watch(url, auth, { namespace = "/watch", onView = () => {}, ...options } = {}) {
  const socket = io(`${new URL(url).origin}${namespace}`, {
    transports: ["websocket"],
    auth,
    reconnection: false,
    forceNew: true,
    ...options,
  });
  onTestFinished(() => socket.close());
  socket.on("view", onView);
  return new Promise((resolve, reject) => socket.once("connect", () => resolve(socket)).once("connect_error", reject));
}

test("the live state follows each meter through a stage, and keeps results and traffic", () => {
  const liveState = new LiveState();
  const tasks = [
    ["1", "a"],
    ["2", "a"],
    ["3", "b"],
    ["4", "c"],
    ["5", "d"],
  ].map(([key, device]) => ({ key, devices: [device] }));
  for (const event of [
    { type: "fleet", devices: [..."abcde"] },
    { type: "stage", name: "Replaying", tasks: 5 },
    { type: "assigned", tests: true, tasks, kept: ["d", "e"] },
    { type: "done", keys: ["1", "3"] },
    { type: "progress", keys: ["4"], share: 0.5 },
    ...[1, 2].map((count) => ({ type: "traffic", rounds: 1, updates: count, bytes: 10 })),
    ...[-4, 2, 9].map((benefit) => ({ type: "scored", arm: "tuned", mse: 1, benefit })),
  ])
    liveState.take(event, 0);
  expect(liveState.view(4000)).toMatchObject({
    progress: "Replaying: 2 of 5, about 4 s left in this stage",
    states: "13103",
    traffic: { rounds: 2, updates: 3, bytes: 20 },
    results: { tables: [{ rows: [{ arm: "tuned", scored: 3, benefit: 2, harmed: 1 }] }] },
  });
  liveState.take({ type: "stage", name: "Replaying", tasks: 1 }, 5000);
  liveState.take({ type: "assigned", tests: true, tasks: [{ key: "6", devices: ["b"] }], kept: [] }, 5000);
  expect(liveState.view(5000).states).toBe("30333");
});

test("rounds are timed from the first that was seen, and only their members take part", () => {
  const liveState = new LiveState();
  liveState.take({ type: "fleet", devices: [..."abc"] }, 0);
  liveState.take({ type: "stage", name: "Fitting", tasks: 3 }, 0);
  // A resumed run opens rounds 11 to 13 of 20, two seconds apart, and so has 8 to hold.
  for (const round of [11, 12, 13])
    for (const event of [
      { type: "round", round, lastRound: 20, members: [..."ab"] },
      { type: "stage", name: `Federating: round ${round}`, tasks: 0, brief: true },
      { type: "assigned", tests: false, tasks: [{ key: `${round}`, devices: ["b"] }], kept: [] },
    ])
      liveState.take(event, 7000 + 2000 * (round - 11));
  expect(liveState.view(11_000)).toMatchObject({
    progress: "Federating: round 13, up to 16 s left in this stage",
    share: 0.6,
    stages: expect.stringMatching(/^Earlier stages: fitting, 7 s\. .* not in the estimate: .* playing the test/),
    states: "410",
  });
  liveState.take({ type: "stage", name: "Rehearsing", tasks: 3 }, 11_000);
  expect(liveState.view(11_000)).toMatchObject({ share: 0, stages: expect.stringContaining("federating, 4 s") });
});

test("the server refuses other hosts, origins and keys, and a page can only watch", async () => {
  const heard = [];
  const liveServer = new LiveServer("the page", {});
  const { address, close } = await listen({ reports: async (reports) => heard.push(reports) }, { liveServer });
  onTestFinished(close);
  const statusFor = async (headers) => (await once(get(address.url, { headers }), "response"))[0].resume().statusCode;
  const { key } = liveServer;
  expect(await statusFor({})).toBe(200);
  for (const headers of [{ host: "example.test" }, { origin: "http://example.test" }]) {
    expect(await statusFor(headers)).toBe(403);
    await expect(watch(address.url, { key }, { extraHeaders: headers })).rejects.toThrow();
  }
  await expect(watch(address.url, { key: "guess" })).rejects.toThrow("not this run's");
  await expect(watch(address.url, { token: key, key }, { namespace: "/" })).rejects.toThrow("token");
  const page = await watch(address.url, { key });
  await expect(page.timeout(300).emitWithAck("reports", [{ key: "k".repeat(64), outcome: {} }])).rejects.toThrow(
    "timed out",
  );
  expect(heard).toEqual([]);
});

test("a page that takes nothing is sent one view, and the run ends as it would unwatched", async () => {
  let views = 0;
  const onEvent = ({ text }) => {
    const [url, key] = /http\S+/.exec(text)?.[0].split("#") ?? [];
    if (url) watch(url, { key }, { onView: () => views++ });
  };
  const { summary } = await runIn(path(), { ...SETTINGS, live: true }, { onEvent });
  expect(views).toBe(1);
  expect(summary.digest).toBe((await runIn(path(), SETTINGS)).summary.digest);
});
