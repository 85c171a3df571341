/** Checks a recorded stream. It does no I/O. */
import { formatDuration } from "../protocol/duration.ts";
import { StreamOrder, statusOf } from "../protocol/stream-order.ts";
import type { StreamResponse } from "../protocol/types.ts";
import type { Fault, Verdict } from "./probe-results.ts";

/** Events that were produced within a shorter time could arrive together just because the machine is busy. */
const MIN_SPAN_MS = 2000;
/** Events that arrive this far apart cannot come from a single socket read. */
const MIN_GAP_MS = 100;

export interface Recording {
  /** `at` is the time of arrival in milliseconds, on any clock. */
  events: { event: StreamResponse; at: number }[];
  /** "left" means that the reader stopped first. */
  end: "closed" | "cut" | "left";
  headers: Record<string, string>;
}

export function checkStreamShape({ events, end }: Recording, version: string): Verdict {
  const order = new StreamOrder();
  const found = events.flatMap(({ event }) => order.next(event));
  const misplaced = found.find(({ rule }) => rule === "stream-order");
  const changedIds = ["taskId", "contextId"].flatMap(
    (name) => found.find(({ message }) => message.startsWith(`The ${name} changes`)) ?? [],
  );
  // 0.3 shows this order in its examples, but does not demand it.
  const severity = version === "0.3" ? "warning" : "error";
  const faults: Fault[] = misplaced ? [{ ...misplaced, severity }, ...changedIds] : changedIds;
  if (faults.length === 0) faults.push(...checkStates(events), ...checkResult(events));

  if (end !== "left") return [...faults, ...order.end(end)];
  if (order.concluded) {
    faults.push({ rule: "stream-stays-open", message: "The stream stays open after its end.", fix: "Close it there." });
  } else if (!order.mayEnd && faults.length === 0) {
    return { skipped: "the task was still at work when the probe ended; raise --call-timeout, or send less work" };
  }
  return faults;
}

function checkStates(events: Recording["events"]): Fault[] {
  if (!events.some(({ event }) => statusOf(event)?.state === "TASK_STATE_UNSPECIFIED")) return [];
  return [
    { rule: "invalid-response", message: "A status in the stream has no state.", fix: "Give each status its state." },
  ];
}

/** A task that completes with words only in its progress or its history gives most clients nothing. */
function checkResult(events: Recording["events"]): Fault[] {
  const all = events.map(({ event }) => event);
  const end = all.map(statusOf).findLast(Boolean);
  const hasArtifact = all.some(({ task, artifactUpdate }) => artifactUpdate ?? task?.artifacts?.length);
  if (end?.state !== "TASK_STATE_COMPLETED" || end.message || hasArtifact) return [];
  const messages = all.flatMap((event) => [statusOf(event)?.message ?? [], event.task?.history ?? []].flat());
  if (!messages.some(({ role }) => role === "ROLE_AGENT")) return [];
  const message =
    "The task completed with no artifact and no message, so its only words are in its progress or history.";
  return [{ rule: "result-misplaced", message, fix: "Send the answer as an artifact." }];
}

/**
 * Detects buffering by comparing arrival times with the agent's timestamps. Only differences count, so the clocks need
 * not agree.
 */
export function checkBuffering({ events, headers }: Recording): Verdict {
  const fix = 'Turn off buffering and compression for text/event-stream, or send "X-Accel-Buffering: no".';
  const arrivedOver = (events.at(-1)?.at ?? 0) - (events[0]?.at ?? 0);
  const made = events.map(({ event }) => Date.parse(statusOf(event)?.timestamp ?? "")).filter(Number.isFinite);
  const madeOver = (made.at(-1) ?? 0) - (made[0] ?? 0);

  if (madeOver >= MIN_SPAN_MS && arrivedOver < madeOver / 10) {
    const message = `Events that were made over ${formatDuration(madeOver)} arrived all at once.`;
    return [{ rule: "stream-buffered", message, fix }];
  }
  if (events.length > 1 && headers["content-length"] !== undefined) {
    const message = "The stream came with a Content-Length, so it was whole before any of it was sent.";
    return [{ rule: "stream-buffered", message, fix, severity: "warning" }];
  }
  return arrivedOver >= MIN_GAP_MS ? [] : { skipped: "the agent was too quick to tell; send it something slower" };
}
