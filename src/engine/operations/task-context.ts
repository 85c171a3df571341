/** Creates the `task` that an agent's `run` is given, and turns its return value into the task's result. */

import type { PreparedAgent } from "../../agent/prepared-agent.ts";
import type { StepAttempt } from "../../agent/steps.ts";
import type { TaskContext } from "../../agent/task-context.ts";
import type { Input } from "../../protocol/content.ts";
import { toInput, toParts } from "../../protocol/content.ts";
import { ErrandError, Rejected } from "../../protocol/errors.ts";
import type { Json } from "../../protocol/json.ts";
import { quote } from "../../protocol/json.ts";
import type { Feature, OperationTools, Prepare } from "../feature.ts";
import { withLazySignal } from "../lazy-signal.ts";
import type { Start } from "../records/journal.ts";
import { decodeTyped } from "../records/typed-value.ts";
import type { RunLoop } from "../run/run-loop.ts";
import type { Transition } from "../transaction.ts";
import { finish } from "../transitions/lifecycle.ts";
import { artifact, artifactHandles, wholeArtifact } from "./artifact.ts";
import { progressReporter } from "./progress.ts";
import { approve, ask } from "./question.ts";
import { sleep } from "./sleep.ts";
import { step } from "./step.ts";
import { WrittenArtifacts } from "./written-artifacts.ts";

/** The codes of errors that only a change of the agent's code can fix. */
const MISUSES = ["NESTED_OPERATION", "INVALID_OPTIONS", "INVALID_DURATION", "INVALID_CONTENT", "NOT_JSON"];

/** Calls the agent, and resolves to the transition that completes its task. */
export async function callAgent(run: RunLoop, features: readonly Feature[]): Promise<Transition> {
  const { agent } = run;
  const { definition } = agent;
  const tools = toolsFor(run);
  const written = new WrittenArtifacts(run);
  const content = await (definition.run
    ? definition.run(createContext(tools, written, features))
    : runByFeature(agent, tools, features));
  const parts = content == null ? undefined : toParts(content, "What run returned", run.env.limits.jsonDepth);
  const artifactId = `${run.task.id}-result`;
  const deliver =
    parts && (await wholeArtifact(run, { artifactId, name: "result", parts: await run.redactor.parts(parts) }));
  const closing = written.closeAll();
  const closeWritten = closing && (await closing);
  return (tx) => {
    closeWritten?.(tx);
    deliver?.(tx);
    finish(tx, "TASK_STATE_COMPLETED");
  };
}

function runByFeature(agent: PreparedAgent, tools: OperationTools, features: readonly Feature[]): Promise<void> {
  for (const feature of features) {
    const running = feature.run?.(agent, tools);
    if (running) return running;
  }
  throw new Rejected("The agent has no answer to this message.");
}

export function readInput({ message, checked }: Pick<Start, "message" | "checked">): Input {
  return checked ? { ...toInput(message), data: checked.data } : toInput(message);
}

function toolsFor(run: RunLoop): OperationTools {
  const checked = <Value>(check: () => Value): Value => {
    try {
      return check();
    } catch (error) {
      if (error instanceof ErrandError && MISUSES.includes(error.code)) run.misused(error);
      throw error;
    }
  };
  const call = async <Value>(kind: string, name: string, prepare: Prepare, method?: string): Promise<Value> => {
    const plan = checked(() => {
      if (method) checkName(method, name);
      const what = `The ${kind}${name && ` ${quote(name)}`}`;
      refuseInStep(run, what);
      return prepare(what);
    });
    // The name is masked because it is part of the journal key. The cast is safe: the journal holds this call's result.
    return (await run.perform(kind, run.redactor.mask(name), plan)) as Value;
  };
  return {
    run,
    checked,
    perform: (kind, name, prepare, method = kind) => call(kind, name, prepare, method),
    performUnnamed: (kind, prepare) => call(kind, "", prepare),
  };
}

function createContext(
  tools: OperationTools,
  written: WrittenArtifacts,
  features: readonly Feature[],
): TaskContext<Json | undefined> {
  const { run, perform } = tools;
  const { task } = run;
  const { limits } = run.env;
  const start: Start = JSON.parse(JSON.stringify(run.start));
  const handleOf = artifactHandles(run);
  const context: Partial<TaskContext<Json | undefined>> = {
    id: task.id,
    contextId: task.contextId,
    caller: { ...task.caller, scopes: [...task.caller.scopes] },
    skill: task.skill,
    input: readInput(start),
    extensions: start.extensions,
    acceptedOutputModes: start.acceptedOutputModes,
    metadata: start.metadata,
    step: (name: string, work: (attempt: StepAttempt) => unknown, options?: unknown) =>
      perform<Json | undefined>("step", name, (what) => step(run, written, features, what, work, options)).then(
        decodeTyped,
      ) as never,
    fail: (error) => (run.attempt ? Promise.reject(error) : run.endWith(error)),
    artifact: async (name, content, options) =>
      handleOf(await perform("artifact", name, (what) => artifact(run, what, name, content, options))),
    ask: async (name: string, question: unknown, options: unknown) =>
      readInput(await perform("ask", name, (what) => ask(limits, features, what, name, question, options))),
    approve: (name, question, options) =>
      perform("approve", name, (what) => approve(limits, features, what, name, question, options)),
    sleep: (name, duration) => perform("sleep", name, (what) => sleep(what, duration)),
    progress: progressReporter(tools),
    patched(id) {
      tools.checked(() => {
        checkName("patched", id);
        refuseInStep(run, `The call of patched(${quote(id)})`);
      });
      return run.patched(id);
    },
  };
  for (const feature of features) Object.assign(context, feature.operations?.(tools));
  return withLazySignal(context, () => run.signal) as TaskContext<Json | undefined>;
}

function refuseInStep({ attempt }: OperationTools["run"], what: string): void {
  if (!attempt) return;
  const fix = "Call it before or after, as a replay skips all that is inside.";
  throw new ErrandError("NESTED_OPERATION", `${what} was called inside ${attempt.label}. ${fix}`);
}

export function checkName(method: string, name: unknown): void {
  if (typeof name === "string" && name !== "") return;
  const call = `task.${method}`;
  throw new ErrandError("INVALID_OPTIONS", `${call} needs a name as its first argument: ${call}("a name", …).`);
}
