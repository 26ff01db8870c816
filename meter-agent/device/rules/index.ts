// These are a device's rules: all its logic but the kernels. A learner wires them to its memory and to each other.
export { noteOutlook, solveOrReset } from "../seasonal/outlook.ts";
export { issueForecast, learnFromWindow, solveIfAdded, takeReadings, takeTimedReadings } from "./agent.ts";
export { addToChecksum } from "./checksum.ts";
export { forecastUnlessDiverged, observeExtremes } from "./divergence.ts";
export { forecastGuarded, observeGuarded } from "./guard.ts";
export { repeatPeriod } from "./naive.ts";
export {
  addChannelGradients,
  dropGathered,
  forecastChannels,
  forecastOrReset,
  gatherGradient,
  learnByStep,
  learnGathered,
  returnToCheckpoint,
  takeStep,
} from "./network.ts";
export { forecastKeepingWidths, observeRange, writeRange } from "./range.ts";
export { isDueByDrift, isDueByPeriod } from "./schedules.ts";
export { advanceWallClock, forecastByWallClock, setWallClock, takeByWallClock } from "./wall-clock.ts";
export { countLocalStep } from "./windows.ts";
