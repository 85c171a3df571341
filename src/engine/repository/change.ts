/** Turns a finished transaction into the change that the store writes, and into the record after the commit. */

import type { LogEvent } from "../records/event.ts";
import type { TaskRecord } from "../records/task.ts";
import { copyRecord } from "../records/task.ts";
import type { Change } from "../storage.ts";
import type { Transaction } from "../transaction.ts";
import { deadlineOf, shownQuestions } from "../transitions/open-questions.ts";

/** Returns nothing if the transaction has changed nothing, unless `force` is set. */
export function changeOf(tx: Transaction, { mayAppend = false, force = false } = {}): Change | undefined {
  for (const hooks of tx.hooks) hooks.beforeCommit?.(tx);
  const { before, events, journal, auditEntries: audit, rows, now: at } = tx;
  const onlyEvents = journal.length + audit.length + rows.length === 0;
  if (mayAppend && onlyEvents && events.length > 0 && !tx.isCopied && events.every(isPlainChunk)) {
    const task = copyRecord(before);
    task.seq += events.length;
    return { task, before, appendOnly: true, events, journal, audit, at, waits: [], children: [], rows };
  }
  const { task } = tx;
  const [waits, children] = [task.waits.seal(), task.children.seal()];
  const rowsChanged = waits.length + children.length > 0;
  task.wakeAt = nextDue(tx);
  if (rowsChanged || task.held !== before.held || task.chain !== before.chain) indexQuestions(task);
  const isNew = before.version === 0;
  const journalOnly = !isNew && events.length === 0 && !rowsChanged && isUnchanged(task, before);
  if (journalOnly && onlyEvents && !force) return undefined;
  task.version++;
  return { task, before: isNew ? undefined : before, journalOnly, events, journal, audit, at, waits, children, rows };
}

/** Call it once, after the commit. */
export function committedRecord(tx: Transaction, { task, appendOnly }: Change): TaskRecord {
  if (!appendOnly) {
    const { waits, children } = tx.task;
    task.waits = waits.commit();
    task.children = children.commit();
  }
  return task;
}

function isPlainChunk({ update, kept }: LogEvent): boolean {
  return update.artifactUpdate !== undefined && !kept;
}

/** A task that has ended may still have children to cancel, or work for a feature. */
function nextDue({ task, hooks }: Transaction): number | undefined {
  const { deadline = Infinity, gatherUntil = Infinity, finishedAt, waits, children } = task;
  let next = Math.min(
    children.nextDue,
    finishedAt === undefined ? Math.min(deadline, gatherUntil, waits.nextDue) : Infinity,
  );
  for (const feature of hooks) next = Math.min(next, feature.dueAt?.(task) ?? Infinity);
  return next === Infinity ? undefined : next;
}

/** Sets the fields by which an approver's list and the operator's inbox find the task. */
function indexQuestions(task: TaskRecord): void {
  const shown = shownQuestions(task);
  const asksPerson = shown.length > 0 && task.chain?.delegationId === undefined && task.held === undefined;
  task.awaitedScope = shown.find(({ scope }) => scope !== undefined)?.scope;
  task.answerBy = asksPerson ? Math.min(...shown.map((question) => deadlineOf(task, question))) : undefined;
}

/** It ignores the rows and the length of the journal. */
function isUnchanged(task: TaskRecord, before: TaskRecord): boolean {
  const same = <Fields extends object>(a: Fields, b: Fields): boolean => {
    for (const field in a) if (a[field] !== b[field]) return false;
    return true;
  };
  const { waits, children, features, journalLength } = before;
  return (
    same(Object.assign(copyRecord(task), { waits, children, features, journalLength }), before) &&
    same(task.features, features) &&
    same(features, task.features)
  );
}
