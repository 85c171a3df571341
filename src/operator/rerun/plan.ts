/** Works out what running a task again from a step would keep and repeat, and changes nothing. */

import { hash } from "node:crypto";
import type { PreparedAgent } from "../../agent/prepared-agent.ts";
import { codeFor } from "../../agent/versions.ts";
import type { JournalEntry, Start } from "../../engine/records/journal.ts";
import { START_KEY } from "../../engine/records/journal.ts";
import type { TaskRecord } from "../../engine/records/task.ts";
import { describeKey, readKey } from "../../engine/run/keys.ts";
import type { Inheritance } from "../../engine/transitions/lifecycle.ts";
import { invalidParams } from "../../protocol/errors.ts";
import { type Json, quote } from "../../protocol/json.ts";
import type { Message } from "../../protocol/types.ts";
import type { ServiceEnvironment } from "../../service/environment.ts";
import type { Runtime } from "../../service/runtime.ts";
import type { Overview } from "../queries.ts";
import { type Cut, cutAt, isApproval } from "./cut.ts";
import { artifactsOf, correctionsOf, journalOf } from "./inheritance.ts";
import { approvalInChild, obstacleInCut, obstacleInTask } from "./obstacles.ts";
import { type Original, readOriginal, readRepeated, refusal } from "./original.ts";
import { tryJournal } from "./trial.ts";
import type { RepeatedOperation, RerunPlan } from "./views.ts";

const MAX_LISTED = 500;
const MAX_NAMED = 10;
/** These only read, or belong to a delegation that is listed. */
const NO_EFFECT = /^(conversation:|messages:|eventUrl:|answer:|memory:(get |list))/;

/** A plan, with all that the new task begins with. */
export interface Prepared {
  plan: RerunPlan;
  key: string;
  agent: PreparedAgent;
  /** Its `firstTaskId` is the new task's id. */
  start: Start;
  inherited: Pick<Inheritance, "journal" | "artifacts" | "written">;
  corrections: Message[];
  costCalls: number;
}

/** `step` is a step's key, or its name if only one has that. */
export async function prepare(runtime: Runtime, overview: Overview, task: TaskRecord, step: string): Promise<Prepared> {
  const { env } = runtime;
  const newest = env.agents.get(task.agent);
  if (!newest) throw refusal(task, `this server does not serve the agent ${quote(task.agent)}. Ask one that does`);
  const original = await readOriginal(env, task);
  const refuseFor = (obstacle: string | undefined): void => {
    if (obstacle) throw refusal(task, obstacle);
  };
  refuseFor(obstacleInTask(original, newest));
  const key = keyOf(original, step);
  const cut = cutAt(original.entries, original.history, key);
  refuseFor(obstacleInCut(cut, original) ?? (await approvalInChild(env.tasks, overview, original, cut)));

  const { start: first } = original.history;
  const rerun = {
    idInDigests: first.rerun?.idInDigests ?? first.firstTaskId,
    earlierIds: [...original.earlierIds, task.id],
  };
  const start: Start = { ...first, firstTaskId: env.store.newId(), rerun };
  const journal = await journalOf(env, original, cut);
  const whole = [{ at: task.createdAt, key: START_KEY, value: start as unknown as Json }, ...journal];
  // The newest code has the fix that the operator wants. The task's own version is for a record that only it fits.
  const own = codeFor(env.agents, task) ?? newest;
  let [agent, trial] = [newest, await tryJournal(runtime, newest, task, whole)];
  if (trial.problem !== undefined && own !== newest)
    [agent, trial] = [own, await tryJournal(runtime, own, task, whole)];
  if (trial.problem !== undefined) throw refusal(task, trial.problem);

  const corrections = await correctionsOf(env, original, cut);
  const repeated = await repeatedIn(env, original, cut, key);
  const facts = {
    taskId: task.id,
    from: describeKey(key),
    version: agent.version,
    kept: cut.kept.length,
    repeated,
    askedAgain: cut.kept
      .filter((entry) => isApproval(entry) || isCredential(entry))
      .map((entry) => describeKey(entry.key)),
    corrections: corrections.length,
    earlier: [...(task.features.reruns ?? [])],
  };
  const confirm = hash("sha256", JSON.stringify([key, facts])).slice(0, 24);
  const omitted = Math.max(0, repeated.length - MAX_LISTED) || undefined;
  return {
    plan: { confirm, ...facts, repeated: repeated.slice(0, MAX_LISTED), omitted },
    key,
    agent,
    start,
    inherited: { journal, ...(await artifactsOf(env, original, cut)) },
    corrections,
    costCalls: trial.costCalls,
  };
}

function keyOf({ begun }: Original, step: string): string {
  const steps = [...begun].filter((key) => key.startsWith("step:"));
  const found = steps.includes(step) ? [step] : steps.filter((key) => readKey(key).name === step);
  if (found[0] !== undefined && found.length === 1) return found[0];
  const some = (keys: string[]): string =>
    `${keys
      .slice(0, MAX_NAMED)
      .map((key) => JSON.stringify(key))
      .join(", ")}${keys.length > MAX_NAMED ? " and more" : ""}`;
  const description =
    found.length > 1
      ? `is the name of ${found.length} steps; give one of their keys: ${some(found)}`
      : `is no step of this task, which has ${steps.length > 0 ? some(steps) : "none"}`;
  throw invalidParams({ field: "step", description });
}

function isCredential({ key, error }: JournalEntry): boolean {
  return key.startsWith("auth:") && !error;
}

/** The chosen step comes first. What any of the tasks has done counts as done. */
async function repeatedIn(
  env: ServiceEnvironment,
  original: Original,
  { kept, dropped }: Cut,
  from: string,
): Promise<RepeatedOperation[]> {
  const outcomes = new Map<string, RepeatedOperation["outcome"]>([[from, "unfinished"]]);
  const add = (begun: Set<string>, results: readonly JournalEntry[]): void => {
    for (const key of begun) if (!outcomes.has(key)) outcomes.set(key, "unfinished");
    for (const { key, error } of results)
      if (outcomes.get(key) !== "done") outcomes.set(key, error ? "failed" : "done");
  };
  add(original.begun, dropped);
  for await (const { begun, history } of readRepeated(env, original)) add(begun, history.results);
  const keptKeys = new Set(kept.map(({ key }) => key));
  return [...outcomes]
    .filter(([key]) => !keptKeys.has(key) && !NO_EFFECT.test(key))
    .map(([key, outcome]) => ({ key, operation: describeKey(key), outcome }));
}
