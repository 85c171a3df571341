/**
 * `task.delegate` uses one operation to start the child, and one more for each question that goes to `onInput`. So
 * `onInput` runs as ordinary agent code, and may call other operations.
 */

import {
  type ChildReport,
  type ChildResult,
  DelegationError,
  errorOf,
  resultOf,
} from "../../agent/delegation-error.ts";
import type { Validator } from "../../agent/validator.ts";
import { prepareSchema } from "../../agent/validator.ts";
import type { OperationTools } from "../../engine/feature.ts";
import { toMessageParts, toRecordable } from "../../engine/recordable.ts";
import type { ChildQuestion } from "../../engine/records/child.ts";
import { holdFor } from "../../engine/run/holds.ts";
import { describeKey } from "../../engine/run/keys.ts";
import type { Live, Operation, Plan } from "../../engine/run/operation.ts";
import type { Run } from "../../engine/run/run.ts";
import type { Transition } from "../../engine/transaction.ts";
import { queueAnswer } from "../../engine/transitions/children.ts";
import { readParts } from "../../protocol/content.ts";
import { NOT_RESUMABLE } from "../../protocol/delegation.ts";
import { describeViolations } from "../../protocol/errors.ts";
import type { Json, JsonObject } from "../../protocol/json.ts";
import { quote } from "../../protocol/json.ts";
import * as option from "../../protocol/options.ts";
import type { Part } from "../../protocol/types.ts";
import type { DelegationCall } from "./call.ts";
import { callSchema } from "./call.ts";
import { delegationIdOf, earlierChild, prepareChild } from "./open-child.ts";
import { failure } from "./outcomes.ts";
import { agentOf } from "./records.ts";
import { awaitChild, releaseChild, settleChild } from "./transitions.ts";

type CodeQuestion = Pick<ChildQuestion, "id" | "from" | "parts" | "about"> & Partial<Pick<ChildQuestion, "source">>;
/** What each of the operations records. */
type Recorded = (ChildReport & { question?: undefined }) | { delegationId: string; question: CodeQuestion };

export async function delegate(
  { run, perform }: OperationTools,
  name: string,
  given: { agent: unknown; content: unknown; options: unknown },
): Promise<ChildResult> {
  const { limits } = run.env;
  let delegation!: DelegationCall;
  let validator: Validator | undefined;
  let recorded = await perform<Recorded>("delegate", name, (what) => {
    const { agent: target, options } = option.parse(callSchema, { agent: given.agent, options: given.options }, what);
    const parts = toMessageParts(given.content, `${what}'s message`, limits);
    const metadata = toRecordable(options.metadata, `${what}'s metadata`, limits) as JsonObject | undefined;
    validator = options.schema === undefined ? undefined : prepareSchema(options.schema, what);
    delegation = { name, target, parts, metadata, options, key: "" };
    return start(run, delegation);
  });
  // This name stays the same across a resume, and differs between children with the same name.
  const family = `${name} ${recorded.delegationId.slice(0, 8)}`;
  while (recorded.question) {
    const { question } = recorded;
    const { from, about } = question;
    let parts: Part[] | undefined;
    try {
      const answer = await delegation.options.onInput?.({
        ...readParts(structuredClone(question.parts)),
        agent: from.at(-1) ?? "",
        name: about.name,
        kind: about.kind as "ask",
      });
      parts = answer == null ? undefined : toMessageParts(answer, "What onInput returned", limits);
    } catch (error) {
      const delegationId = delegationIdOf(run, delegation);
      void run.write((tx) =>
        releaseChild(tx, tx.task.children.get(delegationId), "Its parent could not answer its question."),
      );
      throw error;
    }
    recorded = await perform<Recorded>("answer", family, () => ({ live: respond(delegation, question, parts) }));
  }
  const result = resultOf(recorded) as ChildResult;
  if (!validator) return result;
  const { check } = validator;
  const verdict = await run.read(() =>
    check(structuredClone(result.data === undefined ? result.text : result.data), "data"),
  );
  if (!verdict.violations) return { ...result, data: verdict.value as Json };
  const problem = `The result of the delegation ${quote(name)} does not fit its schema: ${describeViolations(verdict.violations)}.`;
  throw new DelegationError("INVALID_RESULT", problem, result);
}

