// Prints and compiles the device's code, and bundles the command, the library, their threads and the pages into dist/.
// `--types` adds the library's declarations, which only a package needs.
import { copyFileSync, mkdirSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { isAbsolute, join } from "node:path";
import { build } from "esbuild";
import { printRecordViews } from "../meter-agent/targets/printer/record-views.ts";
import { printFirmware, printTargets, Refusal } from "../meter-agent/targets/printer/targets.ts";
import { compileWasm } from "./compile-wasm.js";
import { hashFiles, ROOT, SOURCES } from "./stamp.js";

process.chdir(ROOT);
const LIBRARY = "coordinator/commands/library/index.ts";
const DEVICE = "meter-agent/device/kernels/index.ts";
const RULES = "meter-agent/device/rules/index.ts";
const stamp = hashFiles(SOURCES);

function printDevice() {
  try {
    const read = (path) => readFileSync(path, "utf8");
    const { records, ...firmware } = printFirmware([DEVICE, RULES], read);
    return { ...printTargets(DEVICE, read), records, firmware };
  } catch (error) {
    if (!(error instanceof Refusal)) throw error;
    console.error(error.message);
    process.exit(1);
  }
}

const { assemblyScript, c, signatures, records, firmware } = printDevice();
const built = {
  wasm: Buffer.from(await compileWasm(assemblyScript)).toString("base64"),
  signatures,
  records,
  codeHash: hashFiles(["meter-agent", "simulator", "common/random.ts", "coordinator/execution/tasks"]),
  version: JSON.parse(readFileSync("package.json", "utf8")).version,
};

rmSync("dist", { recursive: true, force: true });
await build({
  entryPoints: {
    cli: "coordinator/commands/cli/main.ts",
    worker: "coordinator/execution/executors/worker-thread.ts",
    "lock-keeper": "coordinator/store/lock-keeper.ts",
    index: LIBRARY,
  },
  outdir: "dist",
  bundle: true,
  splitting: true,
  format: "esm",
  platform: "node",
  target: "node26",
  packages: "external",
  external: ["#built", "#firmware", "#gradients", "#worker"],
  sourcemap: true,
  logLevel: "warning",
});
await build({
  entryPoints: { gradients: "@tensorflow/tfjs-core/dist/register_all_gradients" },
  outdir: "dist",
  bundle: true,
  format: "esm",
  legalComments: "eof",
  logLevel: "warning",
});
await build({
  entryPoints: ["report.ts", "live.ts", "style.css"].map((name) => `reports/page/${name}`),
  outdir: "dist/page",
  bundle: true,
  minify: true,
  target: "es2025",
  legalComments: "eof",
  banner: {
    js: "/* Holds Observable Plot and D3 (ISC licence), Papa Parse and, when live, socket.io (MIT licence). */",
  },
  logLevel: "warning",
});
const exports = Object.entries(built).map(([name, value]) => `export const ${name} = ${JSON.stringify(value)};\n`);
writeFileSync(join("dist", "built.js"), exports.join("") + printRecordViews(records));
writeFileSync(join("dist", "firmware.js"), `export const code = ${JSON.stringify(firmware)};\n`);
mkdirSync(join("dist", "native"));
for (const [target, text] of Object.entries(c)) writeFileSync(join("dist", "native", `${target}.c`), text);
copyFileSync("meter-agent/targets/cortex-m/board.c", join("dist", "native", "board.c"));
if (process.argv.includes("--types")) {
  const [rolldown, { dts }] = await Promise.all([import("rolldown"), import("rolldown-plugin-dts")]);
  await rolldown.build({
    input: join(ROOT, LIBRARY),
    // `npm pack --json` owns standard output, where the plug-in would tell what it does.
    plugins: [dts({ dtsOnly: true, logger: { ...console, info() {} } })],
    // Only our own files are bundled, and the rest is named as a package.
    external: (id) => !id.startsWith(".") && !isAbsolute(id),
    output: { dir: "dist" },
  });
}
writeFileSync(join("dist", "stamp"), stamp);
