/** Writes values as source code. Any text stays one literal, and is safe to print in a terminal. */
import { digitsOf, marked, stringifyExact, unmarkText } from "../../protocol/exact-json.ts";
import { isObject } from "../../protocol/json.ts";

const WIDTH = 72;
/** Characters that `JSON.stringify` does not escape, but that control a terminal, end a line or reorder text. */
const UNSAFE = /[\u007f-\u009f\u2028\u2029\u202a-\u202e\u2066-\u2069]/g;
const PYTHON: Record<string, string> = { true: "True", false: "False", null: "None" };

type Syntax = "json" | "typescript" | "python";

/** Escaped JSON. For a string, the result is valid in all three syntaxes. */
export function jsonText(value: unknown): string {
  return escapeUnsafe(stringifyExact(value ?? null));
}

function escapeUnsafe(json: string): string {
  return json.replace(UNSAFE, (character) => `\\u${character.charCodeAt(0).toString(16).padStart(4, "0")}`);
}

/** Whether a program's own numbers would change some digits of this value, so that it must be sent as text. */
export function needsText(value: unknown): boolean {
  return value !== undefined && stringifyExact(value) !== JSON.stringify(value);
}

export function keyText(key: string, syntax: Syntax): string {
  if (syntax !== "typescript") return jsonText(key);
  // Use a computed key, because any other form would set the prototype.
  if (key === "__proto__") return '["__proto__"]';
  return /^[a-z]\w*$/i.test(key) ? key : jsonText(key);
}

/** Writes a value as a literal, on one line if it is short. Every line but the first gets `indent`. */
export function literal(value: unknown, syntax: Syntax, indent = ""): string {
  return write(marked(value), syntax, indent);
}

function write(value: unknown, syntax: Syntax, indent: string): string {
  if (!Array.isArray(value) && !isObject(value)) {
    const text = digitsOf(value) ?? escapeUnsafe(unmarkText(JSON.stringify(value ?? null)));
    return (syntax === "python" && PYTHON[text]) || text;
  }
  const inner = indent + (syntax === "python" ? "    " : "  ");
  const items = Array.isArray(value)
    ? value.map((item) => write(item, syntax, inner))
    : Object.entries(value)
        .filter(([, item]) => item !== undefined)
        .map(([key, item]) => `${keyText(key, syntax)}: ${write(item, syntax, inner)}`);
  const [open, close] = Array.isArray(value) ? "[]" : "{}";
  const pad = syntax !== "python" && open === "{" && items.length > 0 ? " " : "";
  const line = `${open}${pad}${items.join(", ")}${pad}${close}`;
  if (items.length === 0 || (inner.length + line.length <= WIDTH - 12 && !line.includes("\n"))) return line;
  return `${open}\n${inner}${items.join(`,\n${inner}`)}${syntax === "json" ? "" : ","}\n${indent}${close}`;
}

/** Quotes text as one word for a POSIX shell. */
export function shellText(text: string): string {
  return `'${text.replaceAll("'", "'\\''")}'`;
}
