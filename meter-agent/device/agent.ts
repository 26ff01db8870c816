import { records } from "#built";
import { designDevice, type Firmware, partsOf } from "../firmware.ts";
import type { RunningLearner, Safeguards, Stored, Tally, UpdateCost } from "../learners/learner.ts";
import type { Weights } from "../models/graph.ts";
import type { Shape } from "../models/model.ts";
import type { Allocation, Budget } from "../program/budget.ts";
import { watch, wire, wireKernel } from "../program/wiring.ts";
import { schedules } from "../registry.ts";
import type { NamedTensor, Values } from "../safetensors.ts";
import type { Checkpoint } from "../snapshot.ts";
import { Arena } from "../targets/wasm/arena.ts";
import { type Conditioner, startConditioner } from "./conditioner.ts";
import { issueForecast, learnFromWindow, type Push, takeReadings, takeTimedReadings } from "./rules/agent.ts";
import type { Action, Check, Sizes } from "./rules/records.ts";
import type { Due } from "./rules/schedules.ts";
import { isAtNewLevel } from "./rules/screen.ts";
import { FURTHEST_MINUTE } from "./rules/wall-clock.ts";
import { type Clock, countLocalStep, measureOldestAge } from "./rules/windows.ts";
import type { Sharer } from "./sharing.ts";
import { type Moment, type Prospect, type Surroundings, writeMoments } from "./surroundings.ts";
import { isPlain, listSizes, windowSpan } from "./windows.ts";

/** Readings reach the device in parts of at most this many steps. */
const STEPS_AT_ONCE = 64;
/** This lies before any commissioning, so a learner that uses its surroundings takes such a step for history it has seen. */
const NO_MOMENT: Moment = [-FURTHEST_MINUTE, 0, Number.NaN];
const COUNTERS = "counters.";

/** Only an agent with `anyStep` may be asked for a forecast off its schedule. */
export type AgentSettings = {
  firmware: Firmware;
  budget: Budget;
  stuckAfter: number | null;
  safeguards: Safeguards;
  anyStep?: true;
};

/** All that a device starts from. */
export type Start = Omit<Checkpoint, "model"> & Stored;

/** These are what a device does, as the caller of its firmware sees it. */
export type Entries = {
  reset?: Action;
  range?: RunningLearner["range"];
  /** Only a device that uses its surroundings has this, and only its `take` reads a moment. */
  lookAhead?: RunningLearner["lookAhead"];
  take(readings: Float64Array, ...moment: Moment): boolean;
  forecast(out: Float64Array, localStep: number): void;
};

/**
 * An agent is one device. It is pushed readings and asked for forecasts, both in the meter's unit, and holds only the past.
 * A window goes: `forecast`, then `push` until `stepsToLearn` is 0, then `learn`. Several may be open at once.
 */
export class Agent {
  /** This is its side of rounds, if its firmware takes part in them. Use it just before a forecast. */
  readonly sharer: Sharer | undefined;
  readonly arena: Arena;
  readonly entries: Entries;
  readonly #shape: Shape;
  readonly #history: number;
  readonly #conditioner: Conditioner;
  readonly #learner: RunningLearner;
  readonly #tally: Tally = { operations: 0, resets: 0 };
  readonly #clock: Clock;
  readonly #origins: Int32Array;
  readonly #readings: Float64Array;
  readonly #push: Push;
  readonly #pass: Check;
  readonly #learn: Check;

