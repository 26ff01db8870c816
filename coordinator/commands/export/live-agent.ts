// A device outside the simulator: the same agent, fed by a program, and saved as named tensors.

import { createHash } from "node:crypto";
import { InputError, quote } from "../../../common/errors.ts";
import { isReading } from "../../../datasets/series.ts";
import { Agent, type Start } from "../../../meter-agent/device/agent.ts";
import { issueStride } from "../../../meter-agent/device/windows.ts";
import type { Firmware } from "../../../meter-agent/firmware.ts";
import type { Safeguards } from "../../../meter-agent/learners/learner.ts";
import { UNLIMITED } from "../../../meter-agent/program/budget.ts";
import { BadSnapshot, encodeTensors, type NamedTensor, readTensors } from "../../../meter-agent/safetensors.ts";
import { migrateFirmware } from "../../store/migrations.ts";
import type { LiveAgent } from "./live-agent-type.ts";
import { type Feed, followFeed, listUses, type Timekeeping } from "./live-feed.ts";

/** All of a saved agent that is no tensor. `plugins` are the hashes of those that it was made with. */
export type AgentDescription = Timekeeping & {
  id: string;
  meters: string[];
  firmware: Firmware;
  stuckAfter: number | null;
  /** An agent of 0.2.0 has none. */
  safeguards?: Safeguards;
  plugins: string;
};

/** Gives back the memory of an agent that a program has let go of. */
const abandoned = new FinalizationRegistry<Agent>((agent) => agent.release());

function checksumOf(description: string, tensors: NamedTensor[]): string {
  const hash = createHash("sha256").update(description);
  for (const { values } of tensors)
    hash.update(new Uint8Array(values.buffer, values.byteOffset, values.byteLength).slice());
  return hash.digest("hex");
}

function wrap(agent: Agent, description: AgentDescription, updatesBefore: number, feed: Feed = {}): LiveAgent {
  const { id, meters, intervalMinutes, shape } = description;
  const fed = followFeed(agent, description, feed);
  const status = { updates: updatesBefore, isReleased: false, hasForecast: false };
  const coverage = description.safeguards?.coverage ?? null;
  const [out, low, high] = [0, 1, 2].map(() => new Float64Array(shape.channels * shape.horizon));
  const splitByMeter = (values: Float64Array): number[][] =>
    meters.map((_, channel) => [...values.subarray(channel * shape.horizon, (channel + 1) * shape.horizon)]);
  function working(): Agent {
    if (status.isReleased) throw new Error("This agent has been released.");
    return agent;
  }
  const live: LiveAgent = {
    id,
    meters: [...meters],
    intervalMinutes,
    horizon: shape.horizon,
    lead: shape.lead ?? 0,
    issueEvery: issueStride(shape),
    coverage,
    uses: listUses(shape),
    get updates() {
      return status.updates;
    },
    get stepsLeft() {
      return working().stepsToForecast;
    },
    push(given, surroundings = {}) {
      const readings = given === null || typeof given !== "object" ? [given] : Array.from(given);
      if (readings.length !== shape.channels || !readings.every(isReading))
        throw new InputError(
          `push takes one finite number, NaN or null for each of the agent's ${shape.channels} meters, not ${quote(`${given}`)}.`,
        );
      working();
      status.updates += Number(
        fed.take(
          readings.map((reading) => reading ?? Number.NaN),
          surroundings,
        ),
      );
    },
    forecast(time, surroundings = {}) {
      working();
      fed.forecast(out, time, surroundings);
      agent.entries.range?.(out, low, high);
      status.hasForecast = true;
      return splitByMeter(out);
    },
    range() {
      if (coverage === null) return null;
      if (!status.hasForecast)
        throw new InputError("range gives the range of the last forecast, so call forecast first.");
      return { low: splitByMeter(low), high: splitByMeter(high) };
    },
    save() {
      const [text, tensors] = [JSON.stringify({ ...description, updates: status.updates, ...feed }), working().state()];
      return encodeTensors({ agent: text, checksum: checksumOf(text, tensors) }, tensors);
    },
    release() {
      if (!status.isReleased) agent.release();
      status.isReleased = true;
      abandoned.unregister(status);
    },
  };
  // Its methods hold `status`, so one that is kept apart from the rest keeps the agent too.
  abandoned.register(status, agent, status);
  return live;
}

export function makeAgent(start: Start, { firmware, stuckAfter, safeguards = {} }: AgentDescription): Agent {
  return new Agent(start, { firmware, stuckAfter, safeguards, budget: UNLIMITED, anyStep: true });
}

/** It has had no reading yet. */
export function startAgent(start: Start, description: AgentDescription): LiveAgent {
  return wrap(makeAgent(start, description), description, 0);
}

/** `plugins` are the hashes of those that are loaded. */
export function restoreAgent(bytes: Uint8Array, plugins: string): LiveAgent {
  return readTensors(bytes, ({ facts, read }) => {
    if (!facts.agent) throw new BadSnapshot("This is a model's weights, and no saved agent.");
    const { updates, localStep, untimedReading, ...stored }: AgentDescription & Feed & { updates: number } = JSON.parse(
      facts.agent,
    );
    const description = { ...stored, firmware: migrateFirmware(stored.firmware) };
    const { id, shape, meters } = description;
    if (description.plugins && description.plugins !== plugins)
      throw new BadSnapshot("This agent was made with plug-ins. Load it with the same ones.");
    const none = new Float32Array(0);
    const scales = meters.map(() => ({ mean: 0, deviation: 1 }));
    const agent = makeAgent({ id, shape, scales, weights: none, guard: none }, description);
    try {
      const tensors = agent.state().map(({ name, values }) => ({ name, shape: [], values: values.slice() }));
      for (const { name, values } of tensors) read(name, values);
      if (checksumOf(facts.agent, tensors) !== facts.checksum) throw new Error("its checksum is wrong.");
      agent.restore(read);
    } catch (error) {
      agent.release();
      throw error;
    }
    return wrap(agent, description, updates, { localStep, untimedReading });
  });
}
