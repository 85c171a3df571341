import type { ReactNode } from "react";
import type { VersionView } from "../../../src/operator/views.ts";
import { useAgentNames } from "../operator.ts";
import { ChartTable } from "./chart-table.tsx";

/** An older version can be taken away when it has none. */
export function OpenTasks({ versions }: { versions: VersionView[] }): ReactNode {
  const nameOf = useAgentNames();
  return (
    <ChartTable
      label="Open tasks by version"
      of="Agent"
      columns={
        <>
          <th>Version</th>
          <th className="figure">Open tasks</th>
        </>
      }
    >
      {versions.map(({ agent, version, openTasks, served }) => (
        <tr key={`${agent} ${version}`}>
          <th scope="row">{nameOf(agent)}</th>
          <td>
            {version || "unknown"} {!served && <small>not served</small>}
          </td>
          <td className={openTasks > 0 ? "figure" : "figure muted"}>{openTasks.toLocaleString("en")}</td>
        </tr>
      ))}
    </ChartTable>
  );
}
