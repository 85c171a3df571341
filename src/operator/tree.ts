/** The delegation tree that a task is in, from its root. */

import type { TaskRecord } from "../engine/records/task.ts";
import type { TaskReader } from "../engine/repository/task-reader.ts";
import type { Overview } from "./queries.ts";
import { delegationsOf, iso, summaryOf, type TimedDelegation } from "./summaries.ts";
import type { TreeNode } from "./views.ts";

const MAX_NODES = 500;

export async function readTree(tasks: TaskReader, overview: Overview, task: TaskRecord): Promise<TreeNode> {
  const root = await rootOf(tasks, overview, task);
  const top = nodeOf(root);
  // Breadth first, so that a very large tree loses only its deepest nodes.
  const queue = [{ task: root, node: top }];
  let room = MAX_NODES;
  for (const { task: parent, node } of queue) {
    const all = await delegations(overview, parent);
    const shown = all.slice(0, room);
    room -= shown.length;
    if (shown.length < all.length) node.omitted = all.length - shown.length;
    for (const [{ delegation, start, end }, child] of await withChildren(tasks, parent, shown)) {
      const own = child ? nodeOf(child) : { cost: delegation.cost, children: [] };
      const next = { ...own, delegation, start: iso(start), end: iso(end) };
      node.children.push(next);
      if (child) queue.push({ task: child, node: next });
    }
  }
  return top;
}

async function delegations(overview: Overview, task: TaskRecord): Promise<TimedDelegation[]> {
  return delegationsOf(task, await overview.auditLog(task.id, "action"));
}

/** A child is linked only if it and its parent name each other, because a caller or an agent can claim any id. */
function withChildren(
  tasks: TaskReader,
  parent: TaskRecord,
  all: TimedDelegation[],
): Promise<[TimedDelegation, TaskRecord | undefined][]> {
  return Promise.all(
    all.map(async (one): Promise<[TimedDelegation, TaskRecord | undefined]> => {
      const { childId } = one.delegation;
      const child = childId === undefined ? undefined : await tasks.find(childId);
      return [one, child?.chain?.parent?.taskId === parent.id ? child : undefined];
    }),
  );
}

async function rootOf(tasks: TaskReader, overview: Overview, task: TaskRecord): Promise<TaskRecord> {
  const { parent: named, delegationId } = task.chain ?? {};
  const parent = named && (await tasks.find(named.taskId));
  if (!parent) return task;
  const agrees =
    delegationId !== undefined ||
    (await delegations(overview, parent)).some(({ delegation }) => delegation.childId === task.id);
  return agrees ? rootOf(tasks, overview, parent) : task;
}

function nodeOf(task: TaskRecord): TreeNode {
  const { createdAt, finishedAt } = task;
  const { total: cost, own: ownCost } = task.features.costs ?? {};
  return { task: summaryOf(task), start: iso(createdAt), end: iso(finishedAt), cost, ownCost, children: [] };
}
