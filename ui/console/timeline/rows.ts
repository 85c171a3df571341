/** The rows of the waterfall: each task, and under it its own operations and its children. */

import type { AttemptView, Span, TaskDetail, TreeNode } from "../../../src/operator/views.ts";
import { isInterrupted, isTerminal, stateName } from "../../../src/protocol/states.ts";
import type { TaskState } from "../../../src/protocol/types.ts";
import type { Interval } from "./axis.ts";

/** A colour, in the styles' `[data-paint]`. */
export type Paint = "queued" | "working" | "waiting" | "output" | "good" | "bad" | "cut";

export interface Bar extends Interval {
  /** A "line" is the time around and between attempts, and a "mark" is an instant. */
  shape: "bar" | "line" | "mark";
  paint: Paint;
  /** Code was running for the whole bar. */
  busy: boolean;
  /** The bar is still in progress, so it ends at the current time. */
  isOpen: boolean;
}

/** Something that a task did itself, such as a step or a question. */
export type Activity = Exclude<Span, { kind: "state" | "delegation" }>;

export type Row = Interval & { key: string; depth: number; bars: Bar[] } & (
    | { kind: "task"; node: TreeNode; detail?: TaskDetail; isOpen?: boolean }
    | { kind: "activity"; taskId: string; activity: Activity }
  );

interface Stretch {
  start: string;
  end?: string;
}

function paintOf(state: TaskState): Paint {
  if (state === "TASK_STATE_WORKING") return "working";
  if (state === "TASK_STATE_COMPLETED") return "good";
  if (state === "TASK_STATE_FAILED" || state === "TASK_STATE_REJECTED") return "bad";
  return isInterrupted(state) ? "waiting" : "queued";
}

export function outcomeOf(row: Row): string | undefined {
  if (row.kind === "task") {
    const { task = row.detail?.task, delegation } = row.node;
    if (!task) return delegation?.outcome;
    return task.held === undefined ? stateName(task.state) : "held";
  }
  const { activity } = row;
  if (activity.kind === "webhook") return activity.attempts.at(-1)?.outcome;
  return "outcome" in activity ? activity.outcome : undefined;
}

export function rowsOf(root: TreeNode, details: Map<string, TaskDetail>, open: Set<string>, now: number): Row[] {
  const rows: Row[] = [];
  const timesOf = ({ start, end }: Stretch): Interval => ({
    start: Date.parse(start),
    end: end ? Date.parse(end) : Math.max(now, Date.parse(start)),
  });
  const bar = (stretch: Stretch, shape: Bar["shape"], paint: Paint, busy = false): Bar => ({
    ...timesOf(stretch),
    shape,
    paint,
    busy,
    isOpen: stretch.end === undefined,
  });

  function taskBars(node: TreeNode, detail: TaskDetail | undefined): Bar[] {
    if (!detail) return [bar(node, "bar", "queued")];
    const states = detail.timeline.flatMap((span) =>
      span.kind === "state" ? [bar(span, isTerminal(span.state) ? "mark" : "bar", paintOf(span.state))] : [],
    );
    return node.delegation ? [bar(node, "line", "queued"), ...states] : states;
  }

  function activityBars(activity: Activity): Bar[] {
    if (activity.kind === "note" || activity.kind === "memory") return [bar(activity, "mark", "queued")];
    if (activity.kind === "sleep" || activity.kind === "wait") return [bar(activity, "bar", "queued")];
    if (activity.kind === "question") return [bar(activity, "bar", "waiting")];
    const own = activity.kind === "step" ? "working" : "output";
    if (activity.attempts.length === 0) {
      const isCut = activity.kind === "artifact" && activity.outcome === "incomplete";
      return [bar(activity, activity.start === activity.end ? "mark" : "bar", isCut ? "cut" : own)];
    }
    const paints: Record<AttemptView["outcome"], Paint> = { running: own, done: own, failed: "bad", cut: "cut" };
    return [
      bar(activity, "line", "queued"),
      ...activity.attempts.map((one) => bar(one, "bar", paints[one.outcome], true)),
    ];
  }

  function add(node: TreeNode, key: string, depth: number): void {
    const id = node.task?.id;
    const detail = id === undefined ? undefined : details.get(id);
    const isOpen = id === undefined ? undefined : open.has(id);
    rows.push({ kind: "task", key, depth, node, detail, isOpen, ...timesOf(node), bars: taskBars(node, detail) });
    if (!isOpen) return;

    const timeline = detail?.timeline ?? [];
    const activities = timeline.filter((span) => span.kind !== "state" && span.kind !== "delegation");
    const beyondTheTree = timeline
      .filter((span) => span.kind === "delegation")
      .slice(node.omitted ? node.children.length : Infinity)
      .map((span): TreeNode => ({ delegation: span, start: span.start, end: span.end, cost: span.cost, children: [] }));
    const below = [...activities, ...node.children, ...beyondTheTree];
    const seen = new Map<string, number>();
    for (const one of below.sort((a, b) => Date.parse(a.start) - Date.parse(b.start))) {
      // Key by name, so that a row keeps its selection when rows are inserted before it.
      const name = "kind" in one ? `${one.kind} ${"name" in one ? one.name : ""}` : `to ${one.delegation?.name}`;
      seen.set(name, (seen.get(name) ?? 0) + 1);
      const own = `${key}/${name} ${seen.get(name)}`;
      if (!("kind" in one)) add(one, own, depth + 1);
      else
        rows.push({
          kind: "activity",
          key: own,
          taskId: id ?? "",
          depth: depth + 1,
          activity: one,
          ...timesOf(one),
          bars: activityBars(one),
        });
    }
  }

  add(root, "", 0);
  return rows;
}

export function extentOf(rows: readonly Row[]): Interval {
  const whole = { start: Infinity, end: -Infinity };
  for (const { start, end } of rows.flatMap((row) => [row, ...row.bars])) {
    whole.start = Math.min(whole.start, start);
    whole.end = Math.max(whole.end, end);
  }
  return whole;
}
