/** A YAML file that reports errors with line numbers. Errors never quote a value, which may be a secret. */
import { type Document, isMap, isNode, isScalar, isSeq, LineCounter, parseDocument, visit } from "yaml";
import { readText } from "../../net/documents.ts";
import { ErrandError, invalidOptions } from "../../protocol/errors.ts";
import { fieldPath } from "../../protocol/json.ts";

const MAX_PROBLEMS = 10;
/** Text that is copied from a web page may have a no-break space in its indentation, or after a key. */
const NO_BREAK_SPACE = /^ *(?:-|[\w$./-]+:)? *\u00a0/m;

export interface Problem {
  path: readonly PropertyKey[];
  /** Completes a sentence that begins with the path. */
  message: string;
  /** The key under `path` whose line number is reported. */
  key?: string;
}

export class Source {
  readonly path: string;
  readonly #document: Document;
  readonly #lines = new LineCounter();

  constructor(path: string, text: string) {
    this.path = path;
    // The parser does not end a line at a lone CR, so a comment would hide every rule after it.
    const lines = text.replace(/\r\n?/g, "\n");
    this.#document = parseDocument(lines, { lineCounter: this.#lines, merge: true, prettyErrors: false });
    const pasted = lines.search(NO_BREAK_SPACE);
    if (pasted >= 0) throw this.#error([[pasted, "This line has a no-break space. Type a plain one in its place."]]);
    // A warning means that a value was not read as it was written.
    const [fault] = [...this.#document.errors, ...this.#document.warnings];
    if (!fault) return;
    const [offset] = fault.pos;
    const hint = lines.startsWith("${", offset - 1) ? " Inside { } or [ ], put a variable in quotes." : "";
    const summary = fault.code === "MULTIPLE_DOCS" ? "It has several documents" : fault.message.replace(/:.*/s, "");
    throw this.#error([[offset, `This is not valid YAML. ${summary}.${hint}`]]);
  }

  static async read(path: string): Promise<Source> {
    const text = await readText(path).catch((cause: Error) => {
      throw new ErrandError("INVALID_OPTIONS", `Cannot read ${path} as YAML in UTF-8: ${cause.message}.`, { cause });
    });
    return new Source(path, text);
  }

  /** Its content, with each `${NAME}` in a value filled in. */
  content(env: NodeJS.ProcessEnv): unknown {
    const faults: [number, string][] = [];
    const document = this.#document.clone();
    visit(document, {
      Alias(_, alias) {
        if (!alias.resolve(document)) faults.push([alias.range?.[0] ?? 0, "No anchor comes before this alias."]);
      },
      Scalar(role, node) {
        if (role === "key" || typeof node.value !== "string") return;
        node.value = fill(node.value, env, (fault) => faults.push([node.range?.[0] ?? 0, fault]));
      },
    });
    if (faults.length > 0) throw this.#error(faults);
    try {
      return document.toJS();
    } catch (error) {
      throw this.#error([[0, `This is not valid YAML. ${(error as Error).message.replace(/:.*/s, "")}.`]]);
    }
  }

  refuse(problems: readonly Problem[]): void {
    if (problems.length === 0) return;
    throw this.#error(
      problems.map(({ path, key, message }) => [
        this.#offsetOf(key === undefined ? path : [...path, key]),
        `${fieldPath(path) || "The file"} ${message}.`,
      ]),
    );
  }

  /** The offset of a key or an item. If it is missing or comes from an alias, the offset of its nearest ancestor. */
  #offsetOf(path: readonly PropertyKey[]): number {
    let node: unknown = this.#document.contents;
    let offset = (isNode(node) && node.range?.[0]) || 0;
    for (const step of path) {
      const pair = isMap(node) ? node.items.find(({ key }) => isScalar(key) && String(key.value) === step) : undefined;
      node = isSeq(node) ? node.items[Number(step)] : pair?.value;
      const mark = pair?.key ?? node;
      offset = (isNode(mark) ? mark.range?.[0] : undefined) ?? offset;
    }
    return offset;
  }

  #error(faults: [offset: number, sentence: string][]): ErrandError {
    const first = faults.sort(([a], [b]) => a - b).slice(0, MAX_PROBLEMS);
    const lines = first.map(([offset, sentence]) => `${this.path}:${this.#lines.linePos(offset).line}: ${sentence}`);
    return invalidOptions(lines.join("\n"));
  }
}

function fill(written: string, env: NodeJS.ProcessEnv, report: (fault: string) => void): string {
  // Reject `$NAME` and a malformed `${…}`, which would otherwise be sent to an upstream as a literal credential.
  if (/(^|\s)\$[A-Z_][A-Z\d_]*$|\$\{(?!\w+\})/.test(written))
    report(`Write a variable as \${NAME}: in braces, with nothing else in them.`);
  return written.replace(/\$\{(\w+)\}/g, (_, name: string) => {
    const value = Object.hasOwn(env, name) ? env[name]?.trim() : undefined;
    if (!value) report(`The variable ${name} is not set, or is empty. Set it.`);
    return value ?? "";
  });
}
