/** Charts that compare skills. Each is a table too, with every figure beside its bar. */
import type { ReactNode } from "react";
import type { SkillStatistics } from "../../../src/operator/statistics-views.ts";
import { size } from "../../components/format.ts";
import { skillOf } from "../format.ts";
import { useAgentNames } from "../operator.ts";
import { Meter } from "../pieces.tsx";
import { ChartTable } from "./chart-table.tsx";
import { OUTCOMES, OutcomeMeter, percent, ranked, totalOf } from "./outcomes.tsx";

const keyOf = ({ agent, skill }: SkillStatistics): string => `${agent} ${skill}`;
const tasksOf = ({ ended }: SkillStatistics): number => totalOf(ended);
const MEAN = new Intl.NumberFormat("en", {
  maximumSignificantDigits: 2,
  maximumFractionDigits: 1,
  roundingPriority: "morePrecision",
});

function Skill({ of: { agent, skill } }: { of: SkillStatistics }): ReactNode {
  const name = useAgentNames()(agent);
  return (
    <th scope="row" className="skill" title={`${name}: ${skillOf(skill)}`}>
      <div>{skillOf(skill)}</div>
      <small>{name}</small>
    </th>
  );
}

function Figure({ of, children }: { of: number | undefined; children: ReactNode }): ReactNode {
  return <td className={of ? "figure" : "figure muted"}>{of ? children : "–"}</td>;
}

/** Each bar is all of that skill's tasks, so that a rare skill's failures are as plain as a busy one's. */
export function SkillOutcomes({ skills }: { skills: SkillStatistics[] }): ReactNode {
  return (
    <ChartTable
      label="Success by skill"
      of="Skill"
      columns={
        <>
          <td className="share roomy-only" />
          <th className="figure">Tasks</th>
          {OUTCOMES.map(({ label }) => (
            <th key={label} className="figure">
              {label}
            </th>
          ))}
        </>
      }
    >
      {ranked(skills, tasksOf).map((row) => (
        <tr key={keyOf(row)}>
          <Skill of={row} />
          <td className="share roomy-only">
            <OutcomeMeter ended={row.ended} whole={tasksOf(row)} />
          </td>
          <td className="figure">{tasksOf(row).toLocaleString("en")}</td>
          {OUTCOMES.map(({ state }) => (
            <Figure key={state} of={row.ended[state]}>
              {percent(row.ended[state] ?? 0, tasksOf(row))}
            </Figure>
          ))}
        </tr>
      ))}
    </ChartTable>
  );
}

export function Asking({ skills }: { skills: SkillStatistics[] }): ReactNode {
  const meanOf = (row: SkillStatistics): number => (row.questions + row.approvals) / tasksOf(row);
  const askers = ranked(skills, meanOf);
  const [max = 0] = askers.map(meanOf);
  if (askers.length === 0) return <p className="muted">None of these tasks asked anything.</p>;
  return (
    <ChartTable
      label="Questions and approvals"
      of="Skill"
      columns={
        <>
          <td className="share roomy-only" />
          <th className="figure">Questions</th>
          <th className="figure">Approvals</th>
          <th className="figure" title="Of the approvals that got a yes or a no">
            Approved
          </th>
        </>
      }
    >
      {askers.map((row) => (
        <tr key={keyOf(row)}>
          <Skill of={row} />
          <td className="share roomy-only">
            <Meter share={meanOf(row) / max} paint="waiting" />
          </td>
          <Figure of={row.questions}>{MEAN.format(row.questions / tasksOf(row))}</Figure>
          <Figure of={row.approvals}>{MEAN.format(row.approvals / tasksOf(row))}</Figure>
          <Figure of={row.approved + row.declined}>{percent(row.approved, row.approved + row.declined)}</Figure>
        </tr>
      ))}
    </ChartTable>
  );
}

export function ArtifactVolume({ skills }: { skills: SkillStatistics[] }): ReactNode {
  const makers = ranked(skills, ({ artifactBytes }) => artifactBytes);
  const max = makers[0]?.artifactBytes;
  if (max === undefined) return <p className="muted">None of these tasks delivered an artifact.</p>;
  return (
    <ChartTable
      label="Artifact volume"
      of="Skill"
      columns={
        <>
          <td className="share roomy-only" />
          <th className="figure">In all</th>
          <th className="figure">Per task</th>
        </>
      }
    >
      {makers.map((row) => (
        <tr key={keyOf(row)}>
          <Skill of={row} />
          <td className="share roomy-only">
            <Meter share={row.artifactBytes / max} paint="working" />
          </td>
          <td className="figure">{size(row.artifactBytes)}</td>
          <td className="figure muted">{size(Math.round(row.artifactBytes / tasksOf(row)))}</td>
        </tr>
      ))}
    </ChartTable>
  );
}
