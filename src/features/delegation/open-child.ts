/** Creates the child row of a delegation, for a new child or for the one that a failed task had. */

import { errorOf } from "../../agent/delegation-error.ts";
import type { Child } from "../../engine/records/child.ts";
import { type Operation, operationId } from "../../engine/run/operation.ts";
import type { Run } from "../../engine/run/run.ts";
import type { Transition } from "../../engine/transaction.ts";
import { compact } from "../../protocol/json.ts";
import { describeLimit } from "../../protocol/limits.ts";
import type { DelegationCall } from "./call.ts";
import { depthLeft } from "./first-message.ts";
import { openChild } from "./transitions.ts";

/** It differs from the operation's id, because a task that resumes this one sends its own message. */
export function delegationIdOf({ task }: Run, { key }: DelegationCall): string {
  return operationId(task.id, key);
}

/** The child that this delegation last had in a failed task, unless the operator has allowed a new one. */
export function earlierChild({ history, task }: Run, key: string): Child["resumes"] {
  const { resumptions, calls } = history;
  const byOperator = resumptions.at(-1)?.byOperator;
  const resendIn = calls.get(key)?.resendIn;
  if (resendIn === task.id) return undefined;
  for (const { from, children } of resumptions.toReversed()) {
    const child = children[operationId(from, key)];
    if (child) return { ...child, byOperator };
    if (from === resendIn) break;
  }
  return undefined;
}

export async function prepareChild(
  operation: Operation,
  delegation: DelegationCall,
  prepared?: Child["prepared"],
): Promise<Transition> {
  const { run } = operation;
  const { env, redactor, task } = run;
  const { name, target, metadata, options, key } = delegation;
  const { skill, acceptedOutputModes, budget, relay } = options;
  const id = delegationIdOf(run, delegation);
  if (depthLeft(task, env.limits.delegationDepth) === 0) {
    const limit = `the depth that it was allowed, of at most ${describeLimit(env.limits, "delegationDepth")}`;
    throw errorOf("DEPTH_EXCEEDED", `The chain of delegations is at ${limit}. It may be a loop.`, {
      delegationId: id,
      cost: {},
    });
  }
  const carried = delegation.carried && (await run.retryWhileUnavailable(delegation.carried));
  const standIn = carried && (true as const);
  const parts = await redactor.parts(delegation.parts, "child");
  if (operation.key === key) operation.logContent(parts);
  const earlier = earlierChild(run, key);
  // A stand-in has nothing to resume but its child, so an operator's resume implies permission to send again.
  const mayResend = standIn && task.resume?.by?.operator;
  const child = {
    id,
    name,
    target,
    local: env.agents.has(target),
    request: {
      ...carried?.request,
      ...compact({ parts, skill, metadata: redactor.withoutCredentials(metadata), acceptedOutputModes }),
    },
    contextId: options.contextId ?? carried?.contextId ?? id,
    extensions: carried?.extensions,
    standIn,
    requestOrigin: run.start.requestOrigin,
    budget,
    relay: { progress: relay === true || relay === "progress", artifacts: relay === true || relay === "artifacts" },
    asksCode: options.onInput !== undefined,
    sendsOnce: !options.resend || undefined,
    resumes: earlier && { ...earlier, mayResend },
    prepared: earlier && prepared,
  };
  return (tx) => openChild(tx, child, options);
}
