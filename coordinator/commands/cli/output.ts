// Every command writes its result to standard output through this file.
import { writeFile } from "node:fs";
import { Socket } from "node:net";
import { promisify } from "node:util";
import { Failure } from "../../../common/errors.ts";
import { printable } from "../../../common/format.ts";

const STANDARD_OUTPUT = 1;

/** A reader such as `head` has left before the output's end, which is no fault. */
export class ReaderLeft extends Error {}

// Each write's callback hears of its error, and without a listener the stream would throw it as well.
process.stdout.on("error", () => {});

/** Resolves once all the text is written, and throws if any of it is not. */
export async function write(text: string): Promise<void> {
  try {
    // Node's stream for a file ignores a short write, which is how a disk that fills first answers.
    if (process.stdout instanceof Socket)
      await promisify<string, void>(process.stdout.write).call(process.stdout, text);
    else await promisify(writeFile)(STANDARD_OUTPUT, text);
  } catch (error) {
    const { code, message } = error as NodeJS.ErrnoException;
    throw code === "EPIPE"
      ? new ReaderLeft()
      : new Failure(`The output is incomplete, since it could not be written (${message}).`);
  }
}

export type Printing = { json?: boolean; markdown?: boolean };

/** Prints the result as JSON if that was asked for, and else as `render` describes it. */
export function print(json: boolean | undefined, result: object, render: () => string): Promise<void> {
  return write(`${json ? JSON.stringify(result, null, 2) : printable(render())}\n`);
}
