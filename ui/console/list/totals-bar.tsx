import type { ReactNode } from "react";
import type { Totals } from "../../../src/operator/list-views.ts";
import { stateName, TASK_STATES } from "../../../src/protocol/states.ts";
import { count } from "../../components/format.ts";
import { type Query, withQuery } from "../route.ts";

/** How many tasks match, in all and by state, and the switch between the list and the causes. */
export function TotalsBar({ query, totals }: { query: Query; totals: Totals | undefined }): ReactNode {
  const to = (change: Query): string => withQuery("#/tasks", { ...query, cursor: undefined, ...change });
  const isByCause = query.view === "causes";
  return (
    <div className="row list-totals">
      {totals && <strong>{count(totals.total, "task")}</strong>}
      {TASK_STATES.filter((state) => totals?.states[state]).map((state) => (
        <a key={state} href={to({ state, view: undefined })}>
          {totals?.states[state]?.toLocaleString()} {stateName(state)}
        </a>
      ))}
      {query.cause && <a href={to({ cause: undefined })}>Show all causes</a>}
      {query.parent && <a href={to({ parent: undefined })}>Show more than these children</a>}
      <span className="grow" />
      {(isByCause || totals?.states.TASK_STATE_FAILED) && (
        <a className="button" href={to({ view: isByCause ? undefined : "causes" })}>
          {isByCause ? "List the tasks" : "Failures by cause"}
        </a>
      )}
    </div>
  );
}
