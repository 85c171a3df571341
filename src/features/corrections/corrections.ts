/** A correction is a caller's message to a working task of a `steerable` agent. `task.messages()` reads them. */

import type { Feature } from "../../engine/feature.ts";
import { memoryForLength } from "../../engine/memory/estimates.ts";
import { readKey } from "../../engine/run/keys.ts";
import type { Operation } from "../../engine/run/operation.ts";
import type { Transaction } from "../../engine/transaction.ts";
import { checkOpen } from "../../engine/transitions/answers.ts";
import { actorOf } from "../../engine/transitions/audit.ts";
import { shownQuestions } from "../../engine/transitions/open-questions.ts";
import type { Caller } from "../../protocol/caller.ts";
import { toInput } from "../../protocol/content.ts";
import { A2AError, ErrandError } from "../../protocol/errors.ts";
import { type Json, quote } from "../../protocol/json.ts";
import { describeLimit, type Limits } from "../../protocol/limits.ts";
import { isInterrupted } from "../../protocol/states.ts";
import type { Message } from "../../protocol/types.ts";
import type { FeatureEnvironment } from "../environment.ts";
import { addUnread, checkRoomForCorrection, readUnread, removeUnread, unreadOf } from "../inbox/inbox.ts";

declare module "../../engine/records/audit.ts" {
  interface FeatureActions {
    corrected: { kind: "corrected"; by: Actor; messageId: string };
  }
}

/** The sender may say which it means. Otherwise a message is an answer if the task is asking. */
export function isCorrection({ state, current }: Transaction, { metadata }: Message, isSteerable: boolean): boolean {
  if (metadata?.correction === true) return true;
  return isSteerable && metadata?.questionId === undefined && !isInterrupted(state) && current.held === undefined;
}

/** While another branch works, a question may still be open, and a plain "yes" is more likely meant for that. */
export function checkNotAnswer({ task }: Transaction, { metadata }: Message): void {
  const [open] = metadata?.correction === true ? [] : shownQuestions(task);
  if (!open) return;
  const fix = `To answer it, set metadata.questionId to ${quote(open.id)}. To correct the task, set metadata.correction to true.`;
  const message = `The task is working, and has an open question. ${fix}`;
  throw new A2AError("UNSUPPORTED_OPERATION", message, { metadata: { taskId: task.id } });
}

export function correct(tx: Transaction, given: Message, by: Caller, isSteerable: boolean, limits: Limits): void {
  const { id: taskId, contextId, status } = tx.task;
  checkOpen(tx, given);
  if (!isSteerable) {
    const message = "This task takes no corrections, as its agent is not steerable. Wait for it, or cancel it.";
    throw new A2AError("UNSUPPORTED_OPERATION", message, { metadata: { taskId } });
  }
  checkRoomForCorrection(tx, limits);
  const message = { ...given, contextId, metadata: { ...given.metadata, correction: true } };
  const json = JSON.stringify(message);
  const waiting = unreadOf(tx.task).reduce((sum, { name, bytes }) => sum + (name === undefined ? bytes : 0), 0);
  if (waiting + json.length > limits.conversationBytes) {
    const why = `The task's unread corrections would be over ${describeLimit(limits, "conversationBytes")}.`;
    throw new A2AError("RATE_LIMITED", `${why} Send it again when the task has read them.`, { retryAfter: 60_000 });
  }
  addUnread(tx, { messageId: message.messageId }, json);
  tx.audit({ kind: "corrected", by: actorOf(by), messageId: message.messageId });
  // The status is repeated as it is, so that a question or a progress message stays.
  tx.emit({ statusUpdate: { taskId, contextId, status } }, message);
}

export function corrections(env: FeatureEnvironment): Feature {
  return {
    operations({ run, performUnnamed }) {
      let taken: Set<number> | undefined;
      const live = (operation: Operation): Promise<Json> => {
        taken ??= new Set();
        return readCorrections(env, operation, taken);
      };
      return {
        async messages() {
          const messages = await performUnnamed<Message[]>("messages", () => {
            if (run.agent.definition.steerable !== undefined) return { live };
            throw new ErrandError(
              "INVALID_OPTIONS",
              "task.messages() would never get one. Set steerable: true on the agent.",
            );
          });
          return messages.map(toInput);
        },
      };
    },
    onEnd({ current }) {
      const ids = unreadOf(current).flatMap(({ messageId }) => messageId ?? []);
      if (ids.length === 0) return;
      const which = ids.length === 1 ? "your last message" : `your last ${ids.length} messages`;
      const text = `The task ended before the agent had read ${which}.`;
      return { text, metadata: { unreadMessageIds: ids } };
    },
  };
}

/** `taken` has those that other calls of this run have read, and may not have recorded yet. */
async function readCorrections(
  { tasks, store, beforeMessages }: FeatureEnvironment,
  operation: Operation,
  taken: Set<number>,
): Promise<Json> {
  const { run } = operation;
  if (beforeMessages) await beforeMessages(run.task, readKey(operation.key).occurrence);
  // Another replica may have stored one a moment ago.
  const task = await run.retryWhileUnavailable(() => tasks.read(run.task.id));
  const unread = unreadOf(task).filter(({ name, number }) => name === undefined && !taken.has(number));
  if (unread.length === 0) return [];
  const numbers = unread.map(({ number }) => number);
  for (const number of numbers) taken.add(number);
  const messages = await run.loadLarge(async (memory) => {
    for (const { bytes } of unread) memory.add(memoryForLength(bytes));
    return Promise.all(numbers.map((number) => readUnread<Json>(store.db, task.id, number)));
  });
  operation.onRecord = (tx) => removeUnread(tx, numbers);
  return messages.filter((message) => message !== undefined);
}
