import type { ReactNode } from "react";
import type { TaskSummary } from "../../../src/operator/views.ts";
import type { Task } from "../../../src/protocol/types.ts";
import { Artifacts, Messages } from "../../content/task.tsx";
import { get, taskPath } from "../operator.ts";
import { Progress } from "../pieces.tsx";
import { usePolled } from "../polling.ts";

/** The content may be huge, so it is polled less often, and only while the task is working. */
const INTERVAL_MS = 2000;

export function ContentPane({ task }: { task: TaskSummary }): ReactNode {
  const polled = usePolled(
    `${task.state} ${task.statusText}`,
    (signal) => get<Task>(taskPath(task.id, "content"), signal),
    task.state === "TASK_STATE_WORKING" ? INTERVAL_MS : Infinity,
  );
  if (!polled.value) return <Progress of={polled} />;
  const { history = [], artifacts = [], status } = polled.value;
  const isListed = history.some(({ messageId }) => messageId === status.message?.messageId);
  return (
    <div className="stack">
      <Progress of={polled} />
      <div className="task-content">
        <section className="stack" aria-label="Messages">
          <h3>Messages</h3>
          <Messages of={status.message && !isListed ? [...history, status.message] : history} user="The caller" />
        </section>
        <section className="stack" aria-label="Artifacts">
          <h3>Artifacts</h3>
          {artifacts.length === 0 && <small>The task has none.</small>}
          <Artifacts of={artifacts} />
        </section>
      </div>
    </div>
  );
}
