/** The questions that a task shows to its caller: one of its own, and all of its children's. */

import { hash } from "node:crypto";
import { compact, type JsonObject } from "../../protocol/json.ts";
import type { Part, TaskState } from "../../protocol/types.ts";
import type { Child, ChildQuestion } from "../records/child.ts";
import type { TaskRecord } from "../records/task.ts";
import type { Question } from "../records/wait.ts";
import type { StatusDetails } from "./status.ts";
import { keptStatus } from "./status.ts";

export type OpenQuestion = Pick<Question, "id" | "kind" | "scope" | "url"> & { self?: boolean } & (
    | { stored: Question; child?: undefined }
    | { stored: ChildQuestion; child: Child }
  );

/** A task shows its oldest question first. If another replaced it, a bare "yes" could answer the wrong one. */
export function currentQuestion({ waits }: TaskRecord): Question | undefined {
  return waits.tagged("open question", 1)[0]?.[1] as Question | undefined;
}

/** The earliest shown comes first, and credential requests last. An answer with no question id goes to the first. */
export function openQuestions(task: TaskRecord): OpenQuestion[] {
  const own = currentQuestion(task);
  const open: OpenQuestion[] = own
    ? [{ id: own.id, kind: own.kind, scope: own.scope, self: own.self, url: own.url, stored: own }]
    : [];
  for (const [, child] of task.children.tagged("asking")) {
    for (const stored of child.questions)
      if (!stored.withCode) open.push({ ...stored.about, id: stored.id, stored, child });
  }
  const shownAt = ({ stored }: OpenQuestion): number => stored.shownAt ?? Number.MAX_SAFE_INTEGER;
  return open.sort((a, b) => Number(a.kind === "auth") - Number(b.kind === "auth") || shownAt(a) - shownAt(b));
}

export function shownQuestions(task: TaskRecord): OpenQuestion[] {
  return openQuestions(task).filter(({ stored }) => stored.shownAt !== undefined);
}

/** The deadline for an answer, in whole milliseconds. If a child names an earlier one, the child enforces it. */
export function deadlineOf({ deadline = Infinity }: TaskRecord, { stored, child }: OpenQuestion): number {
  const own = child
    ? Math.min(child.deadline, Date.parse(stored.about.deadline ?? "") || Infinity)
    : (stored.shownAt ?? 0) + stored.timeout;
  return Math.max(0, Math.ceil(Math.min(own, deadline)));
}

/** The status that asks these questions. There must be at least one, each with a `shownAt`. */
export function requestFor(questions: readonly OpenQuestion[]): StatusDetails & { state: TaskState } {
  const several = questions.length > 1;
  const parts: Part[] = [];
  const listed = questions.map((question, index) => {
    const { about, parts: own } = describe(question);
    const from = question.child ? askersOf(question.stored, question.child) : [];
    const heading = [several && `${index + 1}.`, from.length > 0 && askedBy(from)].filter(Boolean).join(" ");
    if (heading) parts.push({ text: heading });
    return { questionId: question.id, question: about, parts: [parts.length, parts.push(...own)] };
  });
  if (several) parts.push({ text: "An answer is to the first of these, unless it names another." });
  const [{ questionId = "", question = {} } = {}] = listed;
  const ids = questions.map(({ id, stored }) => `${id}-${stored.revision}`).join();
  const [only] = questions;
  const wording = several || only?.child ? undefined : only?.stored.wording;
  const own = wording && keptStatus(wording.message, wording.metadata);
  return {
    ...own,
    state: questions.every(({ kind }) => kind === "auth") ? "TASK_STATE_AUTH_REQUIRED" : "TASK_STATE_INPUT_REQUIRED",
    parts,
    messageId: own?.messageId ?? (several ? hash("sha256", ids).slice(0, 32) : ids),
    messageMetadata: {
      ...(only?.child ? only.stored.metadata : own?.messageMetadata),
      questionId,
      question,
      ...(questions.some(({ child }) => child) && { questions: listed }),
    },
  };
}

function describe({ stored, child }: OpenQuestion): { about: JsonObject; parts: Part[] } {
  if (child) return { about: { ...stored.about, from: stored.from }, parts: stored.parts };
  const { name, kind, schema, queue, scope, self, url, preface = [], shownAt = 0, timeout } = stored;
  const deadline = new Date(shownAt + timeout).toISOString();
  const where = url === undefined ? [] : [{ text: `Give the credential at ${url} and not in a message.` }];
  const about = compact({ name, kind, deadline, schema, queue, scope, self, url });
  return { about, parts: [...preface, ...stored.parts, ...where] };
}

/** A stand-in shows its child's question as its own, so the child's name is left out. */
function askersOf({ from }: ChildQuestion, { standIn }: Child): string[] {
  return standIn ? from.slice(1) : from;
}

function askedBy(from: readonly string[]): string {
  const through = from.slice(0, -1);
  return `${from.at(-1)} asks${through.length > 0 ? `, through ${through.join(" and ")}` : ""}:`;
}
