/** The content behind a timeline's rows other than steps: a use of memory, an event and a correction. */

import { reading } from "../engine/memory/budget.ts";
import { readTask } from "../engine/read/read-task.ts";
import type { JournalEntry } from "../engine/records/journal.ts";
import type { TaskRecord } from "../engine/records/task.ts";
import { decodeTyped } from "../engine/records/typed-value.ts";
import { withCopy } from "../features/journal-copies/restore.ts";
import { invalidParams } from "../protocol/errors.ts";
import { type Json, tryParseJson } from "../protocol/json.ts";
import type { ServiceEnvironment } from "../service/environment.ts";
import { auditEntries } from "./step-attempts.ts";
import { inputOf, shownValue } from "./step-values.ts";
import type { RowValue } from "./step-views.ts";

/** `ref` is from a span: `result <key>`, `written <version>.<index>` or `message <id>`. */
export async function readRowValue(env: ServiceEnvironment, task: TaskRecord, ref: string): Promise<RowValue> {
  const [, kind, id = ""] = /^(\w+) (.*)$/s.exec(ref) ?? [];
  if (kind === "result") return readResult(env, task, id);
  if (kind === "written") {
    const [, version, index] = /^([1-9]\d{0,8})\.(\d{1,9})$/.exec(id) ?? [];
    const only = { id: task.id, version: Number(version ?? 0) };
    for await (const entries of auditEntries(env.store, only, Math.max(0, only.version - 1))) {
      const entry = entries[Number(index)];
      if (entry?.kind !== "remembered" || entry.value === undefined) break;
      const whole = tryParseJson(entry.value);
      return whole === undefined ? { excerpt: inputOf(entry.value).inputExcerpt } : shownValue(decodeTyped(whole));
    }
  } else if (kind === "message") {
    const { history = [] } = await readTask(env.tasks, task);
    const { parts } = history.find(({ messageId }) => messageId === id) ?? {};
    if (parts) return shownValue(parts.length === 1 ? (parts[0]?.text ?? parts) : parts);
  }
  throw invalidParams({ field: "ref", description: "must be one that this task's timeline gave" });
}

async function readResult(env: ServiceEnvironment, task: TaskRecord, key: string): Promise<RowValue> {
  const found = await findLast(env, task, key);
  if (!found || found.error) return {};
  const entry = await withCopy(env, task, found);
  if (!entry) return { changed: true };
  if (!key.startsWith("memory:list")) return shownValue(decodeTyped(entry.value));
  return shownValue(new Map((entry.value as [string, Json][]).map(([name, value]) => [name, decodeTyped(value)])));
}

/** A resume may have recorded an error under the key first. */
async function findLast(
  { store }: ServiceEnvironment,
  task: TaskRecord,
  key: string,
): Promise<JournalEntry | undefined> {
  let found: JournalEntry | undefined;
  for (let position = 0, length = 1; position < task.journalLength && length > 0; position += length) {
    length = await reading(undefined, async (memory) => {
      const page = await store.journal(task.id, position);
      for (const { bytes } of page) memory.add(bytes);
      found = page.findLast(({ entry }) => entry.key === key)?.entry ?? found;
      return page.length;
    });
  }
  return found;
}
