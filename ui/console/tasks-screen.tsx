import { Download, ListChecks, SearchX } from "lucide-react";
import { type ReactNode, useState } from "react";
import type { Totals } from "../../src/operator/list-views.ts";
import type { TaskPage } from "../../src/operator/views.ts";
import { useAction } from "../components/action.ts";
import { Button, Empty, Problem } from "../components/basics.tsx";
import { count, download } from "../components/format.ts";
import { Filters, filtersOf } from "./filters.tsx";
import { BulkButton } from "./list/bulk.tsx";
import { Causes } from "./list/causes.tsx";
import { RunningJobs } from "./list/jobs.tsx";
import { TaskTable } from "./list/task-table.tsx";
import { TotalsBar } from "./list/totals-bar.tsx";
import { get, request } from "./operator.ts";
import { Progress } from "./pieces.tsx";
import { usePolled } from "./polling.ts";
import { type Query, withQuery } from "./route.ts";

/** A search for an id may read the whole store. */
const SEARCH_INTERVAL_MS = 15_000;

export function TasksScreen({ query }: { query: Query }): ReactNode {
  const scope = withQuery("totals", { ...query, cursor: undefined, view: undefined });
  const every = query.id ? SEARCH_INTERVAL_MS : undefined;
  const counted = usePolled(scope, (signal) => get<Totals>(withQuery("totals", filtersOf(query)), signal), every);
  const totals = counted.isStale ? undefined : counted.value;
  return (
    <div className="stack">
      <h2 className="unseen">Tasks</h2>
      <Filters query={query} />
      <RunningJobs />
      <TotalsBar query={query} totals={totals} />
      {query.view === "causes" ? (
        <Causes query={query} every={every} />
      ) : (
        <TaskList query={query} scope={scope} total={totals?.total} every={every} />
      )}
    </div>
  );
}

interface TaskListProps {
  query: Query;
  /** Changes with the filters, and so ends a selection. */
  scope: string;
  total: number | undefined;
  every: number | undefined;
}

function TaskList({ query, scope, total, every }: TaskListProps): ReactNode {
  const { cursor } = query;
  const address = withQuery("#/tasks", query);
  const isFiltered = Object.values(filtersOf(query)).some(Boolean);
  // With a filter, chains are not folded, because a child may match where its parent does not.
  const top = isFiltered ? undefined : "true";
  const polled = usePolled(
    address,
    async (signal) => ({
      address,
      ...(await get<TaskPage>(withQuery("tasks", { ...filtersOf(query), top, cursor }), signal)),
    }),
    every,
  );
  const [selection, setSelection] = useState<{ scope: string; ids: string[] | "all" }>({ scope, ids: [] });
  if (selection.scope !== scope) setSelection({ scope, ids: [] });
  const { ids } = selection;
  const select = (chosen: string[] | "all"): void => setSelection({ scope, ids: chosen });
  const exporting = useAction();
  const exportAudit = async (): Promise<void> =>
    download("audit.jsonl", await (await request(withQuery("audit", filtersOf(query)))).blob());
  const page = polled.isStale && polled.error ? undefined : polled.value;
  if (!page) return <Progress of={polled} />;

  const onSelect = (changed: string[], selected: boolean): void => {
    const others = (ids === "all" ? page.tasks.map(({ id }) => id) : ids).filter((id) => !changed.includes(id));
    select(selected ? [...others, ...changed] : others);
  };
  const bulk = { filter: ids === "all" ? filtersOf(query) : { ids }, onStart: () => select([]) };
  return (
    <div className="stack" aria-busy={polled.isStale}>
      <Progress of={polled} />
      {page.tasks.length > 0 ? (
        <TaskTable
          key={page.address}
          tasks={page.tasks}
          isSelected={(id) => ids === "all" || ids.includes(id)}
          onSelect={onSelect}
        />
      ) : (
        <NoTasks isFiltered={isFiltered} />
      )}
      {ids.length > 0 && (
        <section className="row bulk-bar floating" aria-label="Selection">
          <strong>{ids === "all" ? "All that match are selected" : `${ids.length} selected`}</strong>
          {ids !== "all" && total !== undefined && total > ids.length && (
            <Button look="quiet" onClick={() => select("all")}>
              Select all {total.toLocaleString()} that match
            </Button>
          )}
          <Button look="quiet" onClick={() => select([])}>
            Clear
          </Button>
          <span className="grow" />
          <BulkButton action="resume" {...bulk} />
          <BulkButton action="release" {...bulk} />
          <BulkButton action="retry-webhook" label="Retry webhooks" {...bulk} />
          <BulkButton action="fail" {...bulk} />
          <BulkButton action="cancel" {...bulk} />
        </section>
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
  );
}

function NoTasks({ isFiltered }: { isFiltered: boolean }): ReactNode {
  return isFiltered ? (
    <Empty icon={SearchX} title="No task fits">
      <p>Give a caller in full. Give an id in full, or a task's last 8 characters.</p>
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
