/** The input and the result of the selected step. */
import { type ReactNode, useState } from "react";
import type { Excerpt, StepPage, StepView } from "../../../src/operator/step-views.ts";
import { Button, CopyButton, Scroller } from "../../components/basics.tsx";
import { pretty } from "../../components/format.ts";
import { get, taskPath } from "../operator.ts";
import { Progress } from "../pieces.tsx";
import { type Polled, usePolled } from "../polling.ts";
import type { Row } from "./rows.ts";

export interface LoadedStep {
  polled: Polled<StepPage>;
  step: StepView | undefined;
  /** Where each part of a large result began, up to the one that is shown. */
  offsets: number[];
  setOffsets(offsets: number[]): void;
}

/** Loads the step again only when it has changed, because each request reads the task's journal. */
export function useStep(row: Row): LoadedStep {
  const [offsets, setOffsets] = useState([0]);
  const span =
    row.kind === "activity" && row.activity.kind === "step" ? { ...row.activity, id: row.taskId } : undefined;
  const query = new URLSearchParams({ key: span?.key ?? "", offset: String(offsets.at(-1)) });
  const polled = usePolled(
    span && `${query} ${span.outcome} ${span.attempts.length} ${span.attempts.at(-1)?.outcome}`,
    (signal) => get<StepPage>(`${taskPath(span?.id ?? "", "steps")}?${query}`, signal),
    Infinity,
  );
  return { polled, step: polled.value?.steps.at(-1), offsets, setOffsets };
}

export function StepContent({ of: loaded }: { of: LoadedStep }): ReactNode {
  const { polled, step } = loaded;
  if (!step) return <Progress of={polled} />;
  if (polled.value?.contentHidden) return <small>This server hides inputs and results.</small>;
  const { input, inputExcerpt, result, resultExcerpt, error, toolCalls = [] } = step;
  const model = step.attempts.at(-1)?.model;
  const earlier = model?.earlierMessages ? `, after ${model.earlierMessages} earlier` : "";
  return (
    <div className="stack step-content">
      <Progress of={polled} />
      <Block
        title={`Messages${earlier}`}
        text={model?.messages?.map((one) => `${one.role}: ${one.content}`).join("\n\n")}
      />
      <Block title="Answer" text={model?.text} />
      <Block title="Tool calls" text={toolCalls.map((call) => `${call.name} ${call.input}`).join("\n")} />
      <Block title="Input" text={input === undefined ? inputExcerpt : pretty(input)} />
      <Block title="Result" text={result === undefined ? resultExcerpt?.text : pretty(result)} />
      {resultExcerpt && <Pager {...loaded} of={resultExcerpt} />}
      {step.outcome === "done" && result === undefined && !resultExcerpt && <small>It returned nothing.</small>}
      <Block title="The error's fields" text={error?.fields && pretty(error.fields)} />
    </div>
  );
}

export function Block({ title, text }: { title: string; text: string | undefined }): ReactNode {
  if (!text) return null;
  return (
    <div className="content-block">
      <header>
        <h4>{title}</h4>
        <CopyButton label={`Copy: ${title}`} text={() => text} />
      </header>
      <Scroller label={title}>
        <pre>{text}</pre>
      </Scroller>
    </div>
  );
}

function Pager({ of: { text, length, next }, polled, offsets, setOffsets }: LoadedStep & { of: Excerpt }): ReactNode {
  const end = next ?? length;
  const [from, to, all] = [end - text.length + 1, end, length].map((number) => number.toLocaleString("en"));
  return (
    <div className="row">
      <Button disabled={offsets.length === 1} onClick={() => polled.isStale || setOffsets(offsets.slice(0, -1))}>
        Previous part
      </Button>
      <Button disabled={next === undefined} onClick={() => polled.isStale || setOffsets([...offsets, end])}>
        Next part
      </Button>
      <small>
        Characters {from} to {to} of {all}
      </small>
    </div>
  );
}
