import { Download, ListChecks, SearchX } from "lucide-react";
import { type ReactNode, useRef, useState } from "react";
import type { TaskPage, TaskSummary } from "../../src/operator/views.ts";
import { useAction } from "../components/action.ts";
import { Button, Empty, Problem } from "../components/basics.tsx";
import { count, download } from "../components/format.ts";
import { Filters, filtersOf } from "./filters.tsx";
import { costOf, duration, lengthOf, nameOf } from "./format.ts";
import { get, request, serverNow } from "./operator.ts";
import { Progress, TaskLink, TaskState, When } from "./pieces.tsx";
import { usePolled } from "./polling.ts";
import { type Query, withQuery } from "./route.ts";

/** A search for an id may read the whole store. */
const SEARCH_INTERVAL_MS = 15_000;
const FREEZE_MS = 1200;

export function TasksScreen({ query }: { query: Query }): ReactNode {
  const { cursor } = query;
  const address = withQuery("#/tasks", query);
  const polled = usePolled(
    address,
    async (signal) => ({
      address,
      ...(await get<TaskPage>(withQuery("tasks", { ...filtersOf(query), cursor }), signal)),
    }),
    query.id ? SEARCH_INTERVAL_MS : undefined,
  );
  const exporting = useAction();
  const exportAudit = async (): Promise<void> =>
    download("audit.jsonl", await (await request(withQuery("audit", filtersOf(query)))).blob());
  const page = polled.isStale && polled.error ? undefined : polled.value;
  const isFiltered = Object.values(filtersOf(query)).some(Boolean);
  return (
    <div className="stack">
      <h2 className="unseen">Tasks</h2>
      <Filters query={query} />
      <Progress of={polled} />
      {page && (
        <div className="stack" aria-busy={polled.isStale}>
          {page.tasks.length > 0 ? (
            <TaskTable key={page.address} tasks={page.tasks} />
          ) : (
            <NoTasks isFiltered={isFiltered} />
          )}
          <div className="row pages">
            <small className="grow" role="status">
              {page.tasks.length > 0 &&
                `${count(page.tasks.length, "task")}${page.cursor || cursor ? " on this page" : ""}`}
            </small>
            <Button
              icon={Download}
              look="quiet"
              title="The audit of all that fits the filters, as JSON Lines"
              disabled={exporting.busy}
              onClick={() => exporting.run(exportAudit)}
            >
              Export the audit
            </Button>
            {cursor && (
              <a className="button" href={withQuery("#/tasks", { ...query, cursor: undefined })}>
                Newest
              </a>
            )}
            {page.cursor && (
              <a className="button" href={withQuery("#/tasks", { ...query, cursor: page.cursor })}>
                Older
              </a>
            )}
          </div>
          <Problem error={exporting.error} />
        </div>
      )}
    </div>
  );
}

function NoTasks({ isFiltered }: { isFiltered: boolean }): ReactNode {
  return isFiltered ? (
    <Empty icon={SearchX} title="No task fits">
      <p>An id or a caller must be given in full.</p>
      <a className="button" href="#/tasks">
        Clear the filters
      </a>
    </Empty>
  ) : (
    <Empty icon={ListChecks} title="No tasks yet">
      <p>Send an agent a message, and its task appears here.</p>
    </Empty>
  );
}

/** The rows freeze while the pointer moves over them, so that one can be clicked on a busy server. */
function TaskTable({ tasks }: { tasks: TaskSummary[] }): ReactNode {
  const [frozen, setFrozen] = useState<TaskSummary[]>();
  const timer = useRef<number>(undefined);
  const freeze = (): void => {
    setFrozen(frozen ?? tasks);
    clearTimeout(timer.current);
    timer.current = window.setTimeout(() => setFrozen(undefined), FREEZE_MS);
  };
  const now = serverNow();
  return (
    <table className="task-table" aria-label="Tasks" onPointerMove={freeze}>
      <thead>
        <tr>
          <th className="who">Task</th>
          <th className="state">State</th>
          <th className="widest">Status</th>
          <th className="caller wide">Caller</th>
          <th className="started">Started</th>
          <th className="took figure wide">Took</th>
          <th className="cost figure wide">Cost</th>
        </tr>
      </thead>
      <tbody>
        {(frozen ?? tasks).map((task) => (
          <tr key={task.id}>
            <td>
              <TaskLink id={task.id} agent={task.agent} />
            </td>
            <td>
              <TaskState of={task} />
            </td>
            <td className="widest muted">{task.held ?? task.statusText}</td>
            <td className="wide">{nameOf(task.caller)}</td>
            <td className="muted">
              <When at={task.createdAt} />
            </td>
            <td className={task.endedAt ? "figure wide" : "figure wide muted"}>
              {duration(lengthOf(task.createdAt, task.endedAt, now))}
            </td>
            <td className="figure wide">{costOf(task.cost)}</td>
          </tr>
        ))}
      </tbody>
    </table>
  );
}
