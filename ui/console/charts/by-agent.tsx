/** Charts that compare agents. Each is a table too, with every figure beside its bar. */
import type { ReactNode } from "react";
import type { AgentStatistics } from "../../../src/operator/statistics-views.ts";
import { amount, duration } from "../format.ts";
import { useAgentNames } from "../operator.ts";
import { Meter } from "../pieces.tsx";
import { withQuery } from "../route.ts";
import { ChartTable } from "./chart-table.tsx";
import { OUTCOMES, OutcomeMeter, percent, ranked, sum, totalOf } from "./outcomes.tsx";

const STATES = [
  { state: "TASK_STATE_SUBMITTED", label: "Submitted", paint: "queued" },
  { state: "TASK_STATE_WORKING", label: "Working", paint: "working" },
  { state: "TASK_STATE_INPUT_REQUIRED", label: "Input required", paint: "waiting" },
  { state: "TASK_STATE_AUTH_REQUIRED", label: "Auth required", paint: "waiting" },
] as const;

const keyOf = ({ agent, remote }: AgentStatistics): string => `${remote} ${agent}`;

function Agent({ of: { agent, remote } }: { of: AgentStatistics }): ReactNode {
  const nameOf = useAgentNames();
  return (
    <th scope="row" title={remote ? agent : nameOf(agent)}>
      {remote ? agent : <a href={withQuery("#/tasks", { agent })}>{nameOf(agent)}</a>}
      {remote && <small> remote</small>}
    </th>
  );
}

/** Costs in one unit, the highest first. */
export function Costs({ agents, unit }: { agents: AgentStatistics[]; unit: string }): ReactNode {
  const spent = ({ cost }: AgentStatistics): number => cost[unit] ?? 0;
  const payers = ranked(agents, spent);
  const [max = 0] = payers.map(spent);
  const total = sum(payers.map(spent));
  return (
    <ChartTable
      label={`Cost in ${unit}`}
      of="Agent"
      columns={
        <>
          <td className="share" />
          <th className="figure">Cost</th>
          <th className="figure roomy-only">Share</th>
          <th className="figure roomy-only">Per task</th>
        </>
      }
    >
      {payers.map((agent) => (
        <tr key={keyOf(agent)}>
          <Agent of={agent} />
          <td className="share">
            <Meter share={spent(agent) / max} paint="working" />
          </td>
          <td className="figure">{amount(spent(agent), unit)}</td>
          <td className="figure muted roomy-only">{percent(spent(agent), total)}</td>
          <td className="figure muted roomy-only">
            {totalOf(agent.ended) > 0 ? amount(spent(agent) / totalOf(agent.ended), unit) : "–"}
          </td>
        </tr>
      ))}
    </ChartTable>
  );
}

export function Outcomes({ agents }: { agents: AgentStatistics[] }): ReactNode {
  const busiest = ranked(agents, ({ ended }) => totalOf(ended));
  const max = totalOf(busiest[0]?.ended ?? {});
  return (
    <ChartTable
      label="Outcomes"
      of="Agent"
      columns={
        <>
          <td className="share roomy-only" />
          {OUTCOMES.map(({ label }) => (
            <th key={label} className="figure">
              {label}
            </th>
          ))}
        </>
      }
    >
      {busiest.map((agent) => (
        <tr key={keyOf(agent)}>
          <Agent of={agent} />
          <td className="share roomy-only">
            <OutcomeMeter ended={agent.ended} whole={max} />
          </td>
          {OUTCOMES.map(({ state }) => (
            <td key={state} className={agent.ended[state] ? "figure" : "figure muted"}>
              {agent.ended[state]?.toLocaleString("en") ?? "–"}
            </td>
          ))}
        </tr>
      ))}
    </ChartTable>
  );
}

/** Each state has a scale of its own, as hours of waiting would hide seconds of work. */
export function StateTimes({ agents }: { agents: AgentStatistics[] }): ReactNode {
  const active = ranked(agents, ({ ended }) => totalOf(ended));
  const columns = STATES.map((column) => {
    const means = active.map(({ stateMs, ended }) => (stateMs[column.state] ?? 0) / totalOf(ended));
    return { ...column, means, max: Math.max(...means) };
  }).filter(({ state, max }) => max > 0 || state === "TASK_STATE_WORKING");
  return (
    <ChartTable
      label="Time in each state"
      of="Agent"
      columns={columns.map(({ label }) => (
        <th key={label} style={{ width: `${84 / columns.length}%` }}>
          {label}
        </th>
      ))}
    >
      {active.map((agent, row) => (
        <tr key={keyOf(agent)}>
          <Agent of={agent} />
          {columns.map(({ state, paint, means, max }) => {
            const mean = means[row] ?? 0;
            return (
              <td key={state} className="timed">
                <span className={mean > 0 ? undefined : "muted"}>{mean > 0 ? duration(mean) : "–"}</span>
                <Meter share={mean / max} paint={paint} />
              </td>
            );
          })}
        </tr>
      ))}
    </ChartTable>
  );
}
