/** Reads the cases' file, and names the line of each mistake in it. */
import { dirname, resolve } from "node:path";
import {
  type Document,
  isAlias,
  isMap,
  isNode,
  isScalar,
  isSeq,
  LineCounter,
  parseDocument,
  type Scalar,
  visit,
  type YAMLError,
} from "yaml";
import { readText } from "../../net/documents.ts";
import { invalidOptions } from "../../protocol/errors.ts";
import { fieldPath, quote } from "../../protocol/json.ts";
import { loadAttachments } from "./case-attachments.ts";
import { type Suite, suiteSchema } from "./case-schema.ts";
import type { Expectation } from "./expectation-schema.ts";

const MAX_FILE_BYTES = 64 * 1024 * 1024;
const MAX_SHOWN_MISTAKES = 20;

export type Path = readonly PropertyKey[];

export interface Mistake {
  path: Path;
  /** Completes a sentence that starts with the field's name. */
  message: string;
  /** The key in that field whose line is meant. */
  key?: string;
}

export interface CaseFile {
  path: string;
  suite: Suite;
  lineOf(path: Path): number;
  /** Resolves a path that is written in the file. */
  near(path: string): string;
  /** Throws an error that lists the mistakes, unless there are none. */
  refuse(mistakes: Mistake[]): void;
}

export async function readCaseFile(path: string): Promise<CaseFile> {
  const text = await readText(path, MAX_FILE_BYTES).catch((cause: Error) => {
    throw invalidOptions(`Cannot read ${path}: ${cause.message}. Name a YAML file in UTF-8.`);
  });
  const lineCounter = new LineCounter();
  // The parser does not end a line at a lone CR.
  const document = parseDocument(text.replace(/\r\n?/g, "\n"), { lineCounter, merge: true, prettyErrors: false });
  const lineAt = (offset: number): number => lineCounter.linePos(offset).line || 1;
  const lineOf = (field: Path): number => lineAt(offsetOf(document, field));
  const fail = (found: [line: number, message: string][]): never => {
    const lines = found.sort(([a], [b]) => a - b).map(([line, message]) => `${path}:${line}: ${message}.`);
    const more = lines.length > MAX_SHOWN_MISTAKES ? [`…and ${lines.length - MAX_SHOWN_MISTAKES} more.`] : [];
    const all = ["No case was run. Fix this first:", ...lines.slice(0, MAX_SHOWN_MISTAKES), ...more];
    throw invalidOptions(all.join("\n"));
  };
  const refuse: CaseFile["refuse"] = (mistakes) => {
    if (mistakes.length === 0) return;
    fail(
      mistakes.map(({ path: field, message, key }) => [
        lineOf(key === undefined ? field : [...field, key]),
        `${fieldPath(field) || "The file"} ${message}`,
      ]),
    );
  };

  // Later syntax errors mostly follow from the first. A warning means that a value was not read as it was written.
  const [problem] = [...document.errors, ...document.warnings];
  if (problem) {
    const line = lineAt(problem.pos[0]);
    fail([[line, `This is not valid YAML. ${causeOf(problem, text.split(/\r\n?|\n/)[line - 1] ?? "")}`]]);
  }
  const cut = textsCutByComment(document).map(({ range, value }): [number, string] => [
    lineAt(range?.[0] ?? 0),
    `YAML reads only ${quote(String(value))} here, as " #" starts a comment. Put the text in quotes, or a space after the #`,
  ]);
  if (cut.length > 0) fail(cut);
  let given: unknown;
  try {
    // The round trip refuses an alias that contains itself.
    given = JSON.parse(JSON.stringify(document.toJS({ maxAliasCount: 10_000 })));
  } catch (error) {
    const [reason = ""] = (error as Error).message.split("\n");
    const alias = /^Unresolved alias.*: (.+)$/.exec(reason)?.[1];
    const line = text.split(/\r\n?|\n/).findIndex((one) => one.includes(`*${alias ?? ""}`)) + 1;
    fail([[line || 1, `This is not valid YAML. ${reason}. Put text that starts with * in quotes`]]);
  }
  const { data, error } = suiteSchema.safeParse(given);
  refuse(error?.issues.map((issue) => ({ ...issue, key: "keys" in issue ? issue.keys[0] : undefined })) ?? []);
  const suite = data as Suite;
  const firstAt = new Map(suite.cases.map(({ name }, at) => [name, at] as const).reverse());
  refuse(
    suite.cases.flatMap(({ name }, at) => {
      const first = firstAt.get(name) ?? at;
      if (first === at) return [];
      const message = `is ${quote(name)}, as on line ${lineOf(["cases", first, "name"])}. Give each case its own name`;
      return { path: ["cases", at, "name"], message };
    }),
  );
  const near: CaseFile["near"] = (file) => resolve(dirname(path), file);
  refuse(await loadAttachments(suite, near));
  return { path, suite, lineOf, refuse, near };
}

/** Names the mistakes that pasting from a web page causes, which the parser's own message does not. */
function causeOf({ code, message }: YAMLError, line: string): string {
  if (code === "MULTIPLE_DOCS") return 'A second document starts here: remove the "---"';
  if (line.startsWith("```")) return "Remove the Markdown fence around it";
  return /(^ *|[:-])\u00a0/.test(line) ? "The line has a no-break space: replace it with a plain one" : message;
}

/** Unquoted texts such as `Order #7`, whose end YAML silently drops as a comment. */
function textsCutByComment(document: Document): Scalar[] {
  const found: Scalar[] = [];
  visit(document, {
    Scalar(key, node) {
      if (key !== "key" && node.type === "PLAIN" && node.value !== null && /^\d/.test(node.comment ?? ""))
        found.push(node);
    },
  });
  return found;
}

/** Every expectation of the file, with its place. */
export function expectationsIn({ cases }: Suite): [Path, Expectation][] {
  return cases.flatMap(({ script, expect }, at) => [
    ...script.flatMap((step, index): [Path, Expectation][] =>
      "expect" in step ? [[["cases", at, "script", index, "expect"], step.expect]] : [],
    ),
    ...(expect ? [[["cases", at, "expect"], expect] as [Path, Expectation]] : []),
  ]);
}

/** Where the field starts, or else its nearest parent that is in the file. */
function offsetOf(document: Document, path: Path): number {
  let node: unknown = document.contents;
  let offset = document.contents?.range?.[0] ?? 0;
  for (const step of path) {
    if (isAlias(node)) node = node.resolve(document);
    const pair = isMap(node) ? node.items.find(({ key }) => isScalar(key) && String(key.value) === step) : undefined;
    const start: unknown = isSeq(node) ? node.items[Number(step)] : pair?.key;
    if (!isNode(start)) break;
    offset = start.range?.[0] ?? offset;
    node = pair ? pair.value : start;
  }
  return offset;
}
