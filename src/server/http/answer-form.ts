/** The form of a question, and the answer that its fields make. */

import { html } from "hono/html";
import type { Question } from "../../engine/records/wait.ts";
import { A2AError } from "../../protocol/errors.ts";
import { compact, isObject, type Json, tryParseJson } from "../../protocol/json.ts";
import { visible } from "../../protocol/printable.ts";
import type { Part } from "../../protocol/types.ts";
import type { Html } from "./link-page.ts";

type Schema = Record<string, unknown>;

interface Field {
  /** The name of its control. */
  name: string;
  label: string;
  schema: Schema;
  isRequired: boolean;
}

/** `typed` is what the person last sent, so that a refused answer need not be typed again. */
export function formFor(question: Question, typed: URLSearchParams): Html {
  if (question.kind === "approve") {
    return html`<form method="post">
<label>Note <small>Optional</small><textarea name="note" rows="2">
${typed.get("note")}</textarea></label>
<div class="buttons"><button name="approved" value="false">Reject</button><button class="main" name="approved" value="true">Approve</button></div>
</form>`;
  }
  const controls = fieldsOf(question).map((field) => {
    const { title = field.label, description = field.isRequired ? undefined : "Optional" } = field.schema;
    const hint = [
      description,
      isPlain(field.schema) ? undefined : `As JSON, of this schema: ${JSON.stringify(field.schema)}`,
    ];
    const hints = hint.flatMap((one) => (one === undefined ? [] : html`<small>${visible(String(one))}</small>`));
    return html`<label>${visible(String(title))} ${hints}${controlFor(field, typed.get(field.name))}</label>`;
  });
  return html`<form method="post">${controls}<div class="buttons"><button class="main">Send</button></div></form>`;
}

export function answerIn(question: Question, typed: URLSearchParams): Part[] {
  // A browser sends each line break as CRLF.
  const read = (name: string): string => (typed.get(name) ?? "").replaceAll("\r\n", "\n");
  if (question.kind === "approve") {
    if (!["true", "false"].includes(read("approved")))
      throw refusal('Choose Approve or Reject, or send "approved=true".');
    return [{ data: compact({ approved: read("approved") === "true", note: read("note").trim() || undefined }) }];
  }
  const entries = fieldsOf(question).flatMap((field) => {
    const text = read(field.name);
    if (text.trim() === "" && field.isRequired) throw refusal(`${field.label} is needed.`);
    return text.trim() === "" ? [] : [[field.label, readField(field, text)] as const];
  });
  if (propertiesOf(question)) return [{ data: Object.fromEntries(entries) }];
  const value = entries[0]?.[1];
  return [typeof value === "string" ? { text: value } : { data: value }];
}

function propertiesOf({ schema }: Question): Schema | undefined {
  return isObject(schema?.properties) && Object.keys(schema.properties).length > 0 ? schema.properties : undefined;
}

function fieldsOf(question: Question): Field[] {
  const { schema = { type: "string" } } = question;
  const properties = propertiesOf(question);
  if (!properties) return [{ name: "answer", label: "Your answer", schema, isRequired: true }];
  const required = Array.isArray(schema.required) ? schema.required : [];
  return Object.entries(properties).map(([name, one]) => ({
    name,
    label: name,
    schema: isObject(one) ? one : {},
    isRequired: required.includes(name),
  }));
}

function choicesOf(schema: Schema): Json[] | undefined {
  if (Array.isArray(schema.enum)) return schema.enum;
  return schema.type === "boolean" ? [true, false] : undefined;
}

function isPlain(schema: Schema): boolean {
  return choicesOf(schema) !== undefined || ["string", "number", "integer"].includes(schema.type as string);
}

function asText(choice: Json): string {
  return typeof choice === "string" ? choice : JSON.stringify(choice);
}

function controlFor({ name, schema, isRequired }: Field, typed: string | null): Html {
  const value = typed ?? (schema.default === undefined ? "" : asText(schema.default as Json));
  const shared = html`name="${name}" ${isRequired ? "required" : ""}`;
  const choices = choicesOf(schema);
  if (choices) {
    const options = choices.map((choice) => {
      const label = typeof choice === "boolean" ? (choice ? "Yes" : "No") : visible(asText(choice));
      return html`<option value="${asText(choice)}" ${asText(choice) === value ? "selected" : ""}>${label}</option>`;
    });
    return html`<select ${shared}><option value="">Choose…</option>${options}</select>`;
  }
  if (schema.type === "number" || schema.type === "integer")
    return html`<input type="number" step="${schema.type === "integer" ? 1 : "any"}" ${shared} value="${value}">`;
  if (schema.type === "string" && name !== "answer")
    return html`<input type="${schema.format === "date" ? "date" : "text"}" ${shared} value="${value}">`;
  // HTML drops a line break that follows the tag.
  return html`<textarea ${shared} rows="3">
${value}</textarea>`;
}

function readField({ label, schema }: Field, text: string): Json {
  const choice = choicesOf(schema)?.find((one) => asText(one) === text);
  if (choice !== undefined) return choice;
  if (schema.type === "string") return text;
  if (isPlain(schema) && Number.isFinite(Number(text))) return Number(text);
  const value = tryParseJson(text);
  if (value === undefined)
    throw refusal(`${label} must be ${isPlain(schema) ? "a number, or one of its choices" : "JSON"}.`);
  return value;
}

function refusal(message: string): A2AError {
  return new A2AError("INVALID_PARAMS", message);
}
