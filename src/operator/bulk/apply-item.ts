/** Applies a job's action to one item, in such a way that a second try changes nothing. */

import { logWithReference } from "../../engine/failures.ts";
import { DamagedTask } from "../../engine/storage.ts";
import type { Transaction } from "../../engine/transaction.ts";
import { A2AError } from "../../protocol/errors.ts";
import type { Runtime } from "../../service/runtime.ts";
import { keyOf } from "../../store/keys.ts";
import { Actions } from "../actions.ts";
import { type Item, type ItemResult, type JobRecord, settleItem } from "./job-rows.ts";

const DONE: ItemResult = { outcome: "done" };
const SKIPPING_CODES = ["UNSUPPORTED_OPERATION", "TASK_NOT_CANCELABLE", "TASK_NOT_FOUND"];

/** Rejects only if the store is unavailable, and the item should be tried again. */
export async function applyItem(runtime: Runtime, job: JobRecord, item: Item): Promise<ItemResult> {
  try {
    return job.action === "resume" ? await resume(runtime, job, item) : await change(runtime, job, item);
  } catch (error) {
    if (error instanceof DamagedTask) return { outcome: "failed", reason: error.message };
    if (!(error instanceof A2AError)) {
      const fields = { jobId: job.id, taskId: item.taskId };
      const reference = logWithReference(runtime.env.log, fields, error, "A bulk action failed for a task");
      return { outcome: "failed", reason: `The cause is in the log under the reference ${reference}.` };
    }
    if (error.code === "UNAVAILABLE") throw error;
    return { outcome: SKIPPING_CODES.includes(error.code) ? "skipped" : "failed", reason: error.message };
  }
}

/** A task has one successor, whoever asks. If that has failed too, it is left for another job. */
async function resume(runtime: Runtime, job: JobRecord, { taskId }: Item): Promise<ItemResult> {
  const actions = new Actions(runtime, job.operator);
  const { id, createdAt, resume: link } = await actions.resumeOnce(taskId);
  const isOwn = createdAt >= job.createdAt && link?.by?.subject === actions.subject;
  return isOwn ? DONE : { outcome: "skipped", reason: `The task was already resumed as ${id}.` };
}

/** The item is settled in the transaction of its action. */
async function change(runtime: Runtime, job: JobRecord, item: Item): Promise<ItemResult> {
  const { action, operator, reason = "No reason was given." } = job;
  const { taskId, webhookKey, mark } = item;
  const actions = new Actions(runtime, operator, (tx: Transaction) => {
    // A task that is held again must not be released or failed for its earlier hold.
    if ((action === "release" || action === "fail") && tx.task.version !== mark)
      throw new A2AError("UNSUPPORTED_OPERATION", "The task has changed since it was matched.");
    tx.rows.push(settleItem(job, item, DONE));
  });
  if (action === "cancel") await actions.cancel(taskId, reason);
  else if (action === "release") await actions.release(taskId);
  else if (action === "fail") await actions.fail(taskId, reason);
  else {
    const { webhooks = [] } = (await runtime.tasks.read(taskId)).features;
    const webhook = webhooks.find(({ id }) => keyOf(id) === webhookKey);
    if (!webhook) return { outcome: "skipped", reason: "The webhook has been deleted." };
    await actions.retryWebhook(taskId, webhook.id, mark);
  }
  return DONE;
}
