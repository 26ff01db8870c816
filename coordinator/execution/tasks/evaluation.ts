// The tasks that read the test half.
import { compact } from "../../../common/format.ts";
import type { Start } from "../../../meter-agent/device/agent.ts";
import { decodeSnapshot } from "../../../meter-agent/snapshot.ts";
import { learnPeriods, splitIntoPeriods } from "../../../simulator/continual/continual-run.ts";
import { replayWithHeadEnd } from "../../../simulator/federation/head-end.ts";
import { replayInRounds } from "../../../simulator/federation/test-rounds.ts";
import type { Protocol } from "../../../simulator/protocol.ts";
import { probe } from "../../../simulator/replay/probes.ts";
import { type Replay, replay, type Watcher } from "../../../simulator/replay/replay.ts";
import type { Truth } from "../../../simulator/replay/scorer.ts";
import { cutExcerpts, type Traced } from "../../../simulator/replay/timeline.ts";
import { listUnscored } from "../../../simulator/replay/unscored.ts";
import { decodeReadings, encodeReadings, readTruth } from "./readings.ts";
import { type Blobs, type DeviceRef, type Hash, type Outcomes, type Stream, sha256 } from "./task.ts";
import { checkpointReader, rememberLast, startReader, type TaskHandlers } from "./task-context.ts";

type Opened = {
  truth: Truth;
  start: Start | null;
  onForecast?: Watcher;
  /** Gives the outcome, and adds to `blobs` any that it names. */
  close(replayed: Replay, blobs: Uint8Array[]): Outcomes["stream"];
};

function truthReader(
  blobs: Blobs,
): (device: DeviceRef, future: Hash, protocol: Protocol, surroundings?: Hash) => Promise<Truth> {
  return rememberLast((device, future, protocol, surroundings) =>
    readTruth(device, future, protocol, blobs, surroundings),
  );
}

/** This is all that a replay depends on. */
function identify(
  { device, future, futureSurroundings }: Stream,
  { spec, snapshot }: Pick<Stream, "spec" | "snapshot">,
): string {
  return JSON.stringify([device, future, futureSurroundings, spec, snapshot]);
}

/** A stream that one of `streams` is portrayed beside keeps its forecasts for that, and is not replayed twice. */
function streamOpener(blobs: Blobs, streams: Stream[] = []): (stream: Stream) => Promise<Opened> {
  const [truthOf, startOf, baselines] = [truthReader(blobs), startReader(blobs), checkpointReader(blobs)];
  const wanted = new Set(streams.flatMap((stream) => (stream.beside ? identify(stream, stream.beside) : [])));
  let last: { key: string; baseline: Traced } | undefined;
  return async (stream) => {
    const { device, future, spec, keepForecasts, beside } = stream;
    const truth = await truthOf(device, future, spec.protocol, stream.futureSurroundings);
    const besideStart = beside?.snapshot ? await baselines(beside.snapshot) : null;
    const isWanted = wanted.has(identify(stream, stream)) && !stream.guard && !("headEnd" in stream && stream.headEnd);
    const kept: Float64Array[] = [];
    const [lows, highs]: Float64Array[][] = [[], []];
    const keep: Watcher = (_, forecast, range) => {
      kept.push(forecast.slice());
      if (!range || !(stream.keepRanges || beside)) return;
      lows.push(range.low.slice());
      highs.push(range.high.slice());
    };
    function traceBaseline(baseline: Pick<Stream, "spec" | "snapshot">): Traced {
      if (last?.key === identify(stream, baseline)) return last.baseline;
      const forecasts: Float64Array[] = [];
      const { timeline } = replay(truth, besideStart, baseline.spec, (_, forecast) => forecasts.push(forecast.slice()));
      return { timeline, forecasts };
    }
    return {
      truth,
      start: stream.snapshot ? await startOf({ ...stream, snapshot: stream.snapshot }) : null,
      onForecast: keepForecasts || beside || isWanted ? keep : undefined,
      close({ result, updateSeconds, timeline, updated }, named) {
        const traced = { timeline, forecasts: kept, lows, highs };
        if (isWanted) last = { key: identify(stream, stream), baseline: traced };
        const forecasts = keepForecasts ? encodeReadings(kept) : undefined;
        const ranges = stream.keepRanges && lows.length > 0 ? encodeReadings([...lows, ...highs]) : undefined;
        named.push(...compact([forecasts, ranges]));
        return {
          ...result,
          updateSeconds,
          timeline,
          forecasts: forecasts && sha256(forecasts),
          unscored: forecasts && listUnscored(truth),
          ranges: ranges && sha256(ranges),
          portrait: beside && { ...cutExcerpts(truth, traced, traceBaseline(beside), spec.protocol), updated },
        };
      },
    };
  };
}

export const EVALUATION: TaskHandlers<"stream" | "rounds" | "course" | "probe"> = {
  async stream(tasks, { engine, blobs, reporter }) {
    const open = streamOpener(blobs, tasks);
    for (const stream of tasks) {
      const { key, headEnd } = stream;
      const { truth, start, onForecast, close } = await open(stream);
      const replayed = headEnd
        ? await replayWithHeadEnd(engine, truth, start!, stream.spec, headEnd, onForecast)
        : replay(truth, start, stream.spec, onForecast);
      const named: Uint8Array[] = [];
      reporter.outcome(key, close(replayed, named), named);
      await reporter.progress([], 0);
    }
  },

  async rounds(tasks, { blobs, reporter }) {
    const open = streamOpener(blobs);
    for (const { key, spec, members } of tasks) {
      const participants = [];
      for (const member of members) {
        const { start, ...opened } = await open(member);
        participants.push({
          ...opened,
          start: start!,
          id: member.device.id,
          profile: member.profile,
          spec: member.spec,
        });
      }
      const { replays, tally } = await replayInRounds(
        participants,
        spec,
        (round, updates) => reporter.exchange(key, round, updates),
        (share) => reporter.progress([key], share),
      );
      const named: Uint8Array[] = [];
      reporter.outcome(key, { streams: participants.map(({ close }, at) => close(replays[at], named)), tally }, named);
    }
  },

  async course(tasks, { blobs, reporter }) {
    const splitFor = rememberLast(
      async ({ id, history, channels }: DeviceRef, cut: Parameters<typeof splitIntoPeriods>[2]) =>
        splitIntoPeriods(decodeReadings(await blobs.get(history), channels), id, cut),
    );
    for (const { key, device, spec } of tasks) {
      const { protocol, target, periods, seed } = spec;
      const split = await splitFor(device, { protocol, target, periods, seed });
      reporter.outcome(key, await learnPeriods(split, device.id, spec, (share) => reporter.progress([key], share)));
    }
  },

  async probe(tasks, { blobs, reporter }) {
    const truthOf = truthReader(blobs);
    for (const { key, device, future, snapshot, spec } of tasks) {
      const checkpoint = decodeSnapshot(await blobs.get(snapshot));
      reporter.outcome(key, probe(await truthOf(device, future, spec.protocol), checkpoint));
      await reporter.progress([], 0);
    }
  },
};
