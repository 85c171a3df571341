import { z } from "zod";
import { jsonSchemaOf } from "../../agent/validator.ts";
import { readParts } from "../../protocol/content.ts";
import { decisionIn, yesOrNo } from "../../protocol/decisions.ts";
import { describeViolations } from "../../protocol/errors.ts";
import { flag, must } from "../../protocol/fields.ts";
import { compact, isObject, type JsonObject } from "../../protocol/json.ts";
import type { Limits } from "../../protocol/limits.ts";
import * as option from "../../protocol/options.ts";
import type { Feature, Notify } from "../feature.ts";
import { toMessageParts, toRecordable } from "../recordable.ts";
import type { Question } from "../records/wait.ts";
import type { Live, Operation, Plan } from "../run/operation.ts";
import { compileSchema } from "./compile-schema.ts";
import { type Answer, type Asked, askUntilAnswered, contentOf, type Reading, type Waiting } from "./put-question.ts";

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
const answerers = {
  scope: option.scope.optional(),
  self: flag.optional(),
  notify: (option.callback as z.ZodType<Notify>).optional(),
};
export const questionOptionsSchema = option.object(questionOptions).refine(...inTime);
const approveSchema = option.object({ ...questionOptions, ...answerers }).refine(...inTime);
const askSchema = option.object({ ...questionOptions, ...answerers, schema: z.unknown().optional() }).refine(...inTime);

const APPROVAL_SCHEMA: JsonObject = {
  type: "object",
  properties: { approved: { type: "boolean" }, note: { type: "string" } },
  required: ["approved"],
};

/** Plans `task.ask`. The recorded result is `{ message }`, plus `checked: { data }` if there is a schema. */
export function ask(
  limits: Limits,
  features: readonly Feature[],
  what: string,
  name: string,
  content: unknown,
  given: unknown = {},
): Plan {
  const { schema, ...options } = option.parse(askSchema, given, what);
  const question = buildQuestion(limits, what, content, options);
  return planFor({ ...question, kind: "ask", name, schema: jsonSchemaOf(schema) }, (operation, asked) => {
    const validator = compileSchema(operation.run, schema, what);
    return askUntilAnswered(operation, asked, waiting(features, options), async ({ message }) => {
      if (!validator) return { value: { message } };
      const { text, data = text } = readParts(message.parts);
      // Pass a copy, because a schema may modify its input.
      const verdict = await validator.check(structuredClone(data), "answer");
      if (verdict.violations)
        return { problem: `That answer does not fit: ${describeViolations(verdict.violations)}.` };
      const checked = { data: toRecordable(verdict.value, `What the schema of ${operation.label} returned`, limits) };
      return { value: { message, checked } };
    });
  });
}

/** Plans `task.approve`. The recorded result is the `Approval`. */
export function approve(
  limits: Limits,
  features: readonly Feature[],
  what: string,
  name: string,
  content: unknown,
  given: unknown = {},
): Plan {
  const options = option.parse(approveSchema, given, what);
  const question = buildQuestion(limits, what, content, options);
  return planFor({ ...question, kind: "approve", name, schema: APPROVAL_SCHEMA }, (operation, asked) =>
    askUntilAnswered(operation, asked, waiting(features, options), async (answer) => readApproval(answer)),
  );
}

function waiting(features: readonly Feature[], { signal, notify }: { signal?: AbortSignal; notify?: Notify }): Waiting {
  const sender = features.find(({ sendNotice }) => sendNotice);
  return { signal, onNotice: async (operation, question) => sender?.sendNotice?.(operation, question, notify) };
}

export function planFor(asked: Asked, live: (operation: Operation, asked: Asked) => ReturnType<Live>): Plan {
  return { live: async (operation) => live(operation, asked), content: contentOf(asked), errorsStand: true };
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

export function buildQuestion(
  limits: Limits,
  what: string,
  content: unknown,
  { timeout, escalate, scope, self, notify }: QuestionOptions & { scope?: string; self?: boolean; notify?: Notify },
): Pick<Question, "parts" | "timeout" | "escalations" | "scope" | "self" | "notice"> {
  const escalations = escalate.map(({ after, message, queue }) => ({
    after,
    parts: message === undefined ? undefined : toMessageParts(message, `${what}'s reminder`, limits),
    queue,
  }));
  escalations.sort((a, b) => a.after - b.after);
  const parts = toMessageParts(content, `${what}'s question`, limits);
  const notice = notify && { round: 0 };
  return { parts, timeout, escalations, notice, scope, self: (scope !== undefined && self) || undefined };
}
