import { quote } from "../../protocol/json.ts";
import { isTerminal, stateName } from "../../protocol/states.ts";
import type { Task } from "../../protocol/types.ts";
import type { ProbeContext } from "../probe-context.ts";
import type { Verdict } from "../probe-results.ts";

const NO_TASK = {
  skipped: "there is no ended task to compare; --send makes one, unless the agent replies without tasks",
};

/** The fields of a task that every binding carries without loss. */
function comparableFields({ contextId, status, artifacts = [] }: Task): Record<string, string> {
  const contents = artifacts.map(({ artifactId, parts }) => [artifactId, parts.map(({ text }) => text ?? "").join("")]);
  return { state: stateName(status.state), contextId, artifacts: JSON.stringify(contents) };
}

/** Checks that a task from `first` is the same when it is read through `other`. */
export async function probeAgreement(first: ProbeContext, other: ProbeContext): Promise<Verdict> {
  const id = first.endedTask;
  if (id === undefined) return NO_TASK;
  const { value: there } = await first.client.ask("GetTask", { id, historyLength: 0 });
  if (!there || !isTerminal(there.status.state)) return NO_TASK;

  const { value: here, error } = await other.client.ask("GetTask", { id, historyLength: 0 });
  const binding = first.client.interface.protocolBinding;
  const fix = "Serve every binding from the same handler and the same store.";
  if (error) {
    const message = `The task ${quote(id)} can be read on ${binding}, but here it gets ${error.code}.`;
    return [{ rule: "bindings-disagree", message, fix }];
  }
  const [expected, got] = [comparableFields(there), comparableFields(here)];
  const differing = Object.keys(expected).filter((name) => expected[name] !== got[name]);
  if (differing.length === 0) return [];
  const message = `The task ${quote(id)} differs from what ${binding} gives, in its ${differing.join(" and ")}.`;
  return [{ rule: "bindings-disagree", message, fix }];
}
