/** For a held task: the input or content of the recorded operation, and that of the call which the code now makes. */

import type { TaskRecord } from "../engine/records/task.ts";
import { describeKey, readKey } from "../engine/run/keys.ts";
import type { ServiceEnvironment } from "../service/environment.ts";
import { Diagnosis } from "./failure.ts";
import { auditEntries } from "./step-attempts.ts";
import { inputOf } from "./step-values.ts";
import type { HeldCall, HoldView } from "./step-views.ts";

export async function readHold(env: ServiceEnvironment, task: TaskRecord): Promise<HoldView> {
  if (task.held === undefined) return {};
  const diagnosis = new Diagnosis();
  for await (const entries of auditEntries(env.store, task)) for (const entry of entries) diagnosis.add(entry);
  const { recorded, asked } = diagnosis.mismatched ?? {};
  if (!recorded) return {};
  const input = await recordedInput(env, task, recorded.key);
  return { was: viewOf({ ...recorded, input }), now: asked && viewOf(asked) };
}

function viewOf({ key, input, text }: { key: string; input?: string; text?: string }): HeldCall {
  // The text is masked as an input is.
  const content = text === undefined ? undefined : String(inputOf(JSON.stringify(text)).input ?? "");
  const isLost = input === undefined && readKey(key).input !== undefined;
  return { operation: describeKey(key), ...inputOf(input), inputLost: isLost || undefined, content };
}

/** The journal has only a digest. The input is with the step's attempts, in the task that ran it. */
async function recordedInput(env: ServiceEnvironment, task: TaskRecord, key: string): Promise<string | undefined> {
  if (readKey(key).input === undefined) return undefined;
  for await (const entries of auditEntries(env.store, task))
    for (const entry of entries)
      if ((entry.kind === "began" || entry.kind === "tried") && entry.key === key) return entry.input;
  const earlierId = task.resume?.from ?? task.features.rerunOf?.from;
  const earlier = earlierId === undefined ? undefined : await env.tasks.find(earlierId);
  return earlier && recordedInput(env, earlier, key);
}
