// This declares what scripts/build.js writes to dist/built.js.

import type { Cells } from "./printer/record-views.ts";
import type { KernelSignature, RecordLayout } from "./printer/targets.ts";

/** These are the compiled kernels, in base64. */
export declare const wasm: string;
/** A step names its kernel by its place in this table. */
export declare const signatures: Record<string, KernelSignature>;
export declare const records: Record<string, RecordLayout>;
/** printer/record-views.ts prints one of these for each record. */
export declare const views: Record<string, new (cells: Cells, address: number) => object>;
/** This is a hash of all the code that decides a device's results. */
export declare const codeHash: string;
export declare const version: string;
