// This is the live page's entry point. Each view that it is sent is whole, so a late page has missed nothing.
import { io } from "socket.io-client";
import { countOf, formatBytes, printable } from "../../common/format.ts";
import { type Ending, type Greeting, STATES, type View } from "../live-state.ts";
import { element, paragraphs } from "./dom.ts";
import { redrawInPlace } from "./redraw.ts";
import { headerView, sectionView, showReport } from "./sections.ts";

const main = document.querySelector("main")!;
const status = element("p", { id: "status" });
const bar = element("progress", { "aria-label": "This stage" });
const stages = element("p", { id: "stages" });
const [notices, key, grid, traffic, results] = ["notices", "states", "grid", "traffic", "results"].map((id) =>
  element("div", { id }),
);
let greeting: Greeting;
let shownResults = "";
let hasEnded = false;

function greet(received: Greeting): void {
  greeting = received;
  grid.replaceChildren(...received.devices.map(() => element("i")));
  grid.role = "img";
  const meters = element("section", {}, element("h2", {}, "The meters"), key, grid, traffic);
  main.replaceChildren(
    headerView(received, element("div", { id: "answer" }, status, bar, stages, notices)),
    meters,
    results,
  );
}

function show(view: View): void {
  status.textContent = view.progress;
  bar.value = view.share;
  stages.textContent = view.stages;
  notices.replaceChildren(...paragraphs(view.notices));
  const counts = STATES.map((name, state) => `${view.states.split(`${state}`).length - 1} ${name}`);
  key.replaceChildren(
    ...counts.map((text, state) => element("span", {}, element("i", { "data-state": `${state}` }), text)),
  );
  grid.ariaLabel = counts.join(", ");
  for (const [at, cell] of [...grid.querySelectorAll("i")].entries()) {
    if (cell.dataset.state === view.states[at]) continue;
    cell.dataset.state = view.states[at];
    cell.title = printable(`${greeting.devices[at]}: ${STATES[Number(view.states[at])]}`);
  }
  const { rounds, updates, bytes } = view.traffic;
  traffic.textContent =
    rounds > 0
      ? `${countOf(rounds, "round")} so far, in which devices sent ${countOf(updates, "update")}: ${formatBytes(bytes)}.`
      : "No rounds so far, and so no radio traffic.";
  const latest = JSON.stringify(view.results);
  if (latest === shownResults) return;
  shownResults = latest;
  redrawInPlace(results, sectionView(view.results, greeting.synthetic));
}

function say(text: string): void {
  status.textContent = printable(text);
  bar.remove();
  stages.remove();
  if (!status.isConnected) main.replaceChildren(status);
}

const socket = io("/watch", {
  transports: ["websocket"],
  auth: (send) => send({ key: location.hash.slice(1) }),
  reconnection: false,
});
// A key that is pasted into the address changes only its fragment, which does not load the page again.
addEventListener("hashchange", () => hasEnded || socket.connected || socket.connect());
socket
  .on("greeting", greet)
  .on("view", (view: View, taken: () => void) => {
    show(view);
    taken();
  })
  .on("ending", ({ text, report }: Ending, taken: () => void) => {
    taken();
    hasEnded = true;
    socket.off("disconnect").close();
    say(text);
    if (report) showReport(report, status);
  })
  .on("connect_error", () =>
    say("Cannot watch the run. Open the whole address that the terminal gave, while the run goes on."),
  )
  .on("disconnect", () =>
    say(
      `The connection is lost, and this page is as it was then. If the run goes on, reload. If it was killed, it has no results yet; finish it with: ${greeting.resume}`,
    ),
  );
