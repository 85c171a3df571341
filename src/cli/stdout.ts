/** For the commands that print a result and follow no task. */
import { printableJson } from "../protocol/printable.ts";
import type { ClientFlags } from "./client-flags.ts";

/** A reader that has had enough, such as `head`, is no failure. */
export function print(text: string): void {
  if (process.stdout.listenerCount("error") === 0) {
    process.stdout.on("error", (error: NodeJS.ErrnoException) => {
      if (error.code !== "EPIPE") throw error;
    });
  }
  process.stdout.write(text);
}

/** With its line break. It is indented, except for `jsonl`. */
export function jsonOutput(value: unknown, output: ClientFlags["output"]): string {
  return `${printableJson(value, output === "jsonl" ? undefined : 2)}\n`;
}