  /** Throws `BudgetExceeded` if the firmware does not fit. */
  constructor(
    { shape, scales, ...stored }: Start,
    { firmware, budget, stuckAfter, safeguards, anyStep }: AgentSettings,
  ) {
    const design = designDevice(firmware, shape, safeguards, anyStep);
    const passed: Allocation[] = [
      { name: "sizes", kind: "uncounted", bytes: records.Sizes.bytes },
      { name: "readings", kind: "lent", bytes: 8 * STEPS_AT_ONCE * shape.channels },
    ];
    const arena = new Arena([...design.needs, ...passed], budget);
    const sizes: Sizes = {
      ...listSizes(shape, design.history, design.kept, design.windows.slots),
      stuckAfter: stuckAfter ?? 0,
      levelAfter: safeguards.levelAfter ?? 0,
    };
    const storedSizes = Object.assign(arena.records<Sizes>("sizes", "Sizes")[0], sizes);
    const [clock] = arena.records<Clock>("clock", "Clock");
    Object.assign(clock, { held: design.history, lastForecast: -1 });
    const origins = arena.view("origins", Int32Array);
    const [values, real, forecasts, spare] = ["values", "real", "forecast", "spare"].map((name) => arena.floats(name));
    const conditioner = startConditioner(arena, scales);
    const { channels, screens } = conditioner;
    const recent = { values, real, length: design.kept };
    const learner = design.start({ arena, recent, sizes, tally: this.#tally }, stored);
    const schedule = partsOf(firmware).adaptive?.schedule;

    const push = wireKernel<(...given: Parameters<Push>) => boolean>(
      "pushReadings",
      storedSizes,
      clock,
      origins,
      channels,
      screens,
      values,
      real,
    );
    this.#push = watch<Push>(push, (readings, steps) => push(readings, steps) && learner.revise?.());
    this.#pass = wireKernel("passStep", storedSizes, clock, origins, channels, values, real);
    const learn = wire(
      learnFromWindow,
      learner.observe ?? null,
      schedule ? (schedules[schedule.name].due as Due) : null,
      learner.learn ?? null,
      sizes,
      clock,
      values,
      real,
      forecasts,
      schedule ? arena.view("schedule", Float64Array) : null,
      schedule?.parameter ?? 0,
    );
    this.#learn = watch(learn, () => this.#tellSharer(learn));
    this.entries = {
      reset: learner.reset,
      range: learner.range,
      lookAhead: learner.lookAhead,
      take: learner.absorb
        ? wire(takeTimedReadings, this.#push, learner.absorb, this.#learn, sizes, clock, origins)
        : wire(takeReadings, this.#push, this.#learn, sizes, clock, origins),
      forecast: wire(issueForecast, learner.forecast, sizes, clock, origins, channels, values, real, forecasts, spare),
    };
    this.sharer = design.sharing?.start(arena);
    this.arena = arena;
    this.#shape = shape;
    this.#history = design.history;
    this.#conditioner = conditioner;
    this.#learner = learner;
    this.#clock = clock;
    this.#origins = origins;
    this.#readings = arena.view("readings", Float64Array);
    if (isPlain(shape)) this.#keepPlainClock();
  }

  /** This counts the steps until its oldest open window is complete: 0 when it is due to learn, and NaN if none is open. */
  get stepsToLearn(): number {
    const age = measureOldestAge(this.#clock, this.#origins);
    return age < 0 ? Number.NaN : windowSpan(this.#shape) - age;
  }

  /** This counts the steps until its schedule has the next forecast. */
  get stepsToForecast(): number {
    return Math.max(0, this.#clock.nextDue - this.#clock.now);
  }

  /** Returns the local step, counted on from its last forecast. The first is at `firstStep`. */
  countLocalStep(firstStep: number): number {
    return countLocalStep(this.#clock, firstStep);
  }

  /** All that it needs to go on exactly as it would have. The tensors are views, which its next step changes. */
  state(): NamedTensor[] {
    const counters = [...this.arena.counters].map(([name, { get }]): [string, Values] => [
      COUNTERS + name,
      Float64Array.from(get()),
    ]);
    return [...this.arena.lasting(), ...counters].map(([name, values]) => ({ name, shape: [values.length], values }));
  }

  /** For a new agent of the same firmware. `read` fills in each tensor of a state. */
  restore(read: (name: string, into: Values) => void): void {
    for (const { name, values } of this.state()) {
      read(name, values);
      if (name.startsWith(COUNTERS)) this.arena.counters.get(name.slice(COUNTERS.length))!.set([...values]);
    }
  }

  /** This counts the times that it has diverged and returned to its checkpoint. */
  get resets(): number {
    return this.#tally.resets;
  }

  /** This counts the readings that it has taken for wild. */
  get screened(): number {
    return this.#clock.screened;
  }

  /** Tells whether the channel has left the scale that it was commissioned with. */
  isAtNewLevel(channel: number): boolean {
    const { screens } = this.#conditioner;
    return screens !== null && isAtNewLevel(screens[channel]);
  }

  /**
   * Takes the steps [from, to) of each channel's readings, with NaN for a missing one. Any that it awaits come first.
   * A device that uses its surroundings must be given those of the same steps.
   */
  push(channels: ArrayLike<number>[], from: number, to: number, surroundings?: Surroundings): void {
    const [readings, clock, { absorbSteps }] = [this.#readings, this.#clock, this.#learner];
    // The steps must still be held when they are absorbed, and their moments then take the readings' room.
    const atOnce = absorbSteps ? Math.min(this.#history, Math.floor(STEPS_AT_ONCE / 3)) : STEPS_AT_ONCE;
    for (let first = from; first < to; first += atOnce) {
      const steps = Math.min(atOnce, to - first);
      for (let channel = 0; channel < channels.length; channel++) {
        const given = channels[channel];
        for (let step = 0; step < steps; step++) readings[step * channels.length + channel] = given[first + step];
      }
      this.#push(readings, steps);
      if (!absorbSteps) continue;
      writeMoments(readings, surroundings!, first, first + steps);
      absorbSteps(clock.held - clock.awaited - steps, readings, steps);
    }
  }

  /** Takes one reading for each channel, and learns from any window that they complete. Returns whether it updated. */
  take(readings: number[], moment: Moment = NO_MOMENT): boolean {
    return this.entries.take(this.hold(readings), ...moment);
  }

  /** Copies one step's readings to where its entries can read them. */
  hold(readings: number[]): Float64Array {
    this.#readings.set(readings);
    return this.#readings;
  }

  /** Lets a step pass whose readings are late. It is a gap until they are pushed. */
  pass(): void {
    if (this.#clock.awaited === this.#history) throw new Error("An agent cannot await more readings than it holds.");
    if (this.#pass()) this.#learner.revise?.();
  }

  /**
   * Writes each channel's forecast to `out`, as [channels, horizon]. `localStep` counts steps of local time since 1970.
   * A device that uses its surroundings must be given a prospect.
   */
  forecast(out: Float64Array, localStep: number, prospect?: Prospect): void {
    const { resets } = this;
    this.entries.lookAhead?.(...prospect!);
    this.entries.forecast(out, localStep);
    if (this.resets > resets) this.sharer?.startOver();
  }

  /** Takes in the window just completed, and updates if the schedule says so. */
  learn(): UpdateCost {
    if (this.stepsToLearn !== 0) throw new Error("An agent learns from a window once, when its last reading has come.");
    const updated = this.#learn();
    const { operations } = this.#tally;
    this.#tally.operations = 0;
    return { operations, updated };
  }

  /** Loses its optimizer's state, or the statistics that a solved model has gathered. Its weights and readings stay. */
  reboot(): void {
    this.#learner.reboot?.();
  }

  /** Replaces the checkpoint of a frozen model. */
  load(weights: Weights): void {
    this.#learner.load?.(weights);
  }

  /** Gives back the arena. The agent cannot be used after this. */
  release(): void {
    this.arena.release();
  }

  #tellSharer(learn: Check): boolean {
    const { resets } = this;
    const updated = learn();
    if (this.resets > resets) this.sharer?.startOver();
    else if (updated) this.sharer?.countUpdate();
    return updated;
  }

  #keepPlainClock(): void {
    const [clock, { horizon }] = [this.#clock, this.#shape];
    this.arena.keep("window", {
      get: () => [clock.held, horizon - this.stepsToLearn, clock.awaited],
      set([held, age, awaited]) {
        Object.assign(clock, { held, awaited }, age >= 0 && { now: age, nextDue: horizon, openWindows: 1 });
      },
    });
  }
}
