/** Sends a document's examples one after the other, and checks the responses. */
import type { Reply } from "../client/response-validator.ts";
import { type Call, operationOf } from "../protocol/calls/call.ts";
import { withFreshIds } from "../protocol/calls/templates.ts";
import { describeViolations, ErrandError } from "../protocol/errors.ts";
import { parseExact, stringifyExact } from "../protocol/exact-json.ts";
import { compact, type Json } from "../protocol/json.ts";
import { isInterrupted, stateName } from "../protocol/states.ts";
import type { TaskState } from "../protocol/types.ts";
import { checkResponse } from "./contract.ts";
import type { A2AOperation, Spec } from "./model.ts";
import { textAt } from "./text/source.ts";

/** The placeholder that the templates use. */
const TASK_PLACEHOLDER = '"TASK_ID"';
const MAX_PROBLEMS = 10;

export interface Outcome {
  operation: string;
  line: number;
  status: "passed" | "failed" | "skipped";
  /** Why it failed, or was skipped. */
  problems: string[];
  /** The number of responses or events. */
  replies: number;
  /** The last state that its task was seen in. */
  state?: string;
  ms: number;
}

/** Yields the replies, and returns the problems with how they ended. */
type Sender = (call: Call, operation: A2AOperation) => AsyncGenerator<Reply, string[]>;

export async function* runExamples(spec: Spec, operations: A2AOperation[], send: Sender): AsyncGenerator<Outcome> {
  /** The latest task that this run has started at each agent. */
  const tasks = new Map<string, string>();
  for (const operation of operations) {
    const { id, line, call, settings, example } = operation;
    const unsent = (status: Outcome["status"], problems: string[]): Outcome => {
      return { operation: id, line, status, problems, replies: 0, ms: 0 };
    };
    if (!call) {
      const errors = spec.findings.filter((one) => one.operation === id && one.severity === "error");
      const problems = errors.map((error) => `Line ${error.line}: ${error.message}`);
      yield example === undefined && errors.length === 0
        ? unsent("skipped", ["It has no example."])
        : unsent("failed", problems);
      continue;
    }
    const agent = settings.agentCardUrl ?? settings.endpoint;
    const [text, task] = [stringifyExact(call.body), tasks.get(agent)];
    if (text.includes(TASK_PLACEHOLDER) && task === undefined) {
      yield unsent("skipped", ["No earlier example has started a task here, to put in place of TASK_ID."]);
      continue;
    }
    const body = withFreshIds(parseExact(text.replaceAll(TASK_PLACEHOLDER, () => JSON.stringify(task))));
    const { started, ...outcome } = await attempt(spec, operation, { ...call, body }, send);
    if (started !== undefined) tasks.set(agent, started);
    yield outcome;
  }
}

async function attempt(
  spec: Spec,
  operation: A2AOperation,
  call: Call,
  send: Sender,
): Promise<Outcome & { started?: string }> {
  const began = performance.now();
  const method = operationOf(call);
  const isSend = method === "SendMessage" || method === "SendStreamingMessage";
  const problems = new Set<string>();
  const seen: { replies: number; started?: string; state?: TaskState } = { replies: 0 };
  const replies = send(call, operation);
  try {
    for (let next = await replies.next(); ; next = await replies.next()) {
      for (const problem of next.done ? next.value : problemsOf(spec, operation, next.value)) problems.add(problem);
      if (next.done) break;
      const value = next.value.value as Json | undefined;
      const state = [[], ["task"], ["statusUpdate"]].map((at) => textAt(value, ...at, "status", "state")).find(Boolean);
      seen.replies++;
      seen.state = (state as TaskState | undefined) ?? seen.state;
      seen.started ??= isSend ? textAt(value, "task", "id") : undefined;
      // Stop at a pause: the stream may stay open while the task waits for an answer that nobody will give.
      if (problems.size >= MAX_PROBLEMS || (seen.state && isInterrupted(seen.state))) break;
    }
  } catch (error) {
    if (!(error instanceof ErrandError)) throw error;
    problems.add(error.message);
  } finally {
    await replies.return([]);
  }
  const state = seen.state && stateName(seen.state);
  if (isSend && (state === "failed" || state === "rejected")) problems.add(`The task ended as ${state}.`);
  return compact({
    operation: operation.id,
    line: operation.line,
    status: problems.size === 0 ? "passed" : "failed",
    problems: [...problems],
    ...seen,
    state,
    ms: Math.round(performance.now() - began),
  });
}

function problemsOf(spec: Spec, operation: A2AOperation, { json, error, breaches }: Reply): string[] {
  if (error) return [`${error.code}: ${error.message}`, ...breaches];
  const check = checkResponse(spec, operation, json ?? {});
  if (check.status === "unchecked") return [...breaches, `responseSchema cannot be used. ${check.reason}`];
  if (check.status !== "differs") return breaches;
  return [...breaches, `The reply does not fit responseSchema: ${describeViolations(check.violations)}.`];
}
