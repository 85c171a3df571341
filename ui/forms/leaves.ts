/** The fields that hold one value. */
import { tryParseJson } from "../../src/protocol/json.ts";
import { type Base, type Field, SECRET_KEY, type Typed } from "./field.ts";
import { literalsOf, type Shape } from "./schema.ts";

/** A number as people type it: with a plus, leading zeros, or no digit on one side of the point. */
const NUMBER = /^(?:\+|(-))?(?=\.?\d)0*(\d*)(?:\.(\d*))?(e[+-]?\d+)?$/i;

export function choiceField(typed: Typed, members: Shape[], base: Base, initial: unknown): Field {
  const options = members.flatMap(({ schema }) =>
    (literalsOf(schema) ?? []).map((value): [string, string] => [
      JSON.stringify(value),
      "const" in schema && typeof schema.title === "string" && members.length > 1 ? schema.title : captionOf(value),
    ]),
  );
  if (options.length === 1 && base.required) return { ...base, kind: "constant", json: options[0]?.[0] };
  const wanted = typed[base.key] ?? JSON.stringify(initial);
  const json = options.find(([value]) => value === wanted)?.[0];
  return { ...base, kind: "choice", options, text: json ?? "", json };
}

export function leafField(typed: Typed, base: Base, initial: unknown): Field {
  const { type, format, writeOnly } = base.schema;
  if (type === "string") {
    const kind = format === "password" || writeOnly === true ? "password" : "text";
    const key = kind === "password" ? SECRET_KEY + base.key : base.key;
    const text = typed[key] ?? (typeof initial === "string" ? initial : "");
    return { ...base, key, kind, text, json: text === "" ? undefined : JSON.stringify(text) };
  }
  const kind = type === "number" || type === "integer" ? "number" : "json";
  const text = typed[base.key] ?? JSON.stringify(initial ?? undefined) ?? "";
  if (text.trim() === "") return { ...base, kind, text, json: undefined };
  const json = kind === "number" ? numberIn(text) : tryParseJson(text) === undefined ? undefined : text;
  const rule = kind === "number" ? "Must be a number, such as 12 or 0.5." : 'Must be JSON. Put text in "quotes".';
  return { ...base, kind, text, json, problem: json === undefined ? rule : undefined };
}

export function captionOf(value: unknown): string {
  if (typeof value === "boolean") return value ? "Yes" : "No";
  return typeof value === "string" && value !== "" ? value : JSON.stringify(value);
}

function numberIn(text: string): string | undefined {
  const match = NUMBER.exec(text.trim());
  if (!match) return undefined;
  const [, minus = "", whole, fraction, exponent = ""] = match;
  return `${minus}${whole || "0"}${fraction ? `.${fraction}` : ""}${exponent}`;
}
