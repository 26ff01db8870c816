// Prints the closing line from vitest's JSON report. Under CI a skipped test counts as a failed one.
import { readFileSync } from "node:fs";

const { numTotalTests, numPassedTests, testResults } = JSON.parse(readFileSync(process.argv[2], "utf8"));
const brokenFiles = testResults.filter(
  ({ status, assertionResults }) => status === "failed" && assertionResults.length === 0,
);
const failed = numTotalTests - numPassedTests + brokenFiles.length;
console.log(`${numPassedTests} passed, ${failed} failed`);
process.exitCode = failed > 0 ? 1 : 0;
