/** A task's steps with their content. Results come from the journal, and inputs and attempts from the audit log. */

import { setImmediate as nextTurn } from "node:timers/promises";
import { reading } from "../engine/memory/budget.ts";
import type { JournalEntry } from "../engine/records/journal.ts";
import type { TaskRecord } from "../engine/records/task.ts";
import { readKey } from "../engine/run/keys.ts";
import type { Store } from "../store/store.ts";
import { Diagnosis } from "./failure.ts";
import { type Attempts, auditEntries, withAttempt } from "./step-attempts.ts";
import { errorOf, inputOf, resultOf, toolCallsIn } from "./step-values.ts";
import type { StepPage, StepView } from "./step-views.ts";

export interface StepQuery {
  /** Only this step. `offset` is where its `resultExcerpt` begins. */
  key?: string;
  offset?: number;
  /** A position in the journal. */
  cursor?: number;
  limit: number;
}

export async function readSteps(
  store: Store,
  task: TaskRecord,
  query: StepQuery,
  hidesContent: boolean,
): Promise<StepPage> {
  const { steps, next } = await readEnded(store, task, query, hidesContent);
  const ended = new Set(steps.filter(({ inherited }) => !inherited).map(({ key }) => key));
  const attempts = new Map<string, Attempts>();
  const unfinished = new Set<string>();
  const diagnosis = new Diagnosis();
  for await (const entries of auditEntries(store, task)) {
    for (const entry of entries) {
      diagnosis.add(entry);
      if ((entry.kind !== "began" && entry.kind !== "tried") || !isWanted(entry.key, query)) continue;
      const { key } = entry;
      if (!ended.has(key)) {
        // After a cursor, a step that is not among the ended ones may have ended on an earlier page.
        const isOpen = query.cursor === undefined || entry.kind === "began" || task.waits.get(key) !== undefined;
        const hasRoom = next === undefined && (unfinished.size < query.limit || unfinished.has(key));
        if (isOpen && hasRoom) unfinished.add(key);
        else {
          unfinished.delete(key);
          attempts.delete(key);
          continue;
        }
      }
      attempts.set(key, withAttempt(attempts.get(key), entry, hidesContent));
    }
    await nextTurn();
  }
  const open = Array.from(unfinished, (key): StepView => ({ ...named(key), outcome: "unfinished" }));
  return {
    steps: [...steps, ...open].map((step) =>
      completed(step, step.inherited ? undefined : attempts.get(step.key), hidesContent),
    ),
    cursor: next?.toString(),
    failure: diagnosis.of(task).failure,
    contentHidden: hidesContent || undefined,
  };
}

function isWanted(key: string, query: StepQuery): boolean {
  return key.startsWith("step:") && (query.key ?? key) === key;
}

/** It has one page of the journal in memory at a time, and keeps only what it has cut to size. */
async function readEnded(
  store: Store,
  task: TaskRecord,
  query: StepQuery,
  hidesContent: boolean,
): Promise<{ steps: StepView[]; next?: number }> {
  const steps: StepView[] = [];
  for (let position = query.cursor ?? 0; position < task.journalLength; await nextTurn()) {
    const { length, found } = await reading(undefined, async (memory) => {
      const page = (await store.journal(task.id, position)).slice(0, task.journalLength - position);
      for (const { bytes } of page) memory.add(bytes);
      const wanted = page.flatMap(({ entry }, index) => (isWanted(entry.key, query) ? { entry, index } : []));
      const room = query.limit - steps.length;
      return {
        length: wanted[room]?.index ?? page.length,
        found: wanted.slice(0, room).map(({ entry }) => viewOf(entry, task, query, hidesContent)),
      };
    });
    steps.push(...found);
    position += length;
    if (steps.length >= query.limit && position < task.journalLength) return { steps, next: position };
    if (length === 0) break;
  }
  return { steps };
}

function named(key: string): Pick<StepView, "key" | "name" | "attempts"> {
  return { key, name: readKey(key).name, attempts: [] };
}

function viewOf(entry: JournalEntry, task: TaskRecord, { offset }: StepQuery, hidesContent: boolean): StepView {
  const { key, at, value, error } = entry;
  const step = { ...named(key), inherited: at < task.createdAt || undefined };
  if (error) return { ...step, outcome: "failed", error: errorOf(error, hidesContent) };
  if (hidesContent) return { ...step, outcome: "done" };
  const toolCalls = step.name === "model" ? toolCallsIn(value) : undefined;
  return { ...step, outcome: "done", ...resultOf(value, offset), toolCalls };
}

function completed(step: StepView, attempts: Attempts | undefined, hidesContent: boolean): StepView {
  if (!attempts) return step;
  const { input, latest, earlier } = attempts;
  return {
    ...step,
    ...(hidesContent ? {} : inputOf(input)),
    error: step.error && { ...step.error, ...latest.at(-1)?.error },
    attempts: latest,
    earlierAttempts: earlier || undefined,
  };
}
