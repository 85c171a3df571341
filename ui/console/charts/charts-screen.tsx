import { ChartColumn } from "lucide-react";
import type { ReactNode } from "react";
import { RANGES, type Statistics } from "../../../src/operator/statistics-views.ts";
import type { VersionView } from "../../../src/operator/views.ts";
import { Empty, Scroller } from "../../components/basics.tsx";
import { amount, duration } from "../format.ts";
import { get } from "../operator.ts";
import { Progress } from "../pieces.tsx";
import { usePolled } from "../polling.ts";
import { withQuery } from "../route.ts";
import { Costs, Outcomes, StateTimes } from "./by-agent.tsx";
import { ArtifactVolume, Asking, SkillOutcomes } from "./by-skill.tsx";
import { OpenTasks } from "./open-tasks.tsx";
import { percent, sum, totalOf } from "./outcomes.tsx";
import { Throughput } from "./throughput.tsx";

const PERIODS: Record<Statistics["range"], string> = {
  "1h": "hour",
  "24h": "24 hours",
  "7d": "7 days",
  "30d": "30 days",
};

export function ChartsScreen({ range: asked }: { range: string | undefined }): ReactNode {
  const range = RANGES.find((one) => one === asked) ?? "1h";
  const polled = usePolled(range, (signal) => get<Statistics>(withQuery("statistics", { range }), signal));
  const versions = usePolled("versions", (signal) => get<{ versions: VersionView[] }>("versions", signal)).value
    ?.versions;
  return (
    <div className="stack">
      <div className="row charts-head">
        <h2>Tasks that ended in the last {PERIODS[range]}</h2>
        <nav className="segments" aria-label="Period">
          {RANGES.map((one) => (
            <a key={one} href={withQuery("#/charts", { range: one })} aria-current={one === range}>
              {one.replace(/\D/, " $&")}
            </a>
          ))}
        </nav>
      </div>
      <Progress of={polled} />
      {polled.value && (
        <div className="stack" aria-busy={polled.isStale}>
          <Charts statistics={polled.value} />
        </div>
      )}
      {versions && (
        <Panel title="Open tasks by version" hint="Now. An older version can go when it has none">
          <OpenTasks versions={versions} />
        </Panel>
      )}
    </div>
  );
}

function Charts({ statistics }: { statistics: Statistics }): ReactNode {
  const { agents, skills, stepMs } = statistics;
  const ended = sum(agents.map((agent) => totalOf(agent.ended)));
  const units = [...new Set(agents.flatMap(({ cost }) => Object.keys(cost).filter((unit) => cost[unit])))].sort();
  if (ended === 0) {
    return (
      <Empty icon={ChartColumn} title="No task ended in this period">
        <p>A task counts here once it has ended.</p>
      </Empty>
    );
  }
  const share = (state: "TASK_STATE_COMPLETED" | "TASK_STATE_FAILED"): string =>
    percent(sum(agents.map((agent) => agent.ended[state])), ended);
  const totals = [
    ["Ended", ended.toLocaleString("en")],
    ["Completed", share("TASK_STATE_COMPLETED")],
    ["Failed", share("TASK_STATE_FAILED")],
    ...units.map((unit) => [`Cost in ${unit}`, amount(sum(agents.map(({ cost }) => cost[unit])), unit).split(" ")[0]]),
  ];
  return (
    <>
      <dl className="totals">
        {totals.map(([name, value]) => (
          <div key={name}>
            <dt>{name}</dt>
            <dd>{value}</dd>
          </div>
        ))}
      </dl>
      <div className="charts">
        {units.map((unit) => (
          <Panel key={unit} title={`Cost by agent, in ${unit}`} hint="Its own, without what it delegated">
            <Costs agents={agents} unit={unit} />
          </Panel>
        ))}
        {units.length === 0 && (
          <Panel title="Cost by agent" hint="">
            <p className="muted">
              None of these tasks reported a cost. An agent does so with <code>task.cost()</code>.
            </p>
          </Panel>
        )}
      </div>
      <Panel title="Throughput" hint={`Each bar is ${duration(stepMs)}`}>
        <Throughput statistics={statistics} />
      </Panel>
      <div className="charts">
        <Panel title="Outcomes" hint="Tasks, by agent">
          <Outcomes agents={agents} />
        </Panel>
        <Panel title="Time in each state" hint="The mean of a task; each column has its own scale">
          <StateTimes agents={agents} />
        </Panel>
      </div>
      <Panel title="Success by skill" hint="Shares of each skill's tasks">
        <SkillOutcomes skills={skills} />
      </Panel>
      <div className="charts">
        <Panel title="Questions and approvals" hint="The mean of a task">
          <Asking skills={skills} />
        </Panel>
        <Panel title="Artifact volume" hint="Stored files included">
          <ArtifactVolume skills={skills} />
        </Panel>
      </div>
    </>
  );
}

function Panel({ title, hint, children }: { title: string; hint: string; children: ReactNode }): ReactNode {
  return (
    <div className="panel chart-panel">
      <div className="heading">
        <h3>{title}</h3>
        <small>{hint}</small>
      </div>
      <Scroller label={title}>{children}</Scroller>
    </div>
  );
}
