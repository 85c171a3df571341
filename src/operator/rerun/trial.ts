/** Replays the kept results against an agent's code, with no effect, to learn whether it gets to the step. */

import type { PreparedAgent } from "../../agent/prepared-agent.ts";
import { callAgent } from "../../engine/operations/task-context.ts";
import type { JournalEntry } from "../../engine/records/journal.ts";
import type { TaskRecord } from "../../engine/records/task.ts";
import { dryRun } from "../../engine/replay-check.ts";
import { readHistory } from "../../engine/run/history.ts";
import { describeKey } from "../../engine/run/keys.ts";
import { NO_CHILDREN, NO_WAITS } from "../../engine/transaction.ts";
import type { Runtime } from "../../service/runtime.ts";

/** `costCalls`: how many `task.cost` calls the replay makes, which the original has paid for. */
export type Trial = { costCalls: number; problem?: undefined } | { problem: string };

/** It runs under the id of `original`, because the code may read the kept artifacts, and the new task is not stored. */
export async function tryJournal(
  { env, features }: Runtime,
  agent: PreparedAgent,
  original: TaskRecord,
  journal: readonly JournalEntry[],
): Promise<Trial> {
  const { definition } = agent;
  let costCalls = 0;
  let ending: "fails" | "returns" | undefined;
  const run: typeof definition.run = async (task) => {
    const { cost } = task;
    task.cost = (entry) => {
      costCalls++;
      return cost(entry);
    };
    return definition.run?.(task);
  };
  const history = readHistory(journal);
  const task = { ...original, waits: NO_WAITS, children: NO_CHILDREN };
  const replay = await dryRun(
    env,
    { ...agent, definition: { ...definition, run } },
    task,
    history,
    { dry: "trial" },
    async (loop) => {
      try {
        const complete = await callAgent(loop, features);
        ending = "returns";
        return complete;
      } catch (error) {
        ending = "fails";
        throw error;
      }
    },
  );
  if (!replay) return { problem: "its code waits for something outside its operations, and does not get to that step" };
  if (replay.missedCalls === Infinity)
    return {
      problem:
        "the code that is served no longer makes the calls that were recorded before that step. Choose an earlier step",
    };
  if (!ending) return { costCalls };
  const failed = history.results.findLast(({ error }, at) => error && !history.retried.has(at));
  if (ending === "fails" && failed)
    return {
      problem: `the code fails before that step, with the error of ${describeKey(failed.key)} kept. Choose that or an earlier step`,
    };
  return { problem: `the code ${ending} before it gets to that step. Choose an earlier step` };
}
