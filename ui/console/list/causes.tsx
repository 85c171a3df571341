/** The failed tasks that match the filters, grouped by cause. */
import { CircleCheck } from "lucide-react";
import type { ReactNode } from "react";
import type { Failures } from "../../../src/operator/list-views.ts";
import { Empty } from "../../components/basics.tsx";
import { filtersOf } from "../filters.tsx";
import { get, useAgentNames } from "../operator.ts";
import { Progress, When } from "../pieces.tsx";
import { usePolled } from "../polling.ts";
import { type Query, withQuery } from "../route.ts";
import { BulkButton } from "./bulk.tsx";

export function Causes({ query, every }: { query: Query; every: number | undefined }): ReactNode {
  const nameOf = useAgentNames();
  const polled = usePolled(
    withQuery("failures", query),
    (signal) => get<Failures>(withQuery("failures", filtersOf(query)), signal),
    every,
  );
  if (!polled.value || polled.isStale) return <Progress of={{ ...polled, value: undefined }} />;
  const { causes, total } = polled.value;
  if (total === 0) return <Empty icon={CircleCheck} title="No failed task fits" />;
  return (
    <>
      <table className="cause-table" aria-label="Failures by cause">
        <thead>
          <tr>
            <th>Latest cause</th>
            <th className="figure">Failed</th>
            <th className="figure">Not resumed</th>
            <th className="time wide">First</th>
            <th className="time wide">Last</th>
            <th className="figure">
              <span className="unseen">Action</span>
            </th>
          </tr>
        </thead>
        <tbody>
          {causes.map(({ cause, agent, text, count, notResumed, firstAt, lastAt }) => (
            <tr key={cause}>
              <td>
                <strong>{nameOf(agent)}</strong>{" "}
                <a href={withQuery("#/tasks", { ...query, view: undefined, cause })}>{text}</a>
              </td>
              <td className="figure">{count.toLocaleString()}</td>
              <td className="figure">{notResumed.toLocaleString()}</td>
              <td className="muted wide">
                <When at={firstAt} />
              </td>
              <td className="muted wide">
                <When at={lastAt} />
              </td>
              <td className="figure">
                {notResumed > 0 && <BulkButton action="resume" filter={{ ...filtersOf(query), cause }} />}
              </td>
            </tr>
          ))}
        </tbody>
      </table>
      {total > causes.length && (
        <small>
          {causes.length} of {total.toLocaleString()} causes. Filter to see the others.
        </small>
      )}
    </>
  );
}
