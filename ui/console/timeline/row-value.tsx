/** The value of the selected use of memory, event or correction. */
import type { ReactNode } from "react";
import type { RowValue } from "../../../src/operator/step-views.ts";
import { pretty } from "../../components/format.ts";
import { get, taskPath } from "../operator.ts";
import { Progress } from "../pieces.tsx";
import { usePolled } from "../polling.ts";
import { Block } from "./step-content.tsx";

export function RowValueBlock({ taskId, of: ref }: { taskId: string; of: string }): ReactNode {
  const polled = usePolled(
    ref,
    (signal) => get<RowValue>(`${taskPath(taskId, "value")}?${new URLSearchParams({ ref })}`, signal),
    Infinity,
  );
  if (!polled.value) return <Progress of={polled} />;
  const { value, excerpt, changed, contentHidden } = polled.value;
  if (contentHidden) return <small>This server hides values.</small>;
  if (changed) return <small>What it read has changed since, and a completed task keeps no copy of it.</small>;
  if (value === undefined && excerpt === undefined) return <small>There was no value.</small>;
  return <Block title="Value" text={excerpt ?? pretty(value)} />;
}
