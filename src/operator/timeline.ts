/** Turns a task's audit log into the spans of a timeline. */

import type { AuditEntry, AuditRow } from "../engine/records/audit.ts";
import type { TaskRecord } from "../engine/records/task.ts";
import { isQuestion } from "../engine/records/wait.ts";
import { describeKey, readKey } from "../engine/run/keys.ts";
import { speakerOf } from "../engine/transitions/audit.ts";
import { shownQuestions } from "../engine/transitions/open-questions.ts";
import type { Webhook } from "../features/webhooks/records.ts";
import { quote } from "../protocol/json.ts";
import type { TaskState } from "../protocol/types.ts";
import { delegationsOf, iso } from "./summaries.ts";
import type { AttemptView, Span } from "./views.ts";

type Of<Kind extends Span["kind"]> = Extract<Span, { kind: Kind }>;

export function timelineOf(task: TaskRecord, auditLog: readonly AuditRow[], webhooks: readonly Webhook[]): Span[] {
  const timeline = new Timeline(task);
  for (const { at, version, entries } of auditLog)
    for (const [index, entry] of entries.entries()) timeline.add(entry, iso(at), `${version}.${index}`);
  const spans = timeline.end();
  for (const { delegation, start, end } of delegationsOf(task, auditLog)) {
    spans.push({ kind: "delegation", ...delegation, start: iso(start), end: iso(end) });
  }
  return [...spans, ...webhooks.flatMap(webhookSpan)].sort((a, b) => Date.parse(a.start) - Date.parse(b.start));
}

class Timeline {
  readonly #task: TaskRecord;
  readonly #spans: Span[] = [];
  #state: Of<"state">;
  /** Steps by their key, and artifacts and questions by their id. */
  readonly #steps = new Map<string, Of<"step">>();
  readonly #artifacts = new Map<string, Of<"artifact">>();
  readonly #questions = new Map<string, Of<"question">>();
  /** Keyed by operation key. */
  readonly #running = new Map<string, AttemptView>();
  readonly #streams = new Map<string, Of<"artifact">>();

  constructor(task: TaskRecord) {
    this.#task = task;
    this.#state = this.#push({ kind: "state", state: "TASK_STATE_SUBMITTED", start: iso(task.createdAt) });
  }

