import { randomBytes } from "node:crypto";
import { z } from "zod";
import { readParts } from "../../../protocol/content.ts";
import { formatDuration } from "../../../protocol/duration.ts";
import { describeViolations, ErrandError, TimeoutError } from "../../../protocol/errors.ts";
import { must } from "../../../protocol/fields.ts";
import { compact, isObject, type Json, type JsonObject, quote } from "../../../protocol/json.ts";
import type { Limits } from "../../../protocol/limits.ts";
import * as option from "../../../protocol/options.ts";
import type { Question } from "../../../store/records.ts";
import { CREDENTIALS_PATH } from "../../credentials.ts";
import { toMessageParts, toRecordable } from "../../recordable.ts";
import type { Transition } from "../../state/draft.ts";
import { decisionIn, yesOrNo } from "../../state/notes.ts";
import { askAgain, openQuestion, withdraw } from "../../state/waits.ts";
import { prepareSchema } from "../../validator.ts";
import { type Operation, operationId } from "../operation.ts";
import type { Live } from "../run.ts";

type Answer = NonNullable<Question["answer"]>;
/** The value to record, or what to tell the caller before asking again. */
type Reading = { value: unknown; problem?: undefined } | { problem: string };

const escalation = option.object({
  after: option.duration,
  message: z.unknown().optional(),
  queue: option.name.optional(),
});
const questionOptions = {
  timeout: option.duration.default(24 * 3_600_000),
  signal: z.instanceof(AbortSignal, must("an AbortSignal")).optional(),
  escalate: z.preprocess((given) => [given ?? []].flat(), z.array(escalation)).default([]),
};
type QuestionOptions = z.output<z.ZodObject<typeof questionOptions>>;

const inTime = [
  ({ timeout, escalate }: QuestionOptions) => escalate.every(({ after }) => after < timeout),
  { path: ["escalate"], error: "must come before the timeout" },
] satisfies [unknown, unknown];
const scope = option.scope.optional();
const authSchema = option.object(questionOptions).refine(...inTime);
const approveSchema = option.object({ ...questionOptions, scope }).refine(...inTime);
const askSchema = option.object({ ...questionOptions, scope, schema: z.unknown().optional() }).refine(...inTime);

const APPROVAL_SCHEMA: JsonObject = {
  type: "object",
  properties: { approved: { type: "boolean" }, note: { type: "string" } },
  required: ["approved"],
};

/** Its recorded result is `{ message }`, with `checked: { data }` where there is a schema. */
export function ask(limits: Limits, what: string, name: string, content: unknown, given: unknown = {}): Live {
  const { schema, ...options } = option.parse(askSchema, given, what);
  const question = draftQuestion(limits, what, content, options);
  return (operation) => {
    const validator = schema === undefined ? undefined : prepareSchema(schema, what);
    const live = put(
      { ...question, kind: "ask", name, schema: validator?.jsonSchema },
      options.signal,
      async ({ message }) => {
        if (!validator) return { value: { message } };
        const { text, data = text } = readParts(message.parts);
        const verdict = await validator.check(data, "answer");
        if (verdict.violations)
          return { problem: `That answer does not fit: ${describeViolations(verdict.violations)}.` };
        const checked = { data: toRecordable(verdict.value, `What the schema of ${operation.label} returned`, limits) };
        return { value: { message, checked } };
      },
    );
    return live(operation);
  };
}

/** Its recorded result is the `Approval`. */
export function approve(limits: Limits, what: string, name: string, content: unknown, given: unknown = {}): Live {
  const options = option.parse(approveSchema, given, what);
  const question = draftQuestion(limits, what, content, options);
  return put({ ...question, kind: "approve", name, schema: APPROVAL_SCHEMA }, options.signal, async (answer) =>
    readApproval(answer),
  );
}

/** Its recorded result is the name of the credential among the task's secrets. */
export function requireAuth(limits: Limits, what: string, name: string, content: unknown, given: unknown = {}): Live {
  const options = option.parse(authSchema, given, what);
  const question = draftQuestion(limits, what, content, options);
  return (operation) => {
    const { env, start, task } = operation.run;
    const url = `${env.siteUrl(start.dialled)}${CREDENTIALS_PATH}/${task.id}/${randomBytes(24).toString("base64url")}`;
    const declined = (): never => {
      throw new ErrandError("DECLINED", `The request for the credential ${quote(name)} was declined.`);
    };
    return put({ ...question, kind: "auth", name, url }, options.signal, declined)(operation);
  };
}

function readApproval({ message, by, relayedFrom }: Answer): Reading {
  const { text, data } = readParts(message.parts);
  const approved = decisionIn(message.parts);
  const { note = yesOrNo(text) === undefined && text.trim() ? text : undefined } = isObject(data) ? data : {};
  if (approved === undefined) {
    return { problem: 'Please answer "yes" or "no", or send the data {"approved": true} or {"approved": false}.' };
  }
  return {
    value: {
      approved,
      ...compact({
        by: by.subject,
        onBehalfOf: by.onBehalfOf,
        relayedFrom,
        note: typeof note === "string" ? note : undefined,
      }),
    },
  };
}

function draftQuestion(
  limits: Limits,
  what: string,
  content: unknown,
  { timeout, escalate, scope }: QuestionOptions & { scope?: string },
): Pick<Question, "parts" | "timeout" | "escalations" | "scope"> {
  const escalations = escalate.map(({ after, message, queue }) => ({
    after,
    parts: message === undefined ? undefined : toMessageParts(message, `${what}'s reminder`, limits),
    queue,
  }));
  escalations.sort((a, b) => a.after - b.after);
  return { parts: toMessageParts(content, `${what}'s question`, limits), timeout, escalations, scope };
}

function put(
  question: Omit<Question, "id" | "revision">,
  signal: AbortSignal | undefined,
  read: (answer: Answer) => Promise<Reading>,
): Live {
  return async (operation) => {
    const { key, run } = operation;
    const id = operationId(run.task.id, key);
    const name = quote(question.name);
    const takeBack = (): void => void run.write((draft) => withdraw(draft, key));
    let open = operation.openWait ? undefined : await opening(operation, { ...question, id });
    while (!signal?.aborted) {
      signal?.addEventListener("abort", takeBack);
      const { answer, provided, timeout } = (await operation.wait(open)) as Question;
      signal?.removeEventListener("abort", takeBack);
      if (signal?.aborted) break;
      if (provided) return id;
      if (!answer) throw new TimeoutError(`Nobody answered ${name} within ${formatDuration(timeout)}.`);
      const reading = await read(answer);
      if (reading.problem === undefined) return reading.value as Json;
      open = (draft) => askAgain(draft, key, [{ text: reading.problem }]);
    }
    throw new ErrandError("WITHDRAWN", `The agent withdrew the question ${name}.`);
  };
}

async function opening({ run, key }: Operation, given: Omit<Question, "revision">): Promise<Transition> {
  const question = { ...run.outlet.mask(given), id: given.id, url: given.url, timeout: given.timeout };
  const parts = await run.outlet.parts(question.parts);
  const escalations: Question["escalations"] = [];
  for (const one of question.escalations)
    escalations.push({ ...one, parts: one.parts && (await run.outlet.parts(one.parts)) });
  return (draft) => openQuestion(draft, key, { ...question, parts, escalations });
}
