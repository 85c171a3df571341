/** Reads the earlier state that an executor's turn is given. */

import { isDeepStrictEqual } from "node:util";
import { closedSkills, MAX_REFERENCES } from "../../agent/scopes.ts";
import type { Turn } from "../../agent/turn.ts";
import { readHistoryEvents, readTask } from "../../engine/read/read-task.ts";
import { isOwnedBy } from "../../engine/records/task.ts";
import type { RequestDetails } from "../../engine/records/wait.ts";
import type { Run } from "../../engine/run/run.ts";
import type { Caller } from "../../protocol/caller.ts";
import { isInterrupted } from "../../protocol/states.ts";
import type { Message, Task } from "../../protocol/types.ts";
import type { Undo } from "./transitions.ts";

/** The input of one turn. It is journaled as the previous turn's result, so it is part of the stored format. */
export interface TurnInput extends RequestDetails {
  message: Message;
  caller: Caller;
  /** For an answer that may be a credential: the name of the secret that holds it. */
  secret?: string;
}

/** An interrupted turn gets the same state as the first time, and an `undo` for its artifacts. */
export async function readBackground(
  run: Run,
  input: TurnInput,
): Promise<Pick<Turn, "task" | "referenceTasks"> & { undo?: Undo }> {
  const { tasks } = run.env;
  const { id, seq: latest } = run.task;
  const interrupted = run.task.features.turn;
  const seq = interrupted?.seq ?? latest;
  const task = input.message === run.start.message ? undefined : await readPaused(run, seq);
  const undo = interrupted && undoFor(task, await readTask(tasks, { id, seq: latest }));
  return { task, referenceTasks: await readReferences(run, input), undo };
}

async function readPaused({ env, task: { id } }: Run, seq: number): Promise<Task> {
  const { tasks } = env;
  const task = await readTask(tasks, { id, seq });
  const statuses = (await readHistoryEvents(tasks, { id, seq })).flatMap(
    ({ update }) => update.statusUpdate?.status ?? [],
  );
  return { ...task, status: statuses.findLast(({ state }) => isInterrupted(state)) ?? task.status };
}

function undoFor(before: Task | undefined, now: Task): Undo {
  const earlier = new Map(before?.artifacts?.map((artifact) => [artifact.artifactId, artifact]));
  const changed = (now.artifacts ?? [])
    .filter((artifact) => !isDeepStrictEqual(artifact, earlier.get(artifact.artifactId)))
    .map(({ artifactId }) => artifactId);
  return {
    discard: changed.filter((id) => !earlier.has(id)),
    restore: changed.flatMap((id) => earlier.get(id) ?? []),
  };
}

async function readReferences({ env, task }: Run, { message, caller }: TurnInput): Promise<Task[]> {
  const { tasks } = env;
  const agent = env.agents.get(task.agent);
  const found: Task[] = [];
  for (const id of new Set(message.referenceTaskIds?.slice(0, MAX_REFERENCES))) {
    const other = await tasks.find(id);
    if (!agent || !other || !isOwnedBy(other, { agent: agent.id, caller })) continue;
    if (!closedSkills(agent, caller).includes(other.skill)) found.push(await readTask(tasks, other));
  }
  return found;
}