export function start(run: Run, delegation: DelegationCall): Plan {
  const { target, parts, metadata, options } = delegation;
  const details = { agent: target, skill: options.skill, contextId: options.contextId, metadata };
  const shown = { ...details, agent: agentOf({ target, local: run.env.agents.has(target) }) };
  const live: Live = async (operation) => {
    const { openWait } = operation;
    return waitForChild(operation, delegation, openWait ? undefined : await prepareChild(operation, delegation));
  };
  const onKey = (key: string): void => {
    delegation.key = key;
  };
  const isUnderWay = (key: string): boolean => (run.task.waits.get(key) ?? earlierChild(run, key)) !== undefined;
  return { live, onKey, isUnderWay, content: { parts, details, shown } };
}

/** Sends `given` to the child as the answer. If it is `undefined`, the question goes to the task's caller. */
function respond(delegation: DelegationCall, asked: CodeQuestion, given: Part[] | undefined): Live {
  return async (operation) => {
    const { run, openWait } = operation;
    if (openWait) return waitForChild(operation, delegation, undefined);
    const delegationId = delegationIdOf(run, delegation);
    const parts = given && (await run.redactor.parts(given, "child"));
    if (!run.task.children.get(delegationId)) {
      // The question came from the child of the failed task that this task resumes.
      const prepared = { source: asked.source, asked: asked.parts, parts };
      return waitForChild(operation, delegation, await prepareChild(operation, delegation, prepared));
    }
    const reply: Transition = (tx) => {
      const child = tx.task.children.get(delegationId);
      const question = child?.questions.find(({ id }) => id === asked.id);
      if (child && question && parts) queueAnswer(tx, child, question, { parts });
      else if (question) question.withCode = undefined;
    };
    return waitForChild(operation, delegation, reply);
  };
}

/** Waits until the child has an outcome or a question for the code. `first` is committed with the wait. */
async function waitForChild(
  operation: Operation,
  delegation: DelegationCall,
  first: Transition | undefined,
): Promise<Json> {
  const { run, key } = operation;
  const { signal } = delegation.options;
  const delegationId = delegationIdOf(run, delegation);
  const withdraw: Transition = (tx) => {
    const child = tx.task.children.get(delegationId);
    if (child) settleChild(tx, child, { error: failure(child, "WITHDRAWN", "was no longer wanted") });
  };
  const onAbort = (): void => void run.write(withdraw);
  for (let open = first; ; open = () => {}) {
    const before = open;
    const waiting: Transition = (tx) => {
      before?.(tx);
      awaitChild(tx, key, delegationId);
      if (signal?.aborted) withdraw(tx);
    };
    signal?.addEventListener("abort", onAbort);
    await operation.wait(before || signal?.aborted ? waiting : undefined);
    signal?.removeEventListener("abort", onAbort);
    const {
      outcome,
      questions = [],
      cost = {},
      taskId: childId,
      contextId,
      sentAt,
    } = run.task.children.get(delegationId) ?? {};
    const location = { childId, contextId, sent: sentAt !== undefined };
    if (outcome?.error?.code === NOT_RESUMABLE) {
      const why = `${describeKey(delegation.key)} had a child in the failed task that cannot be resumed, and may have had effects`;
      const remedy = { kind: "resend", key: delegation.key, delegationId } as const;
      return run.windDown(async () => holdFor(run, why, { remedy }), key);
    }
    if (outcome) {
      operation.onRecord = (tx) => releaseChild(tx, tx.task.children.get(delegationId), "Its parent is done with it.");
      const { error, ...rest } = run.redactor.withoutCredentials(structuredClone(outcome));
      const report = { ...rest, delegationId, cost };
      if (error) throw errorOf(error.code, error.message, { ...report, ...location });
      return report as unknown as Json;
    }
    // The child may have withdrawn its question since the wait was settled.
    const question = questions.find(({ withCode }) => withCode);
    if (!question) continue;
    const { id, source, from, parts, about } = question;
    return { delegationId, cost, ...location, question: { id, source, from, parts, about } } as unknown as Json;
  }
}
