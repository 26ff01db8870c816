// What agents say to the coordinator.

/** Where a worker's agents connect. The token is never stored or shown. */
export type Address = { url: string; token: string };

/** A device's outcome. It is sent after the blobs that it names: checkpoints, or forecasts that were asked for. */
export type Report = { key: string; outcome: object };

/** The share done of the tasks that a worker has in hand. It may be lost, and never feeds a result. */
export type Telemetry = { keys: string[]; share: number };

/** Called once the message is stored, or with the reason that it was not. */
export type Acknowledge = (refusal: string | null) => void;

export interface AgentEvents {
  blob(bytes: Uint8Array, acknowledge: Acknowledge): void;
  reports(reports: Report[], acknowledge: Acknowledge): void;
  telemetry(telemetry: Telemetry): void;
}
