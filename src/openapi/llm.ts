/**
 * Renders a document as compact Markdown for a language model. Its text is escaped, so that it cannot forge a heading
 * or a code fence.
 */
import type { JsonObject } from "../protocol/json.ts";
import { cleanExample, redacted } from "./credentials.ts";
import { cardOf, contractPaths, isStream, labelOf, protocolOf, settingsOf, titleOf } from "./facts.ts";
import { type A2AOperation, isA2A, type Operation, type Spec } from "./model.ts";
import { References, type Target } from "./refs.ts";
import { jsonText } from "./snippets/quoting.ts";
import { valueAt } from "./text/source.ts";

const HOW_TO_CALL =
  "To call an A2A operation, send its example to its endpoint, or as its request, with the header " +
  "`A2A-Version: <version>` and a new `messageId`. JSON-RPC is a POST of the whole envelope, and HTTP 200 may hold an " +
  "`error`. gRPC is the service `lf.a2a.v1.A2AService`. Over HTTP, a stream is `text/event-stream`.";

/** The whole document, or one operation of it, with the schemas that either refers to. */
export function llmMarkdown(spec: Spec, only?: Operation): string {
  return `${llmBlocks(spec)(only ? [only] : spec.operations).join("\n\n")}\n`;
}

/** Returns a function that renders any selection of operations as paragraphs. Shared schemas are rendered once. */
export function llmBlocks(spec: Spec): (operations: Operation[]) => string[] {
  const { document = {} } = spec;
  const references = new References(document);
  const head = [`# ${line(`${redacted(spec.title) || "API"} ${spec.version}`)}`, quoted(spec.description)];
  const written = new Map<Target, string>();
  const blockOf = (target: Target): string => {
    const block = written.get(target) ?? sharedBlock(target);
    written.set(target, block);
    return block;
  };
  return (operations) => {
    const shared = references.from(operations.flatMap(contractPaths)).map(blockOf);
    return [
      ...head,
      operations.some(isA2A) ? HOW_TO_CALL : "",
      ...operations.flatMap((operation) => operationBlocks(document, operation)),
      shared.some(Boolean) ? "## Referenced by $ref" : "",
      ...shared,
    ].filter((block) => block !== "");
  };
}

function sharedBlock({ ref, path, value }: Target): string {
  // A target inside a schema is shown with that schema.
  const isPart = /^#(\/(\$defs|definitions)\/|$)/.test(ref) && !/^(\$defs|definitions)$/.test(String(path[0]));
  return isPart ? "" : fenced(code(ref), redacted(value, path.at(-1)));
}

function operationBlocks(document: JsonObject, operation: Operation): string[] {
  const rows = isA2A(operation) ? settingsOf(document, operation) : [];
  const facts = [
    `- ${line(protocolOf(operation))} operation: ${code(isA2A(operation) ? redacted(operation.operationId ?? labelOf(operation)) : operation.id)}${operation.deprecated ? " (deprecated)" : ""}`,
    ...rows.map(([label, value]) => `- ${label}: ${code(value)}`),
  ];
  const contracts = isA2A(operation)
    ? a2aBlocks(operation)
    : contractPaths(operation).map((path) => fenced(String(path.at(-1)), redacted(valueAt(document, path))));
  return [`## ${line(titleOf(operation))}`, quoted(operation.description), facts.join("\n"), ...contracts];
}

function a2aBlocks(operation: A2AOperation): string[] {
  const { example, requestSchema, responseSchema } = operation;
  const card = cardOf(operation);
  return [
    fenced("Example", example === undefined ? undefined : cleanExample(example).value),
    fenced("Request schema", redacted(requestSchema)),
    fenced(isStream(operation) ? "Response schema, of each event" : "Response schema", redacted(responseSchema)),
    fenced("Agent Card (a snapshot, not verified)", card && { ...card, signatures: undefined }),
  ];
}

/** The JSON is on one line, so it cannot close the code fence. */
function fenced(label: string, value: unknown): string {
  return value === undefined ? "" : `${label}:\n\`\`\`json\n${jsonText(value)}\n\`\`\``;
}

function oneLine(text: string): string {
  return text.replace(/[\p{Cc}\u2028\u2029\u202a-\u202e\u2066-\u2069]+/gu, " ").trim();
}

/** One line of text, with HTML, links and images escaped. */
function line(text: string): string {
  return oneLine(text).replace(/[\\<[]/g, "\\$&");
}

function quoted(text: string): string {
  const lines =
    text.trim() === ""
      ? []
      : redacted(text)
          .trim()
          .split(/\r\n?|\n/);
  return lines.map((one) => `> ${/^ */.exec(one)?.[0]}${line(one)}`.trimEnd()).join("\n");
}

function code(text: string): string {
  const longest = (text.match(/`+/g) ?? []).reduce((max, { length }) => Math.max(max, length), 0);
  const [ticks, pad] = ["`".repeat(longest + 1), longest > 0 ? " " : ""];
  return ticks + pad + oneLine(text) + pad + ticks;
}