  /** `place` is the entry's in the audit log. */
  add(entry: AuditEntry, at: string, place: string): void {
    switch (entry.kind) {
      case "moved":
        this.#move(entry.to, at);
        return;
      case "began":
      case "tried":
        this.#attempt(entry);
        return;
      case "slept":
        this.#push({ kind: "sleep", name: nameIn(entry.key), start: iso(entry.start), end: iso(entry.end) });
        return;
      case "waited": {
        const ref = entry.reason === "event" ? `result ${entry.key}` : undefined;
        this.#push({ ...waitOf(entry.key, entry.reason), ref, start: iso(entry.start), end: iso(entry.end) });
        return;
      }
      case "remembered": {
        const ref = entry.key ? `result ${entry.key}` : entry.value && `written ${place}`;
        this.#push({ kind: "memory", name: entry.call, ref, start: at, end: at });
        return;
      }
      case "artifact-began":
        Object.assign(this.#artifact(entry.id, at), { name: entry.name ?? "", outcome: "running", end: undefined });
        return;
      case "artifact-ended":
        Object.assign(this.#artifact(entry.id, at), { outcome: entry.incomplete ? "incomplete" : "done", end: at });
        return;
      case "delivered":
        Object.assign(this.#artifact(entry.id, at), { bytes: entry.bytes, sha256: entry.sha256 });
        return;
      case "asked": {
        const { id, questionKind, name = "", text } = entry;
        this.#questions.set(id, this.#push({ kind: "question", name, questionKind, text, outcome: "open", start: at }));
        return;
      }
      case "settled":
        this.#settle(entry.id, { outcome: verdictOf(entry) ?? entry.outcome, by: entry.by, end: iso(entry.end) });
        return;
      case "answered":
        // A task's own question is settled later, because its code may still refuse the answer.
        if (!entry.question.from) return;
        this.#settle(entry.question.id, {
          outcome: verdictOf(entry) ?? "answered",
          by: speakerOf(entry.by, entry.relayedFrom),
          end: at,
        });
        return;
      default: {
        if (entry.kind === "interrupted") this.#cut(at);
        const text = inWords(entry, this.#task);
        const ref = entry.kind === "corrected" ? `message ${entry.messageId}` : undefined;
        if (text) this.#push({ kind: "note", text, ref, start: at, end: at });
      }
    }
  }

  /** Completes the spans from the record, which says what is still open and what will never end. */
  end(): Span[] {
    const { waits, finishedAt } = this.#task;
    const ended = iso(finishedAt);
    if (ended) this.#cut(ended);
    for (const [key, step] of this.#steps) {
      const last = step.attempts.at(-1);
      const awaitsRetry = ["timer", "slot"].includes(waits.get(key)?.kind ?? "");
      const goesOn = awaitsRetry || last?.outcome === "running" || (last?.outcome === "cut" && !ended);
      Object.assign(step, goesOn ? { outcome: "running" } : { outcome: last?.outcome, end: last?.end });
    }
    for (const [key, stream] of this.#streams) {
      const last = stream.attempts.at(-1);
      if (last?.outcome === "failed" && !waits.get(key))
        Object.assign(stream, { outcome: "incomplete", end: last.end });
    }
    for (const artifact of this.#artifacts.values()) {
      if (ended && artifact.outcome === "running") Object.assign(artifact, { outcome: "incomplete", end: ended });
    }
    const open = new Set(shownQuestions(this.#task).map(({ id }) => id));
    for (const [key, wait] of waits.all()) {
      if (wait.kind === "event" || (wait.kind === "slot" && wait.stage !== "running")) {
        this.#push({ ...waitOf(key, wait.kind), start: iso(wait.since) });
      } else if (isQuestion(wait)) {
        // The code has not read the answer yet, and may never do so if the task is held.
        if (wait.answer)
          this.#settle(wait.id, {
            outcome: "answered",
            by: speakerOf(wait.answer.by, wait.answer.relayedFrom),
            end: iso(wait.settledAt),
          });
        open.add(wait.id);
      } else if (wait.kind === "timer" && wait.attempts === undefined)
        this.#push({ kind: "sleep", name: nameIn(key), start: iso(wait.since) });
    }
    for (const [id, { outcome, start }] of this.#questions) {
      if (outcome !== "open" || open.has(id)) continue;
      // The child has withdrawn the question.
      const pause = this.#spans.find((span) => span.kind === "state" && span.end !== undefined && span.end > start);
      this.#settle(id, { outcome: "withdrawn", end: pause?.end ?? start });
    }
    return this.#spans;
  }

  #move(state: TaskState, at: string): void {
    this.#state.end = at;
    const { status, finishedAt } = this.#task;
    const isLast = finishedAt !== undefined && state === status.state;
    this.#state = this.#push({ kind: "state", state, start: at, end: isLast ? at : undefined });
  }

  #attempt(entry: AuditEntry & { kind: "began" | "tried" }): void {
    const { key, artifactId } = entry;
    const start = iso(entry.start);
    const owner = artifactId === undefined ? this.#step(key, start) : this.#artifact(artifactId, start, nameIn(key));
    if (owner.kind === "artifact") this.#streams.set(key, owner);
    else if (entry.kind === "tried" && entry.model) owner.model = entry.model.model;
    if (start < owner.start) owner.start = start;
    const attempt = this.#running.get(key) ?? { start, outcome: "running" };
    if (!this.#running.has(key)) owner.attempts.push(attempt);
    this.#running.set(key, attempt);
    if (entry.kind === "began") return;
    this.#running.delete(key);
    Object.assign(attempt, {
      end: iso(entry.end),
      outcome: entry.error === undefined ? "done" : "failed",
      error: entry.error,
    });
  }

  #cut(end: string): void {
    for (const attempt of this.#running.values()) Object.assign(attempt, { outcome: "cut", end });
    this.#running.clear();
  }

  #step(key: string, start: string): Of<"step"> {
    const step =
      this.#steps.get(key) ??
      this.#push({ kind: "step", key, name: nameIn(key), attempts: [], outcome: "running", start });
    this.#steps.set(key, step);
    return step;
  }

