// This file says in a few words what each arm is, for a reader who has not seen the manual.
import { YOURS } from "./summary.ts";

/** An arm's name is one of these words, or several parts that slashes divide. */
const PHRASES = new Map([
  ["naive", "repeats the last day"],
  ["last-week", "repeats the week before"],
  ["static", "never updates"],
  ["shared", "updates at the default learning rate"],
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
  ["prior", "starts from the fleet's prior"],
  ["classes", "has the budget of its class of hardware"],
  ["full", "adapts at full size"],
  ["head", "adapts only its head"],
  ["calibration", "adapts only its calibration"],
  ["solve", "solves for its weights"],
  ["dmshm", "replays past samples that it chose by density, and holds its hidden values steady"],
  ["reservoir", "as dmshm, with samples chosen at random"],
  ["no-hint", "as dmshm, and holds hidden values steady only on past samples"],
  ["der", "replays past samples chosen at random, and holds to its old outputs for them"],
  ["clear", "learns from novel samples, and holds to the weights that mattered"],
  ["finetune", "learns from the newest period alone"],
  ["retrain", "trains again on every period so far"],
  ["least-missing", "is among one site's meters with the fewest gaps"],
  ["most-missing", "is among one site's meters with the most gaps"],
  ["site", "is any meter of one site"],
  ["fleet", "is among its own site's meters with the fewest gaps"],
  ["filled-real", "takes filled gaps for real readings"],
  ["filled-missing", "neither learns nor is scored on filled gaps"],
  [YOURS, "the forecasts that you gave"],
]);

/** These words hold a number or a name, which their phrase repeats. The first that matches is taken. */
const PATTERNS: [RegExp, string][] = [
  [/^(every|batch):1$/, "updates on every window of new readings"],
  [/^every:(.*)/, "updates once in $1 windows"],
  [/^batch:(.*)/, "updates once in $1 windows, on all of them"],
  [/^drift:(.*)/, "updates when its error passes $1 times the usual"],
  [/^(\d+)B$/, "runs what fits in $1 bytes"],
  [/^(\d+)d$/, "has $1 days of history"],
  [/^(half|quarter|eighth)$/, "adapts at $1 size"],
  [/^(adam|adafactor|obsign|momentum|sgd)$/, "uses the optimizer $1"],
];

function describeWord(word: string): string {
  const pattern = PATTERNS.find(([matcher]) => matcher.test(word));
  if (pattern) return word.replace(...pattern);
  const [name, parameter] = word.split(":");
  const phrase = PHRASES.get(name);
  return phrase ? `${phrase}${parameter ? ` (${parameter})` : ""}` : word;
}

/** What a point in a sweep means depends on the word before it. */
function describePoint(word: string, point: string): string {
  if (word === "shared") return `updates at the rate ${point}`;
  if (word === "private") return `${describeWord(word)} with epsilon ${point}`;
  if (word === "static" || word === "tuned") return `${describeWord(word)}, after ${point} steps of warmup`;
  return `${describeWord(word)}, at the rate ${point}`;
}

function describePart(part: string, place: number): string {
  // A history comes first in a name, and a subset never does.
  if (part === "full" && place === 0) return "has its full history";
  const [, word, rounds, point] = /^(.*?)(\+rounds)?(?:@(.*))?$/.exec(part)!;
  return `${point ? describePoint(word, point) : describeWord(word)}${rounds ? ", with rounds during the test" : ""}`;
}

/** A part that names a model, or something of a plug-in's, stands for itself. */
export function describeArm(name: string): string {
  return name.split("/").map(describePart).join("; ");
}
