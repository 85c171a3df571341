/** What the new task takes from the original, apart from the journal's order: values, artifacts and corrections. */

import { readTask } from "../../engine/read/read-task.ts";
import { addPart, type Segment } from "../../engine/read/read-written.ts";
import type { JournalEntry } from "../../engine/records/journal.ts";
import { describeKey } from "../../engine/run/keys.ts";
import type { Inheritance } from "../../engine/transitions/lifecycle.ts";
import { readUnread, unreadOf } from "../../features/inbox/inbox.ts";
import { withCopy } from "../../features/journal-copies/restore.ts";
import { quote } from "../../protocol/json.ts";
import type { Artifact, Message } from "../../protocol/types.ts";
import type { ServiceEnvironment } from "../../service/environment.ts";
import { artifactIdsIn } from "../../service/resume/inheritance.ts";
import type { Cut } from "./cut.ts";
import { type Original, refusal } from "./original.ts";
import { INHERITED, readByWriter, UNKNOWN } from "./written.ts";

/** The cut's journal, with the reads of memory and of the conversation that a completed task has dropped. */
export async function journalOf(env: ServiceEnvironment, { task }: Original, cut: Cut): Promise<JournalEntry[]> {
  const journal: JournalEntry[] = [];
  for (const entry of cut.journal) {
    const whole = await withCopy(env, task, entry);
    if (!whole) {
      const why = `what ${describeKey(entry.key)} read has changed since, and a completed task keeps no copy of it`;
      throw refusal(task, `${why}. Choose a step before that, or send its message again`);
    }
    journal.push(whole);
  }
  return journal;
}

export async function artifactsOf(
  { tasks }: ServiceEnvironment,
  original: Original,
  cut: Cut,
): Promise<Pick<Inheritance, "artifacts" | "written">> {
  const { task } = original;
  const finished = new Set(cut.kept.flatMap(artifactIdsIn));
  const { artifacts = [] } = finished.size > 0 ? await readTask(tasks, task, 0) : {};
  const written: Artifact[] = [];
  for (const [artifactId, { name }] of Object.entries(task.written ?? {})) {
    const parts = keptParts(original, cut, name, await readByWriter(tasks, task, artifactId));
    if (parts.length > 0) written.push({ artifactId, name, parts });
  }
  return {
    artifacts: [...artifacts.filter(({ artifactId }) => finished.has(artifactId)), ...written],
    written: written.map(({ artifactId }) => artifactId),
  };
}

function keptParts(
  { task, earlierIds }: Original,
  { kept, dropped }: Cut,
  name: string,
  all: Segment[],
): Artifact["parts"] {
  const isSuccess = ({ key, error }: JournalEntry): boolean => key.startsWith("step:") && !error;
  const writers = new Set(kept.filter(isSuccess).map(({ key }) => key));
  if (writers.size === 0) return [];
  const repeated = dropped.filter(isSuccess);
  const joined: Segment[] = [];
  for (const { by, parts } of all) {
    const isMixed =
      by === INHERITED ? repeated.some(({ at }) => at < task.createdAt) : by === UNKNOWN && repeated.length > 0;
    if (isMixed) {
      const fix =
        task.resume || by === UNKNOWN
          ? "Choose the first step, or a later one"
          : `Run the task ${earlierIds.at(-1)} again instead`;
      throw refusal(task, `it is not known which part of the artifact ${quote(name)} came before that step. ${fix}`);
    }
    if (by === INHERITED || by === UNKNOWN || writers.has(by)) for (const part of parts) addPart(joined, "", part);
  }
  return joined[0]?.parts ?? [];
}

/** The corrections that the original read from that step on, or never read. Without them it would do what was called off. */
export async function correctionsOf({ store }: ServiceEnvironment, { task }: Original, cut: Cut): Promise<Message[]> {
  const read = cut.dropped.flatMap(({ key, value }) =>
    key.startsWith("messages:") && Array.isArray(value) ? value : [],
  );
  const unread = unreadOf(task).filter(({ name }) => name === undefined);
  const rest = await Promise.all(unread.map(({ number }) => readUnread<Message>(store.db, task.id, number)));
  return [...(read as unknown as Message[]), ...rest.filter((message) => message !== undefined)];
}
