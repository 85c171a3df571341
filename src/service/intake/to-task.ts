/** Accepts a message that names a task: an answer to its question, or a correction. */

import { codeFor } from "../../agent/versions.ts";
import type { TaskRecord } from "../../engine/records/task.ts";
import { scannedMessage } from "../../engine/scan.ts";
import type { Transaction } from "../../engine/transaction.ts";
import { answer, questionFor } from "../../engine/transitions/answers.ts";
import { checkNotAnswer, correct, isCorrection } from "../../features/corrections/corrections.ts";
import { answerSealer } from "../../features/credentials/secrets.ts";
import { hasUrlParts, withAttachments } from "../../features/files/attachments.ts";
import { compact } from "../../protocol/json.ts";
import type { Message } from "../../protocol/types.ts";
import { ownerOf, relayedFromIn } from "../call.ts";
import type { ServiceEnvironment } from "../environment.ts";
import { checkInputModes } from "./admission.ts";
import { type Arrival, detailsOf } from "./arrival.ts";

/** Text and JSON are always accepted, whatever the agent's input modes. */
const ANSWER_MODES = ["text/plain", "application/json"];

export async function acceptForTask(
  env: ServiceEnvironment,
  { call, operation, request, idempotency, push }: Arrival,
  id: string,
): Promise<{ task: TaskRecord; reply?: undefined }> {
  const { tasks, access, vault } = env;
  const { caller } = call;
  const found = await tasks.read(id);
  const permit = await access.toTask(call, "answer", operation, found);
  if (push) await access.toPush(call, operation, found);
  const sent = request.message;
  // A repeat's links may have expired.
  const earlier = hasUrlParts(sent) && idempotency && (await env.store.outcome(idempotency));
  const attached = earlier ? sent : await withAttachments(env.files, call, sent, env.store.now());
  const message = await scannedMessage(env, ownerOf(call), attached);
  const relayedFrom = relayedFromIn(call, message.metadata, "message.metadata");
  const answerer = { by: caller, relayedFrom, request: detailsOf(call, request) };

  const accept = (tx: Transaction): void => {
    const agent = codeFor(env.agents, tx.task) ?? call.agent;
    const isSteerable = agent.definition.steerable === true;
    const corrects = isCorrection(tx, message, isSteerable);
    const question = corrects ? undefined : questionFor(tx.task, message);
    permit(tx.task, question?.scope);
    if (corrects) checkNotAnswer(tx, message);
    const modes = agent.skills.get(tx.task.skill)?.card.inputModes ?? agent.inputModes;
    if (!agent.standIn) checkInputModes(message, [...new Set([...ANSWER_MODES, ...modes])]);
    if (corrects) correct(tx, message, caller, isSteerable, env.limits);
    else answer(tx, answerSealer(vault), question?.url === undefined ? message : withoutExtraFields(message), answerer);
    push?.register(tx);
  };
  return { task: await tasks.change(id, accept, idempotency) };
}

/** Strips an answer to a credential request of every other field that could hold the credential. */
function withoutExtraFields({ messageId, role, taskId, contextId, parts, metadata }: Message): Message {
  return compact({
    messageId,
    role,
    taskId,
    contextId,
    parts: parts.map(({ text, data }) => compact({ text, data })),
    metadata: compact({ questionId: metadata?.questionId }),
  });
}
