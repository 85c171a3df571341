/** Reads and checks the example of an `x-a2a`. */
import type { Call } from "../protocol/calls/call.ts";
import { checkCall, type Problem } from "../protocol/calls/check-call.ts";
import { parseExact } from "../protocol/exact-json.ts";
import { findNonJson, isObject, type Json, type JsonObject, tryParseJson } from "../protocol/json.ts";
import { cleanExample } from "./credentials.ts";
import type { Report } from "./model.ts";
import { follow } from "./refs.ts";
import { objectAt, type Path, type Source, valueAt } from "./text/source.ts";
import { MAX_DEPTH } from "./text/syntax.ts";

/** `at` is the path of the `x-a2a`. */
export function readExample(source: Source, at: Path, report: Report): { example?: Json; exampleAt: Path } {
  const document = objectAt(source.value);
  const { path, value, fault } = follow(document, [...at, "example"]);
  if (fault) report("error", "bad-example", path, `The example cannot be read. ${fault}`);
  if (fault || value === undefined || value === null) return { exampleAt: path };
  // An entry of components.examples is wrapped in an Example Object.
  const wrapper = ["value", "dataValue"].filter((key) => path.at(-2) === "examples" && key in objectAt(value));
  const exampleAt = [...path, ...wrapper.slice(0, 1)];
  const written = valueAt(document, exampleAt);
  const pasted = typeof written === "string" ? parseObject(written) : undefined;
  if (pasted)
    report("warning", "spelling", exampleAt, "The example is text to other tools. Write the JSON with no | or quotes.");
  const example = pasted ?? written;
  checkNumbers(source, written, exampleAt, report);
  for (const place of cleanExample(example).removed) {
    report("warning", "credential", [...exampleAt, ...(place as Path)], "This looks like a credential. Take it out.");
  }
  if (!isObject(example) || example.jsonrpc !== 2) return { example, exampleAt };
  report("warning", "spelling", [...exampleAt, "jsonrpc"], 'jsonrpc is a number to other tools. Write "2.0".');
  return { example: { ...example, jsonrpc: "2.0" }, exampleAt };
}

/** Parses text as a JSON object. `undefined` if it is not one. */
export function parseObject(text = ""): JsonObject | undefined {
  const json = tryParseJson(text, parseExact);
  return isObject(json) && !findNonJson(json, MAX_DEPTH) ? json : undefined;
}

/** Warns of an unquoted postcode or long id, which is read as a number and loses digits. */
function checkNumbers(source: Source, node: Json | undefined, path: Path, report: Report): void {
  if (typeof node === "object" && node !== null) {
    for (const [key, child] of Object.entries(node)) checkNumbers(source, child, [...path, key], report);
  }
  const typed = typeof node === "number" ? (source.typedAt(path) ?? "") : "";
  if (/^(0\d+|-?[1-9]\d*)$/.test(typed) && typed !== String(node)) {
    report("warning", "spelling", path, "This number loses digits in many programs. If it is an id, put it in quotes.");
  }
}

export function checkExample(call: Call, at: Path, report: Report): void {
  for (const problem of checkCall(call)) {
    const path = [...at, ...((problem.path ?? []) as Path)];
    report(isFatal(problem) ? "error" : "warning", "bad-example", path, problem.message);
  }
}

/** An agent must ignore a field that it does not know (§5.7), so such an example can still be sent. */
export function isFatal({ message }: Problem): boolean {
  return !/ is not a field in A2A [\d.]+$/.test(message);
}
