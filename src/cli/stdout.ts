/** For the commands that print a result and follow no task. */
import { printableJson } from "../protocol/printable.ts";
import type { ClientFlags } from "./client-flags.ts";

/** A reader that closes the pipe early, such as `head`, is not a failure. */
export function print(text: string): void {
  if (process.stdout.listenerCount("error") === 0) {
    process.stdout.on("error", (error: NodeJS.ErrnoException) => {
      if (error.code !== "EPIPE") throw error;
    });
  }
  process.stdout.write(text);
}

/** JSON with a final line break. It is indented, except for `jsonl`. */
export function jsonOutput(value: unknown, output: ClientFlags["output"]): string {
  return `${printableJson(value, output === "jsonl" ? undefined : 2)}\n`;
}
