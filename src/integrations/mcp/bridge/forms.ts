/** Converts a task's question to an MCP elicitation, and the reply to an answer. */
import { type ElicitRequestFormParams, specTypeSchemas } from "@modelcontextprotocol/server";
import { isWebUrl } from "../../../net/origins.ts";
import type { Content } from "../../../protocol/content.ts";
import { isObject, type JsonObject } from "../../../protocol/json.ts";
import { type Question, questionsOf } from "../../../protocol/questions.ts";
import { renderMessage, renderParts } from "../../../protocol/rendering.ts";
import { isInterrupted } from "../../../protocol/states.ts";
import type { Task } from "../../../protocol/types.ts";
import type { Elicitation, Reply } from "./host.ts";

type Fields = ElicitRequestFormParams["requestedSchema"];
type Field = Fields["properties"][string];

interface Form {
  fields: Fields;
  read(content: Record<string, unknown>): Content | undefined;
}

export interface OpenQuestion extends Question {
  /** Identifies the question within its task, even if the agent gives no ids. */
  key: string;
  wantsCredential: boolean;
}

const FORMATS: unknown[] = ["email", "uri", "date", "date-time"];
/** How much of the task's artifacts is shown before a question, which is often about them. */
const MAX_PREFACE_LENGTH = 1500;

const APPROVAL: Form = {
  fields: {
    type: "object",
    properties: {
      approved: { type: "boolean", title: "Approve", description: "Yes or no" },
      note: { type: "string", title: "Note" },
    },
    required: ["approved"],
  },
  read: ({ approved, note }) =>
    typeof approved === "boolean" ? { data: { approved, note: note || undefined } } : undefined,
};

export function openQuestions({ status }: Task): OpenQuestion[] {
  if (!isInterrupted(status.state)) return [];
  return questionsOf(status).map((question) => ({
    ...question,
    key: question.id ?? status.message?.messageId ?? "",
    wantsCredential: status.state === "TASK_STATE_AUTH_REQUIRED" || question.kind === "auth",
  }));
}

export function questionText({ parts, wantsCredential }: OpenQuestion): string {
  return renderMessage(parts).trim() || `The agent waits for ${wantsCredential ? "a credential" : "an answer"}.`;
}

export function truncate(text: string, maxLength: number): string {
  return text.length > maxLength ? `${text.slice(0, maxLength).replace(/\p{Surrogate}$/u, "")}… (cut short)` : text;
}

/** `undefined` if the question does not fit a form. The person has already seen the first `shown` artifacts. */
export function elicitationOf(
  agent: string,
  task: Task,
  question: OpenQuestion,
  shown: number,
): Elicitation | undefined {
  const asking = `${question.asker ?? agent} asks: ${questionText(question)}`;
  if (question.wantsCredential) {
    const { link = "" } = question;
    return isWebUrl(link) ? { mode: "url", message: asking, url: link } : undefined;
  }
  const form = formOf(question);
  if (!form) return undefined;
  const delivered = (task.artifacts ?? []).slice(shown).map(({ parts }) => renderParts(parts).trim());
  const preface = truncate(delivered.filter(Boolean).join("\n\n"), MAX_PREFACE_LENGTH);
  return { mode: "form", message: preface ? `${preface}\n\n${asking}` : asking, requestedSchema: form.fields };
}

export function fitsForm(question: OpenQuestion): boolean {
  return !question.wantsCredential && formOf(question) !== undefined;
}

/** Declining an approval form means "no". Any other form that was not filled in leaves its question open. */
export function answerOf(question: OpenQuestion, { action, content }: Reply): Content | undefined {
  if (question.wantsCredential) return undefined;
  if (action === "decline" && question.kind === "approve") return { data: { approved: false } };
  return action === "accept" ? formOf(question)?.read(content ?? {}) : undefined;
}

function formOf({ kind, schema = { type: "string" } }: Question): Form | undefined {
  if (kind === "approve") return APPROVAL;
  if (isObject(schema.properties)) return formOfObject(schema.properties, schema.required);
  const answer = fieldOf({ title: "Answer", ...schema });
  return (
    answer && {
      fields: { type: "object", properties: { answer }, required: ["answer"] },
      read: ({ answer: given }) =>
        given === undefined || typeof given === "string" ? given || undefined : { data: given },
    }
  );
}

/** A form has no nesting. A property that it cannot show is left out if it is optional. */
function formOfObject(schemas: Record<string, unknown>, wanted: JsonObject[string]): Form | undefined {
  const required = Array.isArray(wanted) ? wanted.map(String) : [];
  const shown = Object.entries(schemas).flatMap(([name, schema]) => {
    const field = fieldOf(schema);
    return field ? [[name, field] as const] : [];
  });
  const properties = Object.fromEntries(shown);
  if (shown.length === 0 || !required.every((name) => Object.hasOwn(properties, name))) return undefined;
  return { fields: { type: "object", properties, required }, read: (data) => ({ data }) };
}

/** Keywords that a form does not know are dropped. The agent still checks them, and asks again. */
function fieldOf(schema: unknown): Field | undefined {
  // MCP forbids a form to ask for a secret.
  if (!isObject(schema) || schema.format === "password" || schema.writeOnly === true) return undefined;
  const { format, ...rest } = schema;
  const candidate = {
    ...(Array.isArray(rest.enum) && { type: "string" }),
    ...rest,
    ...(FORMATS.includes(format) && { format }),
  };
  const result = specTypeSchemas.PrimitiveSchemaDefinition["~standard"].validate(candidate);
  return result.issues ? undefined : result.value;
}
