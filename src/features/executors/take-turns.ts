/** Runs an executor's task. Each turn is one operation, whose result is the answer to its pause. */

import type { Executor } from "../../agent/prepared-agent.ts";
import type { Turn } from "../../agent/turn.ts";
import type { OperationTools } from "../../engine/feature.ts";
import { withRetries } from "../../engine/operations/attempts.ts";
import type { Question } from "../../engine/records/wait.ts";
import type { Operation } from "../../engine/run/operation.ts";
import type { Run } from "../../engine/run/run.ts";
import { formatDuration } from "../../protocol/duration.ts";
import { ErrandError, TimeoutError } from "../../protocol/errors.ts";
import type { Json } from "../../protocol/json.ts";
import type { Vault } from "../../store/vault.ts";
import { describeError } from "../../telemetry/log.ts";
import { dropCredential, openAnswer } from "../credentials/secrets.ts";
import type { FeatureEnvironment } from "../environment.ts";
import { readBackground, type TurnInput } from "./background.ts";
import { stopExecutor } from "./executor.ts";
import { beginTurn, endTurn } from "./transitions.ts";
import { TurnWriter } from "./turn-writer.ts";

const INTERRUPTED =
  "The server stopped while the agent was at work, and the agent keeps no checkpoints to go on from. " +
  "Some of the work may have been done. To start again, send a message with a new messageId.";

/** Resolves when the last turn is recorded, which also ends the task. */
export async function takeTurns(
  env: FeatureEnvironment,
  { run, performUnnamed }: OperationTools,
  executor: Executor,
): Promise<void> {
  const { message, extensions, acceptedOutputModes, metadata } = run.start;
  let next: TurnInput | undefined = { message, extensions, acceptedOutputModes, metadata, caller: run.task.caller };
  while (next) {
    const input: TurnInput = next;
    next = await performUnnamed<TurnInput | undefined>("turn", () => ({
      live: (operation) => takeTurn(env, operation, executor, input),
    }));
  }
}

async function takeTurn(
  env: FeatureEnvironment,
  operation: Operation,
  executor: Executor,
  input: TurnInput,
): Promise<Json | undefined> {
  const { run, openWait } = operation;
  operation.onRecord = (tx) => {
    endTurn(tx);
    dropCredential(tx, input.secret);
  };
  const paused = openWait && (openWait.settledAt !== undefined || !run.task.features.turn);
  if (!paused) await play(env, operation, executor, input);
  if (!operation.openWait) return undefined;
  // The turn's audit entry is written now, because the next write comes only with the next run.
  const { answer, timeout } = (await operation.wait(operation.lastAttempt && (() => {}))) as Question;
  if (answer)
    return { ...answer.request, message: answer.message, caller: answer.by, secret: answer.secret } as unknown as Json;
  stopExecutor(executor, run.task, run.env.log);
  throw new TimeoutError(`Nobody answered within ${formatDuration(timeout)}.`);
}

/** Runs one turn. Afterwards the operation has an open wait, or its `onRecord` ends the task. */
async function play(
  env: FeatureEnvironment,
  operation: Operation,
  executor: Executor,
  stored: TurnInput,
): Promise<void> {
  const { run, key } = operation;
  if (run.task.features.turn && !executor.rerun) throw new ErrandError("INTERRUPTED", INTERRUPTED);
  const input = await unsealed(env.vault, run, stored);
  const { undo, ...background } = await run.retryWhileUnavailable(() => readBackground(run, input));
  const stop = (): void => stopExecutor(executor, run.task, run.env.log);
  const writer = new TurnWriter(operation, executor.inputTimeout, stop);
  run.signal.addEventListener("abort", () => {
    const goesOn = executor.rerun && (run.signal.reason as ErrandError).code === "HANDED_ON";
    // After the turn, the server that accepts a cancel stops the executor.
    if (run.task.features.turn?.key === key && !goesOn) stop();
  });
  // An executor has no `open`, so it gets links.
  const site = (): string => env.siteUrl(run.start.requestOrigin);
  const given = await run.retryWhileUnavailable(async () => {
    const { tasks, ...rest } = await env.files.links.linked(
      { ...input, task: background.task, tasks: background.referenceTasks },
      site,
    );
    return { ...rest, referenceTasks: tasks };
  });
  // Committed before the executor is called, so that a later run knows that the turn began.
  await run.write((tx) => beginTurn(tx, key, undo));
  run.signal.throwIfAborted();
  if (operation.openWait) return;

  const turn: Turn = {
    ...structuredClone(given),
    taskId: run.task.id,
    contextId: run.task.contextId,
    skill: run.task.skill,
    signal: writer.signal,
    report: (status) => writer.report(status),
    deliver: (chunk) => writer.deliver(chunk),
    warn: (message, error) =>
      run.env.log.warn({ ...run.logFields, error: error === undefined ? error : describeError(error) }, message),
  };
  await withRetries(operation, { retries: 0, backoff: 0 }, () => writer.until(async () => executor.turns.play(turn)));
}

async function unsealed(vault: Vault, run: Run, { secret, ...input }: TurnInput): Promise<TurnInput> {
  if (secret === undefined) return input;
  const sealed = await run.retryWhileUnavailable(() => openAnswer(vault, run.task.id, secret));
  if (sealed) return { ...input, ...sealed.request, message: sealed.message };
  throw new ErrandError(
    "CREDENTIAL_LOST",
    "The credential has been deleted from the store. Send the task's message again.",
  );
}
