/** Replays a task with no effect and no write, to learn whether some code can go on with it. */

import type { PreparedAgent } from "../agent/prepared-agent.ts";
import { within } from "../net/timeout.ts";
import type { Environment } from "./environment.ts";
import type { Feature } from "./feature.ts";
import { Reservation } from "./memory/budget.ts";
import { callAgent } from "./operations/task-context.ts";
import { readForReplay } from "./read/read-journal.ts";
import type { Hold, TaskRecord } from "./records/task.ts";
import { type History, readHistory } from "./run/history.ts";
import { chooseRetries } from "./run/resume-retries.ts";
import type { RunOptions } from "./run/run.ts";
import { RunLoop } from "./run/run-loop.ts";
import { Transaction, type Transition } from "./transaction.ts";

/** Code that awaits something outside its operations may never go on. */
const MAX_REPLAY_MS = 10_000;
const MAX_REPLAYS = 4;
const SILENT = { debug() {}, info() {}, warn() {}, error() {} };

/** "unknown": the replay came to no end. */
export type Verdict = "fits" | "unknown" | Hold;

export async function checkReplay(
  env: Environment,
  features: readonly Feature[],
  agent: PreparedAgent,
  task: TaskRecord,
): Promise<Verdict> {
  const memory = new Reservation("run", task.caller);
  const replay = (history: History, options: RunOptions): Promise<RunLoop | undefined> =>
    dryRun(env, agent, task, history, options, (run) => callAgent(run, features));

  try {
    // A running task may have added to its journal since its record was read.
    let history = readHistory((await readForReplay(env.tasks, task, memory)).slice(0, task.journalLength));
    const retrying = (positions: readonly number[]): History => ({
      ...history,
      retried: new Set([...history.retried, ...positions]),
    });
    const trial = async (positions: readonly number[]): Promise<number> =>
      (await replay(retrying(positions), { dry: "trial" }))?.missedCalls ?? Infinity;
    if (history.undecided) history = retrying((await chooseRetries(history, trial)) ?? []);

    let options: RunOptions = { dry: "check" };
    for (let replays = 0; replays < MAX_REPLAYS; replays++) {
      const run = await replay(history, options);
      if (!run) break;
      if (!run.again) return verdictOf(run);
      options = run.again;
    }
    return "unknown";
  } finally {
    memory.close();
  }
}

/** One replay with no claim and no log. Resolves to the stopped run, or to `undefined` if it came to no end. */
export async function dryRun(
  env: Environment,
  agent: PreparedAgent,
  task: TaskRecord,
  history: History,
  options: RunOptions,
  code: (run: RunLoop) => Promise<Transition>,
): Promise<RunLoop | undefined> {
  // A copy, as the code may modify the results that it is given.
  const run = new RunLoop({ ...env, log: SILENT }, agent, task, structuredClone(history), {
    ...options,
    unclaimed: true,
  });
  await within(
    MAX_REPLAY_MS,
    run.execute(task, () => code(run)),
  );
  return run.stopped ? run : void run.abandon();
}

/** Tries the run's last transition on a copy of the task, which is never committed. */
function verdictOf({ task, lastTransition, env }: RunLoop): Verdict {
  const tx = new Transaction(task, env.tasks.now(), []);
  lastTransition?.(tx);
  return tx.observations.find((one) => one.kind === "held")?.hold ?? "fits";
}
