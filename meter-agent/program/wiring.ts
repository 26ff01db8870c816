// A device is its rules and kernels, each bound to its memory and to the others. The simulator calls what is wired here,
// and firmware is printed from the same wiring.
import type { Room } from "../targets/wasm/arena.ts";
import { kernels } from "../targets/wasm/kernels.ts";
import type { KernelName, Step } from "./steps.ts";

export type Routine = (...args: never[]) => unknown;

/** Steps lie in the allocations of `room`. In firmware, they run `after` another routine. */
export type StepWiring = { steps: Step[]; room: Pick<Room, "range">; after?: Routine };

/** A rule or a kernel takes the `bound` arguments first, and then those of the call. */
export type Wiring = { callee: Routine | KernelName; bound: unknown[] } | StepWiring;

const wirings = new WeakMap<Routine, Wiring>();

function remember<Wired extends Routine>(routine: Wired, wiring: Wiring | undefined): Wired {
  if (wiring) wirings.set(routine, wiring);
  return routine;
}

/** Returns undefined for a routine that only the simulator can run. */
export function findWiring(routine: Routine): Wiring | undefined {
  return wirings.get(routine);
}

export function wire<Bound extends unknown[], Rest extends unknown[], Result>(
  rule: (...args: [...Bound, ...Rest]) => Result,
  ...bound: Bound
): (...args: Rest) => Result {
  const routine = (rule as (...args: unknown[]) => Result).bind(null, ...bound);
  return remember(routine, { callee: rule, bound });
}

/** A kernel is given a view of the arena as its address. */
type Passed = number | { byteOffset: number } | null;

type Kernel = (...args: number[]) => number;

function toNumber(passed: Passed | undefined): number {
  return typeof passed === "number" ? passed : (passed?.byteOffset ?? 0);
}

/** A call may add up to four arguments. It returns 1 or 0 for a boolean. */
export function wireKernel<Wired extends Routine>(kernel: KernelName, ...bound: Passed[]): Wired {
  const numbers = bound.map(toNumber);
  let chosen: Kernel | undefined;
  let call: Kernel;
  function routine(first?: Passed, second?: Passed, third?: Passed, fourth?: Passed): number {
    // Native code may have taken the kernel's place since the last call.
    if (kernels[kernel] !== chosen) {
      chosen = kernels[kernel] as Kernel;
      call = chosen.bind(null, ...numbers);
    }
    return call(toNumber(first), toNumber(second), toNumber(third), toNumber(fourth));
  }
  return remember(routine, { callee: kernel, bound }) as unknown as Wired;
}

/** `run` is how the simulator runs these steps. */
export function wireSteps<Wired extends Routine>(wiring: StepWiring, run: Wired): Wired {
  return remember(run, wiring);
}

/** `watched` does what `routine` does, with any counting and checking that only the simulator needs. */
export function watch<Wired extends Routine>(routine: Wired, watched: Wired): Wired {
  return remember(watched, wirings.get(routine));
}
