/** The operator's console. Its host, the workbench or a page of its own, gives it an API with `useOperatorApi`. */
import { ChartColumn, Inbox, ListChecks } from "lucide-react";
import type { ReactNode } from "react";
import { Notice } from "../components/basics.tsx";
import { ErrorBoundary } from "../components/error-boundary.tsx";
import { formatTime } from "../components/format.ts";
import { Confirmations } from "./actions.tsx";
import { ChartsScreen } from "./charts/charts-screen.tsx";
import { InboxScreen } from "./inbox-screen.tsx";
import { BulkDialogs } from "./list/bulk.tsx";
import { useServerStatus } from "./operator.ts";
import { parseRoute, type Route, useFragment } from "./route.ts";
import { TaskScreen } from "./task/task-screen.tsx";
import { TasksScreen } from "./tasks-screen.tsx";

const SECTIONS = [
  ["tasks", "Tasks", ListChecks],
  ["inbox", "Inbox", Inbox],
  ["charts", "Charts", ChartColumn],
] as const;

/** `before` and `after` go at the ends of its bar. */
export function Console({ before, after }: { before?: ReactNode; after?: ReactNode }): ReactNode {
  const route = parseRoute(useFragment());
  const [first, id = ""] = route.path;
  const section = SECTIONS.find(([name]) => name === first)?.[0] ?? "tasks";
  return (
    <div className="console">
      <div className="console-bar">
        {before}
        <nav aria-label="Console">
          {SECTIONS.map(([name, label, Icon]) => (
            <a key={name} href={`#/${name}`} aria-current={name === section ? "page" : undefined}>
              <Icon aria-hidden />
              {label}
              {name === "inbox" && <Waiting />}
            </a>
          ))}
        </nav>
        <Liveness />
        {after}
      </div>
      <Outage />
      <div className="screen" key={`${section}/${id}`}>
        <ErrorBoundary>
          <Screen {...route} />
        </ErrorBoundary>
      </div>
      <Confirmations />
      <BulkDialogs />
    </div>
  );
}

function Screen({ path: [section, id, pane], query }: Route): ReactNode {
  if (section === "inbox") return <InboxScreen query={query} />;
  if (section === "charts") return <ChartsScreen range={query.range} />;
  return id ? <TaskScreen id={id} pane={pane} /> : <TasksScreen query={query} />;
}

/** How many tasks and webhooks wait for a person, if any do. */
export function Waiting(): ReactNode {
  const waiting = useServerStatus(({ inbox }) =>
    inbox ? inbox.waiting + inbox.totals.held + inbox.totals.deadWebhooks + inbox.totals.damaged : 0,
  );
  if (waiting === 0) return null;
  return (
    <span className="waiting">
      {waiting > 999 ? "999+" : waiting}
      <span className="unseen"> waiting</span>
    </span>
  );
}

function Liveness(): ReactNode {
  const link = useServerStatus((status) => status.link);
  const word = link === "up" ? "Live" : link === "unknown" ? "Connecting" : "Not live";
  return (
    <small className="liveness" data-link={link} title={word}>
      <span className="wording">{word}</span>
    </small>
  );
}

function Outage(): ReactNode {
  const { link, lastResponseAt, problem } = useServerStatus();
  if (link === "up" || link === "unknown") return null;
  return (
    <Notice tone="bad">
      <strong>{problem ?? "The server does not answer."}</strong> The console keeps trying.
      {lastResponseAt !== undefined && ` What it shows is as of ${formatTime(lastResponseAt)}.`}
    </Notice>
  );
}
