// These settings say where and how a run is done. They are part of the table in options.ts.

import { LONG_FORMATS } from "../../../reports/tables/long-table-type.ts";
import type { Option } from "./option.ts";
import { parseQueueAddress } from "./queue-address.ts";
import { parseBytes, parseHost } from "./units.ts";
import { bytes, listOf, oneOf, text, whole } from "./value-types.ts";

const BACKENDS = ["webgpu", "tensorflow", "wasm"] as const;
export type BackendName = (typeof BACKENDS)[number];

/** A message that refuses a `secret` value does not repeat it. */
export type Secrecy = { secret?: boolean };

export const RUNNING_OPTIONS = {
  engine: {
    group: "Running",
    about: "what runs warmup and rehearsal; tfjs is for GPUs",
    ...oneOf(["simd", "tfjs"]),
    fallback: "simd",
  },
  kernels: {
    group: "Running",
    about: "what runs the simd engine; auto is native if a C compiler can build it, and results are the same",
    ...oneOf(["auto", "native", "wasm"]),
    fallback: "auto",
  },
  backend: {
    group: "Running",
    about: "the tfjs engine's back end; auto takes the first with a GPU",
    ...oneOf(["auto", ...BACKENDS]),
    fallback: "auto",
  },
  engineMemory: {
    group: "Running",
    about: "the RAM, or GPU RAM, that the tfjs engine may fill (default: 60% of what is free)",
    ...bytes,
    expects: "a size such as 4GB",
    parse: (written: string) => parseBytes(written) || undefined,
  },
  workers: {
    group: "Running",
    about: "the most worker threads to start (default: one for each core, within a container's quota)",
    ...whole(1, 256),
  },
  queue: {
    group: "Running",
    about: "hand the work to workers through this Redis",
    placeholder: "url",
    expects:
      "an address such as redis://localhost:6379 or redis://:PASSWORD@HOST/0, with any % / ? or # in the password written as %25 %2F %3F or %23",
    parse: parseQueueAddress,
    secret: true,
  },
  listen: {
    group: "Running",
    about: "with --queue, this machine's address that workers connect to; needs METERFLEET_TOKEN (default: loopback)",
    placeholder: "host[:port]",
    expects: "an address of this machine that workers can reach, such as 10.0.0.5 or 10.0.0.5:7000",
    parse: parseHost,
  },
  out: {
    group: "Running",
    about: "where to keep the run, which must be new or empty (default: a new folder in runs/)",
    ...text,
    placeholder: "folder",
  },
  totals: {
    group: "Running",
    about:
      "the arms whose forecasts are kept, to score their sums by site and over the fleet; auto is the report's arm, if that takes under 256 MB",
    ...oneOf(["auto", "all", "none"]),
    only: ["run", "recommend"],
  },
  saveAs: {
    group: "Running",
    about: "the files that --save-forecasts writes",
    ...listOf("formats", oneOf(LONG_FORMATS)),
    fallback: LONG_FORMATS.join(),
    only: ["run", "recommend"],
  },
} satisfies Record<string, Option<unknown> & Secrecy>;
