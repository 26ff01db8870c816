// In rounds during the test, a group's devices move through time together, so a round can use nothing from after it.
import type { Start } from "../../meter-agent/device/agent.ts";
import { gatherTensors } from "../../meter-agent/device/update-messages.ts";
import { designDevice, type Firmware } from "../../meter-agent/firmware.ts";
import type { Checkpoint } from "../../meter-agent/snapshot.ts";
import { estimateArithmetic } from "../costs/estimates.ts";
import { millisecondsOf, type Profile } from "../costs/profiles.ts";
import { Playback, type Replay, type StreamSpec, type Watcher } from "../replay/replay.ts";
import type { Truth } from "../replay/scorer.ts";
import { Aggregator, type Closing } from "./aggregator.ts";
import { Downloads, type Published } from "./downloads.ts";
import { Link } from "./link.ts";
import { Mailbox, type Tally } from "./mailbox.ts";
import type { RoundRules } from "./warmup-rounds.ts";

/** A round opens after every so many `windows`. */
export type RoundsSpec = RoundRules & { windows: number };

/** A participant's firmware shares the same tensors as the rest of its group. */
export type Participant = {
  id: string;
  profile: Profile;
  truth: Truth;
  start: Start;
  spec: StreamSpec;
  onForecast?: Watcher;
};

/** An exchange asks the head end to close a round. Rounds count from 1. */
export type Exchange = (round: number, updates: Uint8Array[]) => Promise<Closing>;

/** Creates the head end of the devices of these `ids`, which all start from this checkpoint's shared tensors. */
export function createAggregator(
  { shape, weights }: Checkpoint,
  firmware: Firmware,
  { strategy, seed, clip, privacy }: RoundRules,
  ids: string[],
): Aggregator {
  const { tensors, layout } = designDevice(firmware, shape, {}).sharing!;
  return new Aggregator(gatherTensors(weights, tensors), layout, strategy, ids.length, {
    clip,
    privacy: privacy && { noise: privacy.noise, divisor: ids.length, seed, name: `test ${ids[0]}` },
  });
}

/** `participants` are in order of id. `onProgress` is told the share of the test that is done. */
export async function replayInRounds(
  participants: Participant[],
  { seed, strategy, links, deadline, windows }: RoundsSpec,
  exchange: Exchange,
  onProgress: (share: number) => Promise<void>,
): Promise<{ replays: Replay[]; tally: Tally }> {
  const mailbox = new Mailbox(strategy);
  const playbacks: Playback[] = [];
  try {
    const devices = participants.map(({ id, profile, truth, start, spec, onForecast }) => {
      const playback = new Playback(truth, start, spec, onForecast);
      playbacks.push(playback);
      const link = new Link(links, seed, id, "test");
      const costs = designDevice(spec.firmware, start.shape, {}).sharing!;
      const end = 1 + Math.max(...truth.channels.map((readings) => readings.findLastIndex(Number.isFinite)));
      return { playback, end, profile, link, costs, downloads: new Downloads(link), operations: 0 };
    });
    const [clock] = playbacks;
    const [{ truth }] = participants;
    let published: Published | undefined;

    for (let round = 1; ; round++) {
      for (const device of devices) {
        for (let window = 0; window < windows && !device.playback.ended; window++) {
          const come = device.downloads.receive(device.playback.time);
          if (come) device.playback.agent.sharer!.adopt(come.model, come.version);
          device.operations += come ? device.costs.adoptOperations : 0;
          device.playback.step();
        }
      }
      if (clock.ended) break;

      const closes = clock.time + deadline;
      // A device whose readings have ended has left, and is neither asked nor sent anything.
      const present = devices.filter(({ playback, end }) => playback.origin <= end);
      for (const device of present) {
        const { playback, link, costs, profile } = device;
        // A device that knows it is offline keeps its change for the next round.
        if (link.isOffline(clock.time)) {
          mailbox.miss();
          continue;
        }
        const update = playback.agent.sharer!.send();
        if (!update) continue;
        device.operations += costs.sendOperations;
        const ready = clock.time + link.slowness * millisecondsOf(estimateArithmetic(costs.sendOperations), profile);
        mailbox.post(update, link.carry("bytesUp", ready, update.length), closes);
      }
      const { model, version } = await mailbox.deliver(closes, (updates) => exchange(round, updates));
      if (version > (published?.version ?? 0)) published = { model, version, madeAt: clock.time };
      if (published) for (const { downloads } of present) downloads.offer(published, closes);
      await onProgress((clock.origin - truth.driftStart) / (truth.length - truth.driftStart));
    }
    return {
      replays: devices.map(({ downloads, playback, operations }) => downloads.finish(playback, operations)),
      tally: mailbox.tally,
    };
  } finally {
    for (const playback of playbacks) playback.release();
  }
}
