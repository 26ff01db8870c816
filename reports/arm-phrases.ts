// This file says in a few words what each arm is, for a reader who has not seen the manual.
import { YOURS } from "./summary.ts";

/** An arm's name is one of these words, or several parts that slashes divide. */
const PHRASES = new Map([
  ["naive", "repeats the last day"],
  ["last-week", "repeats the week before"],
  ["static", "never updates"],
  ["shared", "updates at the default rate"],
  ["pooled", "updates at the fleet's best rate"],
  ["site-pooled", "updates at its site's best rate"],
  ["tuned", "updates at its own best rate"],
  ["guarded", "as tuned, and can fall back on static"],
  ["weekly", "as tuned, but once a week"],
  ["federated", "as tuned, and averages with the fleet"],
  ["shared-warmup", "as tuned, after a fixed warmup"],
  ["validation", "as tuned, after the warmup that validation picks"],
  ["oracle", "chooses with hindsight, by the test"],
  ["recommended", "its row of the plan"],
  ["recommended-frozen", "the plan's model, never updated"],
  ["fleet-choice", "the best one choice for all"],
  ["unlimited", "has no limit on RAM"],
  ["clean", "learns only from what is past"],
  ["leaky", "learns from readings that it is then scored on"],
  ["delayed", "learns at every step, from what is past"],
  ["static-overlapping", "never updates, and forecasts at every step"],
  ["alone", "learns with no help from the fleet"],
  ["head-end", "sends its readings, and is sent a model"],
  ["short", "has a short history"],
  ["fedavg", "starts from the fleet's averaged model"],
  ["fedadam", "starts from the fleet's model, averaged by Adam"],
  ["trimmed", "starts from the fleet's model, averaged without outliers"],
  ["fedbuff", "starts from the fleet's model, averaged with late updates too"],
  ["private", "starts from the fleet's model, under differential privacy"],
  ["good", "has perfect links"],
  ["poor", "has poor links"],
  [YOURS, "the forecasts that you gave"],
]);

function describePart(part: string): string {
  const [, word, rounds, point] = /^(.*?)(\+rounds)?(?:@(.*))?$/.exec(part)!;
  const [schedule, parameter] = word.split(":");
  const scheduled = new Map([
    ["every", `updates once in ${parameter} ${parameter === "1" ? "window" : "windows"}`],
    ["drift", `updates when its error passes ${parameter} times the usual`],
  ]);
  // A shared rate with a point of its own is not the default one.
  if (word === "shared" && point) return `updates at the rate ${point}`;
  return `${PHRASES.get(word) ?? scheduled.get(schedule) ?? word}${point ? ` (${point})` : ""}${rounds ? ", with rounds during the test" : ""}`;
}

/** A part that names a model, a subset or an optimizer stands for itself. */
export function describeArm(name: string): string {
  return name.split("/").map(describePart).join("; ");
}
