/** Completion and validation in the body editor, both from the specification's schemas. */
import type { Completion, CompletionContext, CompletionResult } from "@codemirror/autocomplete";
import { jsonLanguage, jsonParseLinter } from "@codemirror/lang-json";
import { type Diagnostic, linter } from "@codemirror/lint";
import { type Extension, StateEffect } from "@codemirror/state";
import type { EditorView, ViewUpdate } from "@codemirror/view";
import { z } from "zod";
import { bodyShape, checkBody } from "../../src/protocol/calls/check-call.ts";
import type { Draft } from "../state/model.ts";
import { callOf } from "../state/prepare.ts";
import { VariableResolver } from "../state/variables.ts";
import { variablesOf } from "../state/workspace.ts";
import { containerAt, rangeOf } from "./json-tree.ts";

type Schema = z.core.JSONSchema.JSONSchema;

/** Says that the version, the binding or the method has changed. */
export const recheck = StateEffect.define<null>();

export function bodyAssist(draft: () => Draft): Extension {
  const needsRefresh = ({ transactions }: ViewUpdate): boolean =>
    transactions.some(({ effects }) => effects.some((effect) => effect.is(recheck)));
  return [
    jsonLanguage.data.of({ autocomplete: (context: CompletionContext) => complete(context, draft()) }),
    linter((view) => diagnose(view, draft()), { delay: 250, needsRefresh }),
  ];
}

function diagnose(view: EditorView, draft: Draft): Diagnostic[] {
  const call = callOf(draft, new VariableResolver(variablesOf()).json(view.state.doc.toString()));
  if (call.syntax) return jsonParseLinter()(view);
  return checkBody(call).map(({ path = [], message }) => ({
    ...rangeOf(view.state, path),
    severity: "error",
    message,
  }));
}

/** The schemas at `path`, through every member of a union. */
function within(schemas: Schema[], path: readonly PropertyKey[]): Schema[] {
  const choices = schemas.flatMap((schema): Schema[] => schema.anyOf ?? schema.oneOf ?? [schema]);
  const [key, ...rest] = path;
  if (key === undefined) return choices;
  const inner = choices.map((schema) => (typeof key === "number" ? schema.items : schema.properties?.[String(key)]));
  return within(
    inner.filter((schema): schema is Schema => typeof schema === "object"),
    rest,
  );
}

function complete({ state, pos, explicit }: CompletionContext, draft: Draft): CompletionResult | null {
  const line = state.sliceDoc(state.doc.lineAt(pos).from, pos);
  const [, field, typed = ""] = /(?:"(\w+)"\s*:\s*)?("?[\w./]*)$/.exec(line.slice(-200)) ?? [];
  const container = containerAt(state, pos);
  if (!container || container.isArray || (typed === "" && !explicit)) return null;
  const from = pos - typed.length;
  if (field === undefined && !/[{,]\s*$/.test(state.sliceDoc(Math.max(0, from - 1000), from))) return null;

  // Use a pattern, because the text is not valid JSON while it is being typed.
  const method = /"method"\s*:\s*"([^"]*)"/.exec(state.doc.toString())?.[1];
  const root = z.toJSONSchema(bodyShape({ ...callOf(draft, "{}"), body: { method } }), {
    io: "input",
    unrepresentable: "any",
  });
  const holders = within([root], container.path);
  const options = field === undefined ? fieldsOf(holders, container.names) : valuesOf(within(holders, [field]));
  // Also replace the closing quote that the editor added.
  const to = typed.startsWith('"') && state.sliceDoc(pos, pos + 1) === '"' ? pos + 1 : pos;
  const start = typed.replace('"', "").toLowerCase();
  return { from, to, filter: false, options: options.filter(({ label }) => label.toLowerCase().includes(start)) };
}

function fieldsOf(holders: Schema[], taken: string[]): Completion[] {
  const fields = holders.flatMap(({ properties = {}, required = [] }) =>
    Object.entries(properties).map(([label, schema]): Completion => {
      const type = typeof schema === "object" ? String(schema.type ?? "") : "";
      return { label, apply: `"${label}": `, detail: required.includes(label) ? `${type}, required` : type };
    }),
  );
  return [...new Map(fields.map((field) => [field.label, field])).values()].filter(
    ({ label }) => !taken.includes(label),
  );
}

function valuesOf(schemas: Schema[]): Completion[] {
  const values = schemas.flatMap(
    (schema): unknown[] => schema.enum ?? (schema.type === "boolean" ? [true, false] : [schema.const ?? []].flat()),
  );
  return values.map((value) => ({ label: String(value), apply: JSON.stringify(value) }));
}
