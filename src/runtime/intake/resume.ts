import { isObject } from "../../protocol/json.ts";
import type { Message } from "../../protocol/types.ts";
import type { JournalEntry, Owner, TaskRecord } from "../../store/records.ts";
import type { Store } from "../../store/store.ts";
import { isOwnedBy } from "../ledger.ts";
import { readTask } from "../reader.ts";
import type { Inheritance, Start } from "../state/lifecycle.ts";

/** Only so many of a message's references are looked up. */
export const MOST_REFERENCES = 100;

interface Resumption {
  contextId: string;
  skill: string;
  start: Start;
  inherited: Inheritance;
}

/** What there is to take over from the first failed task of this caller that the message refers to. */
export async function findResumption(store: Store, owner: Owner, message: Message): Promise<Resumption | undefined> {
  for (const id of message.referenceTaskIds?.slice(0, MOST_REFERENCES) ?? []) {
    const failed = await store.task(id);
    if (failed && isOwnedBy(failed, owner) && isResumable(failed)) return resumptionOf(store, failed);
  }
  return undefined;
}

/** One that failed before its first run never had its input checked, and has nothing to take over. */
export function isResumable({ status, epoch }: TaskRecord): boolean {
  return status.state === "TASK_STATE_FAILED" && epoch > 0;
}

export async function resumptionOf(store: Store, failed: TaskRecord): Promise<Resumption> {
  const [start, ...entries] = await store.journal(failed.id);
  const journal = worthKeeping(entries);
  const finished = new Set(journal.filter(({ key }) => key.startsWith("artifact:")).map(({ value }) => value));
  const { artifacts = [] } = await readTask(store, failed);
  return {
    contextId: failed.contextId,
    skill: failed.skill,
    start: start?.value as unknown as Start,
    inherited: { from: failed.id, journal, artifacts: artifacts.filter(({ artifactId }) => finished.has(artifactId)) },
  };
}

/**
 * The results, and the errors that the code had handled: to try one of those again could take the other side of a
 * `catch` as well as the side already taken. An error counts as handled once something begun after it has succeeded.
 */
function worthKeeping(entries: readonly JournalEntry[]): JournalEntry[] {
  const survived = new Set(entries.map(({ afterError }) => afterError));
  const lastHandled = entries.findLastIndex(({ key, inherited }) => !inherited && survived.has(key));
  const kept = entries.filter(({ error, inherited }, index) => !error || inherited || index <= lastHandled);
  // A credential ended with its task, and is asked for anew.
  const lasting = kept.filter(({ key, error }) => error || !key.startsWith("auth:"));
  // So did a child that was in the middle of its questions.
  const concluded = new Set(
    lasting.map(({ value, error }) => (isObject(value) && !value.question ? value : error?.details)?.hopId),
  );
  const whole = lasting.filter(
    ({ key, value }) =>
      !(/^(delegate|answer):/.test(key) && isObject(value) && value.question && !concluded.has(value.hopId)),
  );
  // A task that itself resumed another has each result that it reached twice: inherited, and as its own.
  return [...new Map(whole.map((entry) => [entry.key, entry])).values()];
}
