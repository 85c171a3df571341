import { CirclePause, FileWarning, Inbox as InboxIcon, Webhook } from "lucide-react";
import type { ReactNode } from "react";
import type { DeadWebhook, Inbox } from "../../src/operator/views.ts";
import { Empty } from "../components/basics.tsx";
import { count } from "../components/format.ts";
import { ActionButton, RetryWebhook } from "./actions.tsx";
import { nameOf } from "./format.ts";
import { get, useAgentNames, useServerStatus } from "./operator.ts";
import { Progress, TaskLink, When } from "./pieces.tsx";
import { usePolled } from "./polling.ts";
import { Questions } from "./questions.tsx";
import { withQuery } from "./route.ts";

export function InboxScreen({ cursor }: { cursor: string | undefined }): ReactNode {
  const first = useServerStatus((status) => status.inbox);
  const later = usePolled(cursor, (signal) => get<Inbox>(withQuery("inbox", { cursor }), signal));
  const inbox = cursor ? (later.isStale ? undefined : later.value) : first;
  if (!inbox) return <Progress of={{ ...later, value: undefined }} />;
  const { questions, waiting, held, deadWebhooks, damaged } = inbox;
  const hasTrouble = held.length + deadWebhooks.length + damaged.length > 0;
  return (
    <div className="inbox">
      <section className="stack" aria-label="Questions">
        {(waiting > 0 || hasTrouble) && (
          <Heading title="Questions">
            {waiting > 0 ? `${count(waiting, "task waits", "tasks wait")}, the nearest deadline first` : "None waits"}
          </Heading>
        )}
        <Questions key={cursor} of={questions}>
          {waiting === 0 && !hasTrouble && (
            <Empty icon={InboxIcon} title="Nothing waits for a person">
              <p>Questions, approvals, held tasks and dead webhooks appear here as they come.</p>
            </Empty>
          )}
        </Questions>
        {(cursor || inbox.cursor) && (
          <div className="row pages">
            {cursor && (
              <a className="button" href="#/inbox">
                Most urgent
              </a>
            )}
            {inbox.cursor && (
              <a className="button" href={withQuery("#/inbox", { cursor: inbox.cursor })}>
                Later deadlines
              </a>
            )}
          </div>
        )}
      </section>
      {hasTrouble && (
        <div className="troubles">
          {damaged.length > 0 && (
            <section className="stack" aria-label="Damaged tasks">
              <Heading title="Damaged tasks">They are set aside until their rows are restored</Heading>
              {damaged.map((task) => (
                <DamagedTaskCard key={task.taskId} {...task} />
              ))}
            </section>
          )}
          {held.length > 0 && (
            <section className="stack" aria-label="Held tasks">
              <Heading title="Held tasks">They go no further until released</Heading>
              {held.map((task) => (
                <HeldTaskCard key={task.id} task={task} />
              ))}
            </section>
          )}
          {deadWebhooks.length > 0 && (
            <section className="stack" aria-label="Dead webhooks">
              <Heading title="Dead webhooks">A retry delivers all that waits, in order</Heading>
              {deadWebhooks.map((webhook) => (
                <DeadWebhookCard key={`${webhook.taskId} ${webhook.id}`} {...webhook} />
              ))}
            </section>
          )}
        </div>
      )}
    </div>
  );
}

function Heading({ title, children }: { title: string; children: ReactNode }): ReactNode {
  return (
    <div className="heading">
      <h2>{title}</h2>
      <small>{children}</small>
    </div>
  );
}

function HeldTaskCard({ task }: { task: Inbox["held"][number] }): ReactNode {
  const agentName = useAgentNames();
  return (
    <article className="question" aria-label="Held task">
      <header>
        <CirclePause aria-hidden />
        <strong className="grow">{agentName(task.agent)} is held</strong>
      </header>
      <p className="sentence">{task.held}</p>
      <div className="row">
        {task.actions
          .filter((action) => action !== "cancel")
          .map((action) => (
            <ActionButton key={action} action={action} task={task} change={task.change} />
          ))}
      </div>
      <footer>
        <TaskLink id={task.id} agent={task.agent} />
        <span>for {nameOf(task.caller)}</span>
      </footer>
    </article>
  );
}

function DeadWebhookCard({ taskId, id, destination, pending, error, since }: DeadWebhook): ReactNode {
  return (
    <article className="question" aria-label="Dead webhook">
      <header>
        <Webhook aria-hidden />
        <strong className="grow">{destination}</strong>
      </header>
      <p>{error}</p>
      <div className="row">
        <RetryWebhook taskId={taskId} id={id} />
        <small>{count(pending, "notification waits", "notifications wait")}</small>
      </div>
      <footer>
        <TaskLink id={taskId} />
        <span>
          given up <When at={since} />
        </span>
      </footer>
    </article>
  );
}

function DamagedTaskCard({ taskId, table, foundAt }: Inbox["damaged"][number]): ReactNode {
  return (
    <article className="question" aria-label="Damaged task">
      <header>
        <FileWarning aria-hidden />
        <strong className="grow">A row in the table {table} cannot be read</strong>
      </header>
      <p>
        <code>errand store check</code> names it. Restore it from a backup, and restart the server.
      </p>
      <footer>
        <code>{taskId}</code>
        <span>
          found <When at={foundAt} />
        </span>
      </footer>
    </article>
  );
}
