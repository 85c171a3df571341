/** The details of one row of the waterfall. */

import { X, ZoomIn } from "lucide-react";
import type { ReactNode } from "react";
import type { StepView } from "../../../src/operator/step-views.ts";
import type { Cost } from "../../../src/protocol/delegation.ts";
import { isTerminal, stateName } from "../../../src/protocol/states.ts";
import { Button, Facts, IconButton, PagedList, Scroller } from "../../components/basics.tsx";
import { size } from "../../components/format.ts";
import { Id } from "../../content/task.tsx";
import { costOf, duration, exactTime, lengthOf } from "../format.ts";
import { serverNow } from "../operator.ts";
import { Outcome, TaskLink } from "../pieces.tsx";
import { IfMayAct } from "../role.tsx";
import { traceText } from "../task/error-trace.tsx";
import { useTitle } from "./row-label.tsx";
import { RowValueBlock } from "./row-value.tsx";
import { outcomeOf, type Row } from "./rows.ts";
import { RunAgain } from "./run-again.tsx";
import { StepContent, useStep } from "./step-content.tsx";
import { uncoverSelectedRow } from "./uncover.ts";

interface Phase {
  start: string;
  end?: string;
  outcome: string;
  error?: string;
  isMoment?: boolean;
}

export function Inspector({ row, onZoom, onClose }: { row: Row; onZoom(): void; onClose(): void }): ReactNode {
  const { kind, icon: Icon, name } = useTitle(row);
  const outcome = outcomeOf(row);
  const loaded = useStep(row);
  const phases = phasesOf(row, loaded.step);
  const isStep = row.kind === "activity" && row.activity.kind === "step";
  const hasEnded = (row.kind === "task" ? row.node : row.activity).end !== undefined;
  return (
    <section ref={uncoverSelectedRow} className={isStep ? "inspector of-step" : "inspector"} aria-label="Selected row">
      <header>
        <Icon aria-hidden />
        <h3>
          <span className="muted">{kind}</span> {name}
        </h3>
        {outcome && <Outcome of={outcome} />}
        <span className="grow" />
        <Button icon={ZoomIn} look="quiet" onClick={onZoom}>
          Zoom
        </Button>
        <IconButton icon={X} label="Close the details" onClick={onClose} />
      </header>
      <Scroller label="Details">
        <div className="stack about">
          <Facts
            of={[
              ["Began", exactTime(row.start)],
              [hasEnded ? "Took" : "So far", row.end > row.start ? duration(row.end - row.start) : undefined],
              ...factsOf(row),
              ...modelFactsOf(loaded.step),
            ]}
          />
          {row.kind === "activity" && row.activity.kind === "step" && (
            <IfMayAct>
              <RunAgain taskId={row.taskId} step={row.activity.key} />
            </IfMayAct>
          )}
        </div>
        {isStep && <StepContent of={loaded} />}
        {row.kind === "activity" && "ref" in row.activity && row.activity.ref && (
          <RowValueBlock taskId={row.taskId} of={row.activity.ref} />
        )}
        {phases.length > 0 && (
          <div className="phases">
            <PagedList of={phases} pageSize={50}>
              {({ start, end, outcome, error, isMoment }, index) => (
                <div>
                  <span className="muted">{index + 1}</span>
                  <span>
                    <Outcome of={outcome} />
                  </span>
                  <span className="muted">{exactTime(start)}</span>
                  <span className="figure">{!isMoment && duration(lengthOf(start, end, serverNow()))}</span>
                  {error && <pre>{error}</pre>}
                </div>
              )}
            </PagedList>
          </div>
        )}
      </Scroller>
    </section>
  );
}

/** A task's states, or an operation's attempts if there were several or one failed. */
function phasesOf(row: Row, step: StepView | undefined): Phase[] {
  if (row.kind === "activity") {
    const attempts = "attempts" in row.activity ? row.activity.attempts : [];
    if (attempts.length <= 1 && !attempts[0]?.error) return [];
    return attempts.map((attempt) => {
      const error = step?.attempts.find(({ start, end }) => start === attempt.start && end === attempt.end)?.error;
      return error ? { ...attempt, error: traceText(error) } : attempt;
    });
  }
  return (row.detail?.timeline ?? [])
    .filter((span) => span.kind === "state")
    .map(({ state, start, end }) => ({ start, end, outcome: stateName(state), isMoment: isTerminal(state) }));
}

/** The price is of all the attempts, because a failed one may cost something too. */
function modelFactsOf(step: StepView | undefined): [string, ReactNode][] {
  const calls = step?.attempts.flatMap(({ model }) => model ?? []) ?? [];
  const last = calls.at(-1);
  if (!last) return [];
  const { input, cachedInput, output } = last.tokens ?? {};
  const counts = Object.entries({ in: input, cached: cachedInput || undefined, out: output });
  const tokens = counts.flatMap(([name, count]) =>
    count === undefined ? [] : `${count.toLocaleString("en")} ${name}`,
  );
  const total: Cost = {};
  for (const [unit, value] of calls.flatMap(({ cost = {} }) => Object.entries(cost)))
    total[unit] = (total[unit] ?? 0) + value;
  return [
    ["Model", `${last.model} (${last.provider})`],
    ["Tokens", tokens.join(" · ") || undefined],
    ["Cost", costOf(total) || undefined],
    ["Stopped for", last.finishReason],
  ];
}

function factsOf(row: Row): [string, ReactNode][] {
  if (row.kind === "task") {
    const { task, delegation, cost, ownCost } = row.node;
    const id = task?.id ?? delegation?.childId;
    const isHere = task !== undefined || delegation?.local;
    return [
      ["Task", id && (isHere ? <TaskLink id={id} /> : <Id of={id} name="task's id" />)],
      ["Delegated as", delegation?.name],
      ["Status", task?.held ?? task?.statusText],
      ["Cost", costOf(cost) || undefined],
      ["Its own", (costOf(ownCost) !== costOf(cost) && costOf(ownCost)) || undefined],
    ];
  }
  const { activity } = row;
  if (activity.kind === "question") {
    return [
      ["Question", activity.text],
      ["Answered by", activity.by],
    ];
  }
  if (activity.kind === "wait")
    return [["For", activity.for === "event" ? "The event" : "The step's concurrency or rate"]];
  if (activity.kind !== "artifact") return [];
  return [
    ["Size", activity.bytes === undefined ? undefined : size(activity.bytes)],
    ["SHA-256", activity.sha256 && <Id of={activity.sha256} name="hash" />],
  ];
}
