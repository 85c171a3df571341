import { ChevronDown, ChevronRight, CornerDownRight } from "lucide-react";
import { type ReactNode, useRef, useState } from "react";
import type { ListedTask, TaskPage } from "../../../src/operator/views.ts";
import { Checkbox } from "../../components/fields.tsx";
import { count } from "../../components/format.ts";
import { costOf, duration, lengthOf, nameOf } from "../format.ts";
import { get, serverNow } from "../operator.ts";
import { Outcome, shortId, TaskLink, TaskState, When } from "../pieces.tsx";
import { usePolled } from "../polling.ts";
import { IfMayAct } from "../role.tsx";
import { withQuery } from "../route.ts";

const FREEZE_MS = 1200;
const MAX_INDENT = 4;

interface Selecting {
  isSelected(id: string): boolean;
  onSelect(ids: string[], selected: boolean): void;
}

/** The rows freeze while the pointer moves over them, so that one can be clicked on a busy server. */
export function TaskTable({ tasks, ...selecting }: { tasks: ListedTask[] } & Selecting): ReactNode {
  const [frozen, setFrozen] = useState<ListedTask[]>();
  const timer = useRef<number>(undefined);
  const freeze = (): void => {
    setFrozen(frozen ?? tasks);
    clearTimeout(timer.current);
    timer.current = window.setTimeout(() => setFrozen(undefined), FREEZE_MS);
  };
  const shown = frozen ?? tasks;
  const ids = shown.map(({ id }) => id);
  return (
    <table className="task-table" aria-label="Tasks" onPointerMove={freeze}>
      <thead>
        <tr>
          <IfMayAct>
            <th className="pick">
              <Checkbox
                bare
                label="Select this page"
                checked={ids.every(selecting.isSelected)}
                onChange={(selected) => selecting.onSelect(ids, selected)}
              />
            </th>
          </IfMayAct>
          <th className="who">Task</th>
          <th className="state">State</th>
          <th className="widest">Input and status</th>
          <th className="caller wide">Caller</th>
          <th className="started">Started</th>
          <th className="took figure wide">Took</th>
          <th className="cost figure wide">Cost</th>
        </tr>
      </thead>
      <tbody>
        {shown.map((task) => (
          <TaskRows key={task.id} task={task} depth={0} {...selecting} />
        ))}
      </tbody>
    </table>
  );
}

/** A task's row, and once it is unfolded, those of its children. */
function TaskRows({ task, depth, ...selecting }: { task: ListedTask; depth: number } & Selecting): ReactNode {
  const { id, input, children, delegatedBy } = task;
  const [isOpen, setOpen] = useState(false);
  const below = usePolled(isOpen ? id : undefined, (signal) => get<TaskPage>(`tasks?parent=${id}`, signal)).value;
  const status = task.held ?? task.cause ?? task.statusText;
  const Chevron = isOpen ? ChevronDown : ChevronRight;
  return (
    <>
      <tr>
        <IfMayAct>
          <td className="pick">
            <Checkbox
              bare
              label={`Select ${shortId(id)}`}
              checked={selecting.isSelected(id)}
              onChange={(selected) => selecting.onSelect([id], selected)}
            />
          </td>
        </IfMayAct>
        <td style={{ paddingInlineStart: 8 + 12 * Math.min(Math.max(depth - 1, 0), MAX_INDENT) }}>
          {delegatedBy && <CornerDownRight className="delegated" aria-label="Delegated" />}
          <TaskLink id={id} agent={task.agent} />
          {children && (
            <button type="button" className="fold" aria-expanded={isOpen} onClick={() => setOpen(!isOpen)}>
              <Chevron aria-hidden />
              {count(children, "child", "children")}
            </button>
          )}
        </td>
        <td>{task.resumedAs ? <Outcome of="resumed" /> : <TaskState of={task} />}</td>
        <td className="widest">
          <div>{input}</div>
          <div className={task.cause && !task.resumedAs ? "cause" : "muted"}>{status}</div>
        </td>
        <td className="wide">{nameOf(task.caller)}</td>
        <td className="muted">
          <When at={task.createdAt} />
        </td>
        <td className={task.endedAt ? "figure wide" : "figure wide muted"}>
          {duration(lengthOf(task.createdAt, task.endedAt, serverNow()))}
        </td>
        <td className="figure wide">{costOf(task.cost)}</td>
      </tr>
      {isOpen && below?.tasks.map((child) => <TaskRows key={child.id} task={child} depth={depth + 1} {...selecting} />)}
      {isOpen && below?.cursor && (
        <tr>
          <IfMayAct>
            <td />
          </IfMayAct>
          <td colSpan={2}>
            <a href={withQuery("#/tasks", { parent: id })}>All its children</a>
          </td>
        </tr>
      )}
    </>
  );
}
