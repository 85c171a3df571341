/** Finds again what a completed task had read, after its copy was dropped. */

import type { JournalEntry } from "../../engine/records/journal.ts";
import type { TaskRecord } from "../../engine/records/task.ts";
import { readKey } from "../../engine/run/keys.ts";
import type { Json } from "../../protocol/json.ts";
import { readConversation } from "../conversation/conversation.ts";
import type { FeatureEnvironment } from "../environment.ts";
import { readEntries, readValue } from "../memory/rows.ts";
import { digestOfCopy } from "./journal-copies.ts";

/** Resolves to the entry with its value, or to `undefined` if what it read has changed since. */
export async function withCopy(
  env: FeatureEnvironment,
  task: TaskRecord,
  entry: JournalEntry,
): Promise<JournalEntry | undefined> {
  const { dropped, ...rest } = entry;
  // Stored format 1 dropped a conversation without a digest.
  if (!dropped) return readKey(entry.key).kind === "conversation" && !entry.value && !entry.error ? undefined : entry;
  if (dropped === "erased") return undefined;
  const { digest, source } = dropped;
  let value: unknown;
  if ("key" in source) value = await readValue(env.store.db, task, source.key);
  else if ("prefix" in source)
    value = await readEntries(env.store.db, task, { ...source, maxBytes: env.limits.conversationBytes });
  else value = await readConversation(env, task, source.last);
  return digestOfCopy(JSON.stringify(value) ?? "") === digest ? { ...rest, value: value as Json } : undefined;
}