  #artifact(id: string, start: string, name = ""): Of<"artifact"> {
    const artifact =
      this.#artifacts.get(id) ?? this.#push({ kind: "artifact", name, attempts: [], outcome: "running", start });
    this.#artifacts.set(id, artifact);
    return artifact;
  }

  #settle(id: string, how: Pick<Of<"question">, "outcome" | "by" | "end">): void {
    Object.assign(this.#questions.get(id) ?? {}, how);
  }

  #push<One extends Span>(span: One): Of<One["kind"]> {
    this.#spans.push(span);
    return span as Span as Of<One["kind"]>;
  }
}

function nameIn(key: string): string {
  const { kind, name, occurrence } = readKey(key);
  return `${name || kind}${occurrence === 1 ? "" : ` (call ${occurrence})`}`;
}

function waitOf(key: string, reason: string): Omit<Of<"wait">, "start"> {
  return { kind: "wait", name: nameIn(key), for: reason === "event" ? "event" : "limit" };
}

function verdictOf({ approved }: { approved?: boolean }): "approved" | "rejected" | undefined {
  if (approved === undefined) return undefined;
  return approved ? "approved" : "rejected";
}

function inWords(entry: AuditEntry, { id }: TaskRecord): string | undefined {
  switch (entry.kind) {
    case "interrupted":
      return entry.by === "crash" ? "Taken up again after its server had stopped" : "Handed on at a shutdown";
    case "canceled":
      return `Canceled by ${speakerOf(entry.by, entry.relayedFrom)}${entry.reason ? `: ${entry.reason}` : ""}`;
    case "held":
      return `Held: ${entry.reason}`;
    case "released":
      return entry.by ? `Released by ${entry.by.subject}` : "Released by a server's start";
    case "change-accepted":
      return `A change of ${describeKey(entry.key)} was accepted by ${entry.by.subject}`;
    case "resent":
      return `A new child for ${describeKey(entry.key)} was allowed by ${entry.by.subject}`;
    case "failed-by-operator":
      return `Failed by ${entry.by.subject}: ${entry.reason}`;
    case "resumed":
      return `Resumed by ${entry.by.subject} ${entry.as === id ? `from the task ${entry.from}` : `as the task ${entry.as}`}`;
    case "ran-again": {
      const other = entry.as === id ? `of the task ${entry.from}` : `as the task ${entry.as}`;
      return `Run again by ${entry.by.subject} from ${describeKey(entry.key)} ${other}`;
    }
    case "webhook-retried":
      return `A webhook was retried by ${entry.by.subject}`;
    case "version-changed":
      return `Moved from version ${entry.from} to ${entry.to}`;
    case "event-received":
      return `The event ${quote(entry.name)} came`;
    case "event-refused":
      return `The event ${quote(entry.name)} was refused: ${entry.reason}`;
    case "corrected":
      return `Corrected by ${entry.by.subject}`;
    case "notified":
      return `A link to ${quote(entry.name)} was sent${entry.to ? ` to ${entry.to}` : ""}`;
    default:
      return undefined;
  }
}

function webhookSpan({ destination: name, tries = [] }: Webhook): Span | [] {
  const attempts = tries.map(
    ({ start, end, error }): AttemptView => ({
      start: iso(start),
      end: iso(end),
      outcome: error === undefined ? "done" : "failed",
      error,
    }),
  );
  return attempts[0] ? { kind: "webhook", name, attempts, start: attempts[0].start, end: attempts.at(-1)?.end } : [];
}
