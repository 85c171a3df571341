/** The chain that a task is in, from its top. */
import type { TaskRecord } from "../../store/records.ts";
import type { Store } from "../../store/store.ts";
import { delegationsOf, iso, summaryOf, type TimedDelegation } from "./summaries.ts";
import type { TreeNode } from "./views.ts";

const MOST_NODES = 500;

export async function readTree(store: Store, task: TaskRecord): Promise<TreeNode> {
  const root = await rootOf(store, task);
  const top = nodeOf(root);
  // Level by level, so that a very large tree loses its leaves.
  const queue = [{ task: root, node: top }];
  let room = MOST_NODES;
  for (const { task: parent, node } of queue) {
    const all = await delegations(store, parent);
    const shown = all.slice(0, room);
    room -= shown.length;
    if (shown.length < all.length) node.omitted = all.length - shown.length;
    for (const [{ delegation, start, end }, child] of await withChildren(store, parent, shown)) {
      const own = child ? nodeOf(child) : { cost: delegation.cost, children: [] };
      const next = { ...own, delegation, start: iso(start), end: iso(end) };
      node.children.push(next);
      if (child) queue.push({ task: child, node: next });
    }
  }
  return top;
}

async function delegations(store: Store, task: TaskRecord): Promise<TimedDelegation[]> {
  return task.hops ? delegationsOf(task, await store.overview.trail(task.id, "audit")) : [];
}

/** A child counts as being in this store only if each names the other, as a caller or an agent can name any id. */
function withChildren(
  store: Store,
  parent: TaskRecord,
  all: TimedDelegation[],
): Promise<[TimedDelegation, TaskRecord | undefined][]> {
  return Promise.all(
    all.map(async (one): Promise<[TimedDelegation, TaskRecord | undefined]> => {
      const { childId } = one.delegation;
      const child = childId === undefined ? undefined : await store.task(childId);
      return [one, child?.chain?.parent?.taskId === parent.id ? child : undefined];
    }),
  );
}

async function rootOf(store: Store, task: TaskRecord): Promise<TaskRecord> {
  const { parent: named, hopId } = task.chain ?? {};
  const parent = named && (await store.task(named.taskId));
  if (!parent) return task;
  const agrees =
    hopId !== undefined || (await delegations(store, parent)).some(({ delegation }) => delegation.childId === task.id);
  return agrees ? rootOf(store, parent) : task;
}

function nodeOf(task: TaskRecord): TreeNode {
  const { createdAt, finishedAt, cost, ownCost } = task;
  return { task: summaryOf(task), start: iso(createdAt), end: iso(finishedAt), cost, ownCost, children: [] };
}
