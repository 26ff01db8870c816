// Progress is shown as a bar on a terminal, and as an occasional line anywhere else.
import cliProgress from "cli-progress";
import { printable } from "../../common/format.ts";
import { advance, describeProgress, type LiveEvent, NOT_STARTED, shareDone } from "../live-events.ts";

const LINE_EVERY_MILLISECONDS = 10_000;

export class ProgressDisplay {
  readonly #stream: NodeJS.WriteStream;
  readonly #bar: cliProgress.SingleBar | undefined;
  #progress = NOT_STARTED;
  #lastLine = 0;
  #wasBrief = false;

  constructor(stream: NodeJS.WriteStream) {
    this.#stream = stream;
    if (!stream.isTTY) return;
    const options = { stream, format: "{bar} {text}", barsize: 30, clearOnComplete: true, linewrap: true };
    this.#bar = new cliProgress.SingleBar(options, cliProgress.Presets.shades_classic);
  }

  show(event: LiveEvent): void {
    if (!["notice", "stage", "round", "progress", "done"].includes(event.type)) return;
    const now = performance.now();
    const begins = event.type === "stage" && !(event.brief && this.#wasBrief);
    if (event.type === "stage") this.#wasBrief = event.brief === true;
    this.#progress = advance(this.#progress, event, now);
    // A round is named by the stage that follows it.
    if (event.type === "round") return;
    if (event.type === "notice") {
      this.stop();
      this.#stream.write(`${printable(event.text)}\n`);
    } else if (this.#bar) {
      if (!this.#bar.isActive) this.#bar.start(1, 0, { text: "" });
      this.#bar.update(shareDone(this.#progress), { text: describeProgress(this.#progress, now) });
      if (begins) this.#bar.render();
    } else if (begins || now - this.#lastLine >= LINE_EVERY_MILLISECONDS) {
      this.#stream.write(`${describeProgress(this.#progress, now)}\n`);
      this.#lastLine = now;
    }
  }

  stop(): void {
    this.#bar?.stop();
  }
}
