import type { NewTask } from "../../engine/transitions/lifecycle.ts";
import { readTerms, tighter } from "../../protocol/delegation.ts";
import { compact } from "../../protocol/json.ts";
import type { Message } from "../../protocol/types.ts";
import { traceIdOf } from "../../telemetry/trace-context.ts";
import type { Call } from "../call.ts";

/** A new task's limits: its agent's own, and its caller's where those are tighter. */
export function limitsOf(
  { agent, delegationId, requesters, requestId, trace }: Call,
  { metadata }: Message,
  now: number,
): Pick<NewTask, "deadline" | "chain"> {
  const {
    timeoutMs,
    relayedFrom: _,
    resumes: __,
    bindSkill: ___,
    ...terms
  } = readTerms(metadata, "message.metadata") ?? {};
  const deadline = now + Math.ceil(Math.min(agent.timeout ?? Infinity, timeoutMs ?? Infinity));
  // Within one trace, the delegation's span is the better parent. Otherwise the request's trace is used.
  const { traceparent } = terms;
  const ofRequest = trace &&
    !(traceparent && traceIdOf({ traceparent }) === traceIdOf(trace)) && { tracestate: undefined, ...trace };
  const budget = tighter(agent.definition.budget, terms.budget);
  const chain = compact(
    Object.assign(terms, ofRequest, { budget, delegationId, requestId }, requesters && { requesters }),
  );
  return {
    deadline: Number.isSafeInteger(deadline) ? deadline : undefined,
    chain: Object.keys(chain).length > 0 ? chain : undefined,
  };
}
