/** Stops a command early: on --timeout, SIGINT or SIGTERM. */
import { constants } from "node:os";
import { AbortScope } from "../client/timing.ts";
import { ErrandError, TimeoutError } from "../protocol/errors.ts";
import type { ClientFlags } from "./client-flags.ts";

const SIGNALS = ["SIGINT", "SIGTERM"] as const;
export type StopSignal = (typeof SIGNALS)[number];

export class Interrupted extends ErrandError {
  /** The exit code that a shell reports for a command that this signal ended. */
  readonly exitCode: number;

  constructor(signal: StopSignal) {
    super("INTERRUPTED", "Stopped.");
    this.exitCode = 128 + constants.signals[signal];
  }
}

export function timeLimit({ timeout }: ClientFlags): AbortScope {
  return new AbortScope().expireIn(timeout, (after) => new TimeoutError(`Gave up after ${after} (--timeout).`));
}

/** Handles each signal once, so that a second one ends the process. Returns a function that removes the listeners. */
export function onStopSignal(listener: (signal: StopSignal) => void): () => void {
  for (const signal of SIGNALS) process.once(signal, listener);
  return () => {
    for (const signal of SIGNALS) process.off(signal, listener);
  };
}
