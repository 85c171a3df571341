import type { ReactNode } from "react";
import type { AuditEntryView } from "../../../src/operator/audit-views.ts";
import type { TaskSummary } from "../../../src/operator/views.ts";
import type { Task } from "../../../src/protocol/types.ts";
import { Notice } from "../../components/basics.tsx";
import { Artifacts, Messages } from "../../content/task.tsx";
import { answererOf } from "../format.ts";
import { ApiError, get, taskPath } from "../operator.ts";
import { Progress } from "../pieces.tsx";
import { usePolled } from "../polling.ts";

/** The content may be huge, so it is polled less often, and only while the task is working. */
const INTERVAL_MS = 2000;

/** The audit says who sent each message. It is read second, so that it covers them all. */
async function load(id: string, signal: AbortSignal): Promise<{ content: Task; speakers: Map<string, string> }> {
  const content = await get<Task>(taskPath(id, "content"), signal);
  const { entries } = await get<{ entries: AuditEntryView[] }>(taskPath(id, "audit"), signal);
  const speakers = new Map<string, string>();
  for (const entry of entries) {
    if (entry.taskId !== id || entry.erased) continue;
    const messageId = "messageId" in entry ? entry.messageId : undefined;
    // The first message of a task that resumes another is from whoever resumed it.
    const sent = entry.event === "resumed" && entry.as === id ? content.history?.[0]?.messageId : messageId;
    if (sent !== undefined && "by" in entry && entry.by) speakers.set(sent, answererOf({ ...entry, by: entry.by }));
  }
  return { content, speakers };
}

export function ContentPane({ task }: { task: TaskSummary }): ReactNode {
  const polled = usePolled(
    `${task.state} ${task.statusText}`,
    (signal) => load(task.id, signal),
    task.state === "TASK_STATE_WORKING" ? INTERVAL_MS : Infinity,
  );
  if (polled.error instanceof ApiError && polled.error.status === 403) return <Notice>{polled.error.message}</Notice>;
  if (!polled.value) return <Progress of={polled} />;
  const { content, speakers } = polled.value;
  const { history = [], artifacts = [], status } = content;
  const isListed = history.some(({ messageId }) => messageId === status.message?.messageId);
  return (
    <div className="stack">
      <Progress of={polled} />
      <div className="task-content">
        <section className="stack" aria-label="Messages">
          <h3>Messages</h3>
          <Messages
            of={status.message && !isListed ? [...history, status.message] : history}
            speakerOf={({ messageId }) => speakers.get(messageId) ?? "A caller"}
          />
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
