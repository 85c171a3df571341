/** Why a run holds its task. A reason goes to the caller and the log, so it names operations and never quotes their content. */

import { describeError } from "../../telemetry/log.ts";
import { traceOf } from "../error-trace.ts";
import { maskedJson } from "../masked-json.ts";
import type { Mismatch } from "../records/audit.ts";
import type { Remedy } from "../records/task.ts";
import type { Transition } from "../transaction.ts";
import { hold } from "../transitions/lifecycle.ts";
import { ANY_ORDER, type Call } from "./calls.ts";
import { type OperationContent, textOf } from "./content.ts";
import { describeKey, readKey, writeKey } from "./keys.ts";
import type { Plan } from "./operation.ts";
import type { Replay } from "./replay.ts";
import type { Run, RunOptions } from "./run.ts";

const MAX_INPUT_LENGTH = 4000;

interface HoldDetails {
  remedy?: Remedy;
  /** For the caller, after the reason. */
  more?: string;
  /** For the log and the operator. */
  error?: unknown;
  mismatch?: Mismatch;
}

export function holdFor(run: Run, why: string, { remedy, more, error, mismatch }: HoldDetails = {}): Transition {
  const fields = { ...run.logFields, why, error: error === undefined ? error : describeError(error) };
  run.redactor.log.error(fields, heldLogMessage(remedy));
  const trace = error === undefined ? undefined : traceOf(error, (text) => run.redactor.mask(text));
  return (tx) => {
    if (trace) tx.audit({ kind: "threw", trace });
    if (mismatch) tx.audit({ kind: "mismatched", ...mismatch });
    hold(tx, { why, remedy, more });
  };
}

export function heldLogMessage(remedy: Remedy | undefined): string {
  return `A task is held: ${remedy ? "decide in the console" : "restore its code and restart, or cancel it"}`;
}

/** Keeps the claim, and has the runner replay the task once more, with `extra` added to this run's options. */
export function replayAgain(run: Run, extra: RunOptions): Transition {
  run.again = { ...run.options, ...extra };
  return () => {};
}

/** With an `ending`, the code has returned or thrown. */
export async function holdForMismatch(
  run: Run,
  { expected, asked = "" }: Replay["stall"],
  ending: { error?: unknown } | undefined,
): Promise<Transition> {
  const was = readKey(expected);
  const { unexpected } = run.calls;
  const call = unexpected.find(({ kind, name }) => kind === was.kind && name === was.name) ?? unexpected[0];
  const instead = call?.key ?? asked;
  const now = readKey(instead);
  const otherInput = was.kind === now.kind && was.name === now.name && was.input !== now.input;
  const asking = `asked for ${otherInput ? "it with another input" : describeKey(instead)}`;
  const did = ending ? ("error" in ending ? "threw an error" : "returned") : asking;
  const called = `${describeKey(instead)}${otherInput ? ", with another input" : ""}`;
  const words = { was: describeKey(expected), now: ending ? `It ${did} before it got there.` : called };
  const mismatch = { ...words, ...(await bothCalls(run, expected, ending ? undefined : call)) };
  return holdFor(run, `the record has ${mismatch.was} next, but the code ${did}`, { error: ending?.error, mismatch });
}

async function bothCalls(run: Run, key: string, call: Call | undefined): Promise<Omit<Mismatch, "was" | "now">> {
  const recorded = { key, text: run.history.calls.get(key)?.text };
  if (!call) return { recorded };
  const { input, content } = call.given ?? {};
  const json = input === undefined ? undefined : maskedJson(JSON.stringify(run.redactor.mask(input)), MAX_INPUT_LENGTH);
  return { recorded, asked: { key: call.key, input: json, text: content && (await scannedText(run, content)) } };
}

async function scannedText({ redactor }: Run, content: OperationContent): Promise<string> {
  try {
    return redactor.mask(textOf({ ...content, parts: await redactor.parts(content.parts) }));
  } catch {
    return "[refused by scan]";
  }
}

export async function holdForDoubt(run: Run, call: Pick<Call, "key" | "doubt" | "logged">): Promise<Transition> {
  const { key, doubt, logged } = call;
  const { kind, name, input } = readKey(key);
  // The cause may be a cache that was cold after a restart. It is warm on the next replay.
  const mayPass = doubt === "timing" && !logged?.unordered && run.options.doubted === undefined;
  if (mayPass) return replayAgain(run, { doubted: key });
  const calls = `two calls of ${describeKey(writeKey({ kind, name, occurrence: 1 }))}`;
  const cause =
    doubt === "timing"
      ? "a branch awaited I/O or a timer outside an operation"
      : "the code no longer makes them at the same points";
  const why = `${calls} may have changed places: ${cause}`;
  if (kind !== "step")
    return holdFor(run, `${why}. Give each its own name, and await I/O only in steps that have an input`);
  const fix = `Give each ${input === undefined ? "an" : "a different"} input, as in task.step(name, work, { input })`;
  const was = `The calls of this step, in the order of their first run.`;
  const now = "The same calls, perhaps in another order. Each would take the result and the key of its place.";
  return holdFor(run, `${why}. ${fix}, and await I/O only in steps`, {
    remedy: { kind: "accept", key, digest: ANY_ORDER, was, now },
  });
}

/** `key` is the key of a step that began and did not succeed. */
export async function holdForInput(run: Run, key: string, call: Call): Promise<Transition> {
  const was = "This step began with one input, and may have had its effect.";
  const now = "It has another input, so it would run as a new step, under a new idempotency key.";
  return holdFor(run, `${describeKey(key)} has begun before, with another input`, {
    remedy: { kind: "accept", key, digest: call.input ?? "", was, now },
    mismatch: { was, now, ...(await bothCalls(run, key, call)) },
  });
}

/** Pass `was` if the journal has no text of the operation. */
export async function holdForChange(
  run: Run,
  { key, kind, digest = "", logged }: Call,
  { content }: Plan,
  { why = `${describeKey(key)} has changed since it was recorded`, was = logged?.text ?? "" } = {},
): Promise<Transition> {
  const now = content ? await scannedText(run, content) : "";
  // Only a question's text may be shown to the caller.
  const more = ["ask", "approve", "auth"].includes(kind) ? `It asked: ${was}\nIt now asks: ${now}` : undefined;
  return holdFor(run, why, { remedy: { kind: "accept", key, digest, was, now }, more });
}
