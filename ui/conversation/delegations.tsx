/** The delegations of a task on the local server. A2A does not tell a caller about them, so the console's API does. */
import { Share2 } from "lucide-react";
import type { ReactNode } from "react";
import type { TaskDetail, TreeNode } from "../../src/operator/views.ts";
import type { Task } from "../../src/protocol/types.ts";
import { Badge, PagedList, StateBadge } from "../components/basics.tsx";
import { elapsed } from "../components/format.ts";
import { ApiError, get, taskPath, useAgentNames } from "../console/operator.ts";
import { usePolled } from "../console/polling.ts";
import { taskAddress } from "../console/route.ts";
import type { Placed } from "../state/thread/round.ts";

interface PlacedDelegation extends Placed {
  node: TreeNode;
}

function find(node: TreeNode, id: string): TreeNode | undefined {
  return node.task?.id === id ? node : node.children.map((child) => find(child, id)).find(Boolean);
}

async function load({ id, artifacts = [] }: Task, signal: AbortSignal): Promise<PlacedDelegation[]> {
  const children = find(await get<TreeNode>(taskPath(id, "tree"), signal), id)?.children ?? [];
  if (children.length === 0) return [];
  const { timeline } = await get<TaskDetail>(taskPath(id), signal);
  const starts = new Map(timeline.flatMap((span) => (span.kind === "artifact" ? [[span.name, span.start]] : [])));
  return children.map((node) => ({
    node,
    at: Date.parse(node.start),
    artifacts: artifacts.findLastIndex(({ name = "" }) => (starts.get(name) ?? "never") <= node.start) + 1,
  }));
}

/** `undefined` until they are known. `task` is `undefined` if it is not on the local server. */
export function useDelegations(task: Task | undefined, isOpen: boolean): PlacedDelegation[] | undefined {
  const { value } = usePolled(
    task && `${task.id} ${task.artifacts?.length} ${task.status.state}`,
    (signal) =>
      load(task as Task, signal).catch((error: unknown) => {
        if (error instanceof ApiError && error.status === 404) return undefined;
        throw error;
      }),
    isOpen ? undefined : Infinity,
  );
  return value;
}

export function DelegationView({ node: { delegation, task, children, start, end } }: { node: TreeNode }): ReactNode {
  const nameOf = useAgentNames();
  const agent = nameOf(delegation?.agent ?? "");
  return (
    <fieldset className="activity" aria-label={`Delegation to ${agent}`}>
      <div className="activity-head">
        <Share2 aria-hidden />
        <span className="grow">
          {task ? <a href={taskAddress(task.id)}>{agent}</a> : <strong>{agent}</strong>}{" "}
          <span className="muted">{delegation?.name}</span>{" "}
          {!end && task?.statusText && <small>{task.statusText}</small>}
        </span>
        {end && <small>{elapsed(Date.parse(end) - Date.parse(start))}</small>}
        {task ? <StateBadge state={task.state} /> : <Badge>{delegation?.outcome}</Badge>}
      </div>
      <PagedList of={children} pageSize={10}>
        {(child) => <DelegationView node={child} />}
      </PagedList>
    </fieldset>
  );
}
