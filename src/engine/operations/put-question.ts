/** Asks a question until it has a valid answer. An answer counts only for the wording that the code has now. */

import { formatDuration } from "../../protocol/duration.ts";
import { ErrandError, TimeoutError } from "../../protocol/errors.ts";
import { type Json, quote } from "../../protocol/json.ts";
import type { Question } from "../records/wait.ts";
import { isQuestion } from "../records/wait.ts";
import { hasChanged } from "../run/calls.ts";
import { type OperationContent, textOf } from "../run/content.ts";
import { holdForChange, replayAgain } from "../run/holds.ts";
import { type Operation, operationId } from "../run/operation.ts";
import { digestOfContent } from "../run/requests.ts";
import type { Transition } from "../transaction.ts";
import { askAgain, openQuestion, replaceQuestion, withdraw } from "../transitions/waits.ts";

export type Asked = Omit<Question, "id" | "revision"> & { id?: string };
export type Answer = NonNullable<Question["answer"]>;
/** The value to record, or what to tell the caller before asking again. */
export type Reading = { value: unknown; problem?: undefined } | { problem: string };

export interface Waiting {
  /** Withdraws the question. */
  signal?: AbortSignal;
  /** Called when its notice is due. Resolves to the transition that marks it as sent. */
  onNotice?(operation: Operation, question: Question): Promise<Transition | undefined>;
}

const CHANGED = "The question has changed since it was put, so your answer did not count. It is now:";

const SECOND_PERSON = "This question now needs a second person, so the answer did not count.";

/** The content that an answer applies to. An approval's schema never changes, so it is left out. */
export function contentOf({ kind, parts, schema, scope }: Asked): OperationContent {
  return { parts, details: { schema: kind === "ask" ? schema : undefined, scope } };
}

export async function askUntilAnswered(
  operation: Operation,
  asked: Asked,
  { signal, onNotice }: Waiting,
  read: (answer: Answer) => Promise<Reading>,
): Promise<Json> {
  const { key, run, openWait } = operation;
  const name = quote(asked.name);
  const onAbort = (): void => void run.write((tx) => withdraw(tx, key));
  const earlier = isQuestion(openWait) ? openWait : undefined;
  let outdated = earlier !== undefined && isOutdated(operation, earlier);
  let open: Transition | undefined;
  if (!earlier) {
    const question = await masked(operation, asked, asked.id ?? operation.id);
    open = (tx) => openQuestion(tx, key, { ...question, preface: operation.preface });
  } else if (!outdated) {
    if (operation.call.logged?.digest === undefined) operation.logContent(earlier.parts);
    const { notice } = asked;
    // A deploy has added a `notify` to a question that waits for its turn.
    if (notice && !earlier.notice && earlier.shownAt === undefined)
      open = (tx) => void Object.assign(tx.task.waits.get(key) ?? {}, { notice });
  } else if (earlier.shownAt === undefined && earlier.settledAt === undefined) {
    // A question that was shown is replaced only after its answer, or a plain "yes" could approve unseen text.
    open = await replacement(operation, asked, earlier);
    outdated = false;
  }
  while (!signal?.aborted) {
    signal?.addEventListener("abort", onAbort);
    let settled = (await operation.wait(open)) as Question;
    while (settled.settledAt === undefined)
      settled = (await operation.wait(await onNotice?.(operation, settled))) as Question;
    const { id, answer, provided, timeout } = settled;
    signal?.removeEventListener("abort", onAbort);
    if (signal?.aborted) break;
    if (!answer && !provided) throw new TimeoutError(`Nobody answered ${name} within ${formatDuration(timeout)}.`);
    if (outdated) {
      open = await replacement(operation, asked, settled);
      outdated = false;
      continue;
    }
    if (!answer) return id;
    // The stored question may have had `self: true`, which the code has since removed.
    const reading = answer.byRequester && !asked.self ? { problem: SECOND_PERSON } : await read(answer);
    if (reading.problem === undefined) return reading.value as Json;
    open = (tx) => askAgain(tx, key, [{ text: reading.problem }], asked.self);
  }
  throw new ErrandError("WITHDRAWN", `The agent withdrew the question ${name}.`);
}

/** If the journal has no digest of the question, the stored question is compared. */
function isOutdated({ call, run }: Operation, stored: Question): boolean {
  const digest = call.logged?.digest ?? digestOfContent(run, contentOf(stored));
  return hasChanged({ digest: call.digest, logged: { ...call.logged, digest } });
}

/** Masks and scans the question. Its content is journaled with the operation's next write. */
async function masked(operation: Operation, asked: Asked, id: string): Promise<Omit<Question, "revision">> {
  const { redactor } = operation.run;
  const question = { ...redactor.mask(asked), id, url: asked.url, timeout: asked.timeout };
  const parts = await redactor.parts(question.parts);
  const escalations: Question["escalations"] = [];
  for (const one of question.escalations)
    escalations.push({ ...one, parts: one.parts && (await redactor.parts(one.parts)) });
  operation.logContent(parts);
  return { ...question, parts, escalations };
}

/** Replaces `old` with the code's current wording, or holds the task if the wording differs on every run. */
async function replacement(operation: Operation, asked: Asked, old: Question): Promise<Transition> {
  const { run, key, call, plan, label } = operation;
  const { loadId } = run.agent;
  const { doubted } = run.options;
  const version = `${key} ${call.digest}`;
  if (old.changedBy !== undefined && doubted !== version) {
    if (old.changedBy !== loadId && !doubted?.startsWith(`${key} `)) {
      // A second deploy may have changed it. In that case another replay gives the same wording.
      return run.windDown(async () => replayAgain(run, { doubted: version }), key);
    }
    const why = `${label} asks something else each time that the code runs. Compute what it shows in a step`;
    return run.windDown(() => holdForChange(run, call, plan, { why, was: textOf(contentOf(old)) }), key);
  }
  run.redactor.log.warn(
    { ...run.logFields, operation: label },
    "A question has changed since it was put, and is put anew",
  );
  // A new id refuses answers to the old question. A credential request keeps its id, and gets a new link.
  const id = old.kind === "auth" ? old.id : operationId(old.id, version);
  const question = await masked(operation, asked, id);
  const preface = old.shownAt === undefined ? undefined : [{ text: CHANGED }];
  return (tx) => replaceQuestion(tx, key, { ...question, preface, changedBy: loadId });
}
