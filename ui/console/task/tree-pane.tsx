/** The delegation tree that a task is in, with the time and the cost of each task. */
import { CornerDownRight } from "lucide-react";
import type { ReactNode } from "react";
import type { TreeNode } from "../../../src/operator/views.ts";
import { Scroller } from "../../components/basics.tsx";
import { count } from "../../components/format.ts";
import { costOf, duration, lengthOf } from "../format.ts";
import { get, serverNow, taskPath } from "../operator.ts";
import { Meter, Outcome, Progress, TaskLink, TaskState } from "../pieces.tsx";
import { usePolled } from "../polling.ts";

interface TreeRow {
  key: string;
  depth: number;
  node: TreeNode;
}

function rowsFrom(node: TreeNode, key = "0", depth = 0): TreeRow[] {
  return [{ key, depth, node }, ...node.children.flatMap((child, at) => rowsFrom(child, `${key}.${at}`, depth + 1))];
}

export function TreePane({ id }: { id: string }): ReactNode {
  const polled = usePolled(id, (signal) => get<TreeNode>(taskPath(id, "tree"), signal));
  const root = polled.value;
  if (!root) return <Progress of={polled} />;
  const now = serverNow();
  const whole = lengthOf(root.start, root.end, now);
  return (
    <div className="stack">
      <Progress of={polled} />
      <Scroller label="The chain">
        <table className="delegations" aria-label="Delegations">
          <thead>
            <tr>
              <th>Agent</th>
              <th>State</th>
              <th className="figure">Time</th>
              <td className="share" />
              <th className="figure">Own cost</th>
              <th className="figure">With its children</th>
            </tr>
          </thead>
          <tbody>
            {rowsFrom(root).map(({ key, depth, node }) => {
              const { task, delegation, omitted } = node;
              const length = lengthOf(node.start, node.end, now);
              return (
                <tr key={key} aria-current={task?.id === id}>
                  <td style={{ paddingInlineStart: 8 + Math.max(0, depth - 1) * 20 }}>
                    {depth > 0 && <CornerDownRight className="child" role="img" aria-label={`Level ${depth}:`} />}
                    {task ? <TaskLink id={task.id} agent={task.agent} /> : <strong>{delegation?.agent}</strong>}
                    <small>
                      {delegation?.name}
                      {delegation?.local === false && !task && " · on another server"}
                      {omitted ? ` · ${count(omitted, "more delegation")} not shown` : ""}
                    </small>
                  </td>
                  <td>{task ? <TaskState of={task} /> : <Outcome of={delegation?.outcome ?? "none"} />}</td>
                  <td className="figure">{duration(length)}</td>
                  <td className="share">
                    <Meter share={length / whole} paint="working" />
                  </td>
                  <td className="figure cost">{costOf(node.ownCost) || "–"}</td>
                  <td className="figure cost">{costOf(node.cost) || "–"}</td>
                </tr>
              );
            })}
          </tbody>
        </table>
      </Scroller>
      {root.children.length === 0 && <small>This task has delegated nothing.</small>}
    </div>
  );
}
