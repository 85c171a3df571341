/** A delegation tree, with the timelines of its expanded tasks. */
import type { TaskDetail, TreeNode } from "../../../src/operator/views.ts";
import { ApiError, get, taskPath } from "../operator.ts";

/** How many tasks start expanded. Each costs one request a second while it runs. */
const MAX_INITIALLY_OPEN = 12;

export interface Chain {
  root: TreeNode;
  details: Map<string, TaskDetail>;
}

/** Whether the reader has opened or closed a task, by its id. */
export type Choices = ReadonlyMap<string, boolean>;

function leadsTo(node: TreeNode, id: string): boolean {
  return node.task?.id === id || node.children.some((child) => leadsTo(child, id));
}

/** The ids of the expanded tasks: the first few, breadth first, and those on the path to `focus`. */
export function openIn(root: TreeNode, focus: string, choices: Choices): Set<string> {
  const open = new Set<string>();
  const queue = [root];
  for (const [place, node] of queue.entries()) {
    const id = node.task?.id;
    if (id === undefined || !(choices.get(id) ?? (place < MAX_INITIALLY_OPEN || leadsTo(node, focus)))) continue;
    open.add(id);
    queue.push(...node.children);
  }
  return open;
}

/** Loads the tree and the details of its expanded tasks, except for `focus`, which its screen already has. */
export async function loadChain(
  focus: string,
  choices: Choices,
  last: Chain | undefined,
  signal: AbortSignal,
): Promise<Chain> {
  const root = await get<TreeNode>(taskPath(focus, "tree"), signal);
  const details = new Map(last?.details);
  const load = async (id: string): Promise<void> => {
    const known = details.get(id);
    if (id === focus || (known?.task.endedAt && known.webhooks.length === 0)) return;
    try {
      details.set(id, await get<TaskDetail>(taskPath(id), signal));
    } catch (error) {
      // Ignore a task that was just erased. The next tree will not have it.
      if (!(error instanceof ApiError && error.status === 404)) throw error;
    }
  };
  await Promise.all([...openIn(root, focus, choices)].map(load));
  return { root, details };
}
