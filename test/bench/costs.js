// `npm run bench -- costs` counts instructions under QEMU, fits each kind of step's cost to them, and writes the costs
// into the source.
import { ROOT } from "../../scripts/stamp.js";

export async function benchCosts({ folder }) {
  // The fit adds to the table of models as it loads, so no other case loads it.
  const { fitCosts } = await import("./fit-costs.js");
  const before = process.cwd();
  process.chdir(ROOT);
  await fitCosts(folder).finally(() => process.chdir(before));
}
