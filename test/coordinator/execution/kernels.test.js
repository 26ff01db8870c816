// These tests run the command as a user does, on machines with and without a compiler that works.
import { execFile } from "node:child_process";
import { chmodSync, mkdirSync, readdirSync, statSync, truncateSync } from "node:fs";
import { join } from "node:path";
import { describe, expect, test } from "vitest";
import { findCompiler, listTargets } from "../../../coordinator/execution/native/compiler.ts";
import { LAUNCH, launcher } from "../../support/command.js";
import { csvOf, meter, scratch } from "../../support/meters.js";

const { folder, path, write } = scratch();
const compiler = await findCompiler();
const FILE = write(csvOf({ a: meter("a"), b: meter("b") }));
const TINY = ["run", FILE, "--warmup-max", "20", "--workers", "1", "--no-report", "--no-cache", "--json"];

function run(settings, ...words) {
  const env = { ...launcher(folder).env, ...settings };
  return new Promise((resolve) =>
    execFile(process.execPath, [...LAUNCH, ...TINY, "--out", path(), ...words], { env }, (error, stdout, stderr) =>
      resolve({ status: error?.code ?? 0, stderr, summary: error ? undefined : JSON.parse(stdout) }),
    ),
  );
}

function writeCompiler(name, script) {
  chmodSync(write(`#!/bin/sh\n${script}\n`, name), 0o755);
  return path(name);
}

const count = (text, part) => text.split(part).length - 1;

describe("with no compiler", () => {
  const bare = { PATH: path("nothing"), CC: "" };

  test("a run is on WebAssembly, and says once what would be faster", async () => {
    const { summary, stderr } = await run(bare);
    expect(summary.engine.kernels).toBe("wasm");
    expect(count(stderr, "Native kernels would be faster")).toBe(1);
  });

  test("--kernels wasm says nothing of it", async () =>
    expect((await run(bare, "--kernels", "wasm")).stderr).not.toContain("kernels"));

  test("--kernels native is an error", async () => {
    const { status, stderr } = await run(bare, "--kernels", "native");
    expect(status).toBe(2);
    expect(stderr).toContain("There are no native kernels");
  });
});

describe.skipIf(!compiler || listTargets(compiler)[0] === "plain")("with a C compiler", () => {
  test("two first runs build at once into the private cache, a third builds nothing, and damage is mended", async () => {
    // The optimizer takes most of a build's time, and this test makes three.
    const CC = writeCompiler("quick-cc", `exec ${compiler.command} "$@" -O0`);
    const settings = { CC, METERFLEET_CACHE: path("private"), METERFLEET_KERNEL_CACHE: "" };
    const kept = join(path("private"), "kernels");
    const first = await Promise.all([run(settings), run(settings)]);
    expect(first.map(({ summary }) => summary.engine.kernels)).toEqual(["native", "native"]);
    expect(first.map(({ stderr }) => stderr).join()).toContain("Building native kernels");
    expect(statSync(kept).mode & 0o077).toBe(0);
    expect(readdirSync(kept).filter((name) => !name.endsWith(".so"))).toEqual([]);

    const third = await run(settings);
    expect(third.summary.engine.kernels).toBe("native");
    expect(third.stderr).not.toContain("kernels");

    for (const name of readdirSync(kept)) truncateSync(join(kept, name), 5000);
    const mended = await run(settings);
    expect(mended.stderr).toContain("Building native kernels");
    expect(mended.summary.digest).toBe(third.summary.digest);
  });

  test.each([["dlinear", "--memory", "dmshm"], ["ridge"], ["lstm", "--lookback", "30", "--horizon", "7"]])(
    "a run of %s has one digest and one fingerprint on either kernels",
    async (...words) => {
      const [native, wasm] = await Promise.all(
        ["native", "wasm"].map((kernels) => run({}, "--workers", "2", "--kernels", kernels, "--model", ...words)),
      );
      expect([native.summary.engine.kernels, wasm.summary.engine.kernels]).toEqual(["native", "wasm"]);
      expect(native.summary).toMatchObject({ digest: wasm.summary.digest, fingerprint: wasm.summary.fingerprint });
    },
  );

  test("a build that fails leaves the run on WebAssembly, with the compiler's reason", async () => {
    const script = `case "$*" in *-shared*) echo "error: no linker" >&2; exit 1;; esac\nexec ${compiler.command} "$@"`;
    const settings = { CC: writeCompiler("broken-cc", script), METERFLEET_KERNEL_CACHE: path("failed") };
    const { summary, stderr } = await run(settings);
    expect(summary.engine.kernels).toBe("wasm");
    expect(count(stderr, "error: no linker")).toBe(1);
    expect(readdirSync(path("failed"))).toEqual([]);
  });

  test("no code is loaded from a folder that other users can write to", async () => {
    mkdirSync(path("open"));
    chmodSync(path("open"), 0o777);
    const { summary, stderr } = await run({ METERFLEET_KERNEL_CACHE: path("open") });
    expect(summary.engine.kernels).toBe("wasm");
    expect(stderr).toContain("other users can write to");
  });

  test("a target that the processor cannot run is an error", async () => {
    const { status, stderr } = await run({ METERFLEET_TARGET: process.arch === "x64" ? "neon" : "avx2" });
    expect(status).toBe(2);
    expect(stderr).toContain("this processor can run only");
  });
});
