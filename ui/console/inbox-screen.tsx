import { CirclePause, FileWarning, Inbox as InboxIcon, Webhook } from "lucide-react";
import type { ReactNode } from "react";
import type { DeadWebhook, Inbox } from "../../src/operator/views.ts";
import { Empty } from "../components/basics.tsx";
import { count } from "../components/format.ts";
import { ActionButton, RetryWebhook } from "./actions.tsx";
import { nameOf } from "./format.ts";
import { BulkButton } from "./list/bulk.tsx";
import { get, useAgentNames, useServerStatus } from "./operator.ts";
import { Progress, TaskLink, When } from "./pieces.tsx";
import { usePolled } from "./polling.ts";
import { Questions } from "./questions.tsx";
import { type Query, withQuery } from "./route.ts";

export function InboxScreen({ query }: { query: Query }): ReactNode {
  const { cursor, heldOffset, webhookOffset } = query;
  const path = withQuery("inbox", { cursor, heldOffset, webhookOffset });
  const isFirst = path === "inbox";
  const first = useServerStatus((status) => status.inbox);
  const later = usePolled(isFirst ? undefined : path, (signal) => get<Inbox>(path, signal));
  const inbox = isFirst ? first : later.isStale ? undefined : later.value;
  if (!inbox) return <Progress of={{ ...later, value: undefined }} />;
  const { questions, waiting, held, deadWebhooks, damaged, totals } = inbox;
  const hasTrouble = totals.held + totals.deadWebhooks + totals.damaged > 0;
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
              {totals.damaged > damaged.length && (
                <small>
                  {damaged.length} of {totals.damaged.toLocaleString()}. <code>errand store check</code> lists them all.
                </small>
              )}
              {damaged.map((task) => (
                <DamagedTaskCard key={task.taskId} {...task} />
              ))}
            </section>
          )}
          {totals.held > 0 && (
            <section className="stack" aria-label="Held tasks">
              <Heading title="Held tasks">They go no further until released</Heading>
              <Pages query={query} name="heldOffset" shown={held.length} total={totals.held}>
                <BulkButton action="release" label="Release all" filter={{}} />
                <BulkButton action="fail" label="Fail all" filter={{}} />
              </Pages>
              {held.map((task) => (
                <HeldTaskCard key={task.id} task={task} />
              ))}
            </section>
          )}
          {totals.deadWebhooks > 0 && (
            <section className="stack" aria-label="Dead webhooks">
              <Heading title="Dead webhooks">A retry delivers all that waits, in order</Heading>
              <Pages query={query} name="webhookOffset" shown={deadWebhooks.length} total={totals.deadWebhooks}>
                <BulkButton action="retry-webhook" label="Retry all" filter={{}} />
              </Pages>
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

interface PagesProps {
  query: Query;
  /** The parameter that has this section's offset. */
  name: string;
  shown: number;
  total: number;
  /** The actions on all of them. */
  children: ReactNode;
}

function Pages({ query, name, shown, total, children }: PagesProps): ReactNode {
  const offset = Number(query[name] ?? 0);
  if (total === 1 && offset === 0) return null;
  const range = shown > 0 ? `${offset + 1} to ${offset + shown}` : "None";
  return (
    <div className="row list-totals">
      <small>{shown === total ? `${total} in all` : `${range} of ${total.toLocaleString()}`}</small>
      {offset > 0 && <a href={withQuery("#/inbox", { ...query, [name]: undefined })}>First</a>}
      {offset + shown < total && <a href={withQuery("#/inbox", { ...query, [name]: `${offset + shown}` })}>Next</a>}
      <span className="grow" />
      {children}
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
