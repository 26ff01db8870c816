// Few commands need jstat, so it is loaded at the first call. A page cannot load it in this way, so the "browser"
// field of package.json puts the library itself in this file's place, and the bundler drops it as unused.
import { createRequire } from "node:module";

export const studentt = {
  cdf: (value: number, freedom: number): number => createRequire(import.meta.url)("jstat").studentt.cdf(value, freedom),
  inv: (share: number, freedom: number): number => createRequire(import.meta.url)("jstat").studentt.inv(share, freedom),
};
