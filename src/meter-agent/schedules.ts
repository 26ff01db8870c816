export type Schedule = { every: number } | { drift: number };

/** Asked once for each window, in order, with its mean squared error (NaN if none of its target is real). */
export type Due = (error: number) => boolean;

const AVERAGE_DECAY = 0.9;

export function followSchedule(schedule: Schedule): Due {
  if ("every" in schedule) {
    let window = 0;
    return () => window++ % schedule.every === 0;
  }
  let average: number | undefined;
  return (error) => {
    if (Number.isNaN(error)) return false;
    const due = average === undefined || error > schedule.drift * average;
    average = average === undefined ? error : AVERAGE_DECAY * average + (1 - AVERAGE_DECAY) * error;
    return due;
  };
}
