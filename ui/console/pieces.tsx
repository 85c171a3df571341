/** Small components that several screens use. */
import type { ReactNode } from "react";
import type { TaskSummary } from "../../src/operator/views.ts";
import { Badge, Problem, StateBadge } from "../components/basics.tsx";
import { formatTime } from "../components/format.ts";
import { toneOf } from "./format.ts";
import { isUnreachable, useAgentNames } from "./operator.ts";
import type { Polled } from "./polling.ts";
import { taskAddress } from "./route.ts";

/** The end of an id. Ids start with a timestamp, so their ends differ most. */
export function shortId(id: string): string {
  return id.slice(-8);
}

export function TaskLink({ id, agent }: { id: string; agent?: string }): ReactNode {
  const nameOf = useAgentNames();
  return (
    <a className="task-link" href={taskAddress(id)} title={id}>
      {agent !== undefined && <strong>{nameOf(agent)} </strong>}
      <code>{shortId(id)}</code>
    </a>
  );
}

export function TaskState({ of }: { of: TaskSummary }): ReactNode {
  return of.held === undefined ? <StateBadge state={of.state} /> : <Outcome of="held" />;
}

export function Outcome({ of }: { of: string }): ReactNode {
  return <Badge tone={toneOf(of)}>{of}</Badge>;
}

export function When({ at }: { at: string }): ReactNode {
  return (
    <time dateTime={at} title={at}>
      {formatTime(at)}
    </time>
  );
}

/** Shows a poll's loading state or error. An unreachable server is reported once instead, above every screen. */
export function Progress({ of: { value, error } }: { of: Polled<unknown> }): ReactNode {
  if (error && !isUnreachable(error)) return <Problem error={error} />;
  return value === undefined && <p className="loading muted">Loading…</p>;
}

/** `share` is from 0 to 1. The bar is hidden from screen readers, because the number is next to it. */
export function Meter({ share, paint }: { share: number; paint: string }): ReactNode {
  return (
    <span className="meter" aria-hidden>
      {share > 0 && <span data-paint={paint} style={{ width: `${Math.min(1, share) * 100}%` }} />}
    </span>
  );
}

export function Key({ paint, children }: { paint: string; children: ReactNode }): ReactNode {
  return (
    <span className="key">
      <span data-paint={paint} />
      {children}
    </span>
  );
}
