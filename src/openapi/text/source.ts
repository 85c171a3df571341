/** A YAML or JSON text, read so that every value can be traced to its line. */
import {
  type Alias,
  isAlias,
  isMap,
  isPair,
  isScalar,
  isSeq,
  LineCounter,
  type Node,
  type Pair,
  parseDocument,
  type Scalar,
} from "yaml";
import { ErrandError } from "../../protocol/errors.ts";
import { noteDigits } from "../../protocol/exact-json.ts";
import { isObject, type Json, type JsonObject, quote } from "../../protocol/json.ts";
import { describeParserError, findJsonFault, hintAt, MAX_DEPTH } from "./syntax.ts";

export type Path = readonly (string | number)[];

/** Limits how much aliases may expand the document, counted in values and characters. */
const MAX_ALIAS_EXPANSION = 2_000_000;

/** The text cannot be read at all. */
export class SourceError extends ErrandError {
  readonly line: number;

  constructor(line: number, message: string) {
    super("INVALID_SPEC", message);
    this.line = line;
  }
}

export class Source {
  /** Caches the last parse. Parsing is most of the cost of an edit, which reads the same text several times. */
  static #latest: { text: string; source: WeakRef<Source> } | undefined;

  /** If the name ends in `.json`, the text must be strict JSON, as other programs require. */
  static of(text: string, fileName = ""): Source {
    const mustBeJson = /\.json$/i.test(fileName);
    const known = Source.#latest?.text === text ? Source.#latest.source.deref() : undefined;
    if (known && (known.isJson || !mustBeJson)) return known;
    const source = new Source(text, mustBeJson);
    Source.#latest = { text, source: new WeakRef(source) };
    return source;
  }

  /** The text without a BOM, and with a line feed for each lone CR. Node offsets refer to this text. */
  readonly text: string;
  readonly isJson: boolean;
  readonly root: Node | null;
  readonly value: Json;
  readonly warnings: { line: number; message: string }[];
  readonly #lines = new LineCounter();
  readonly #anchors = new Map<string, Node>();
  readonly #targets = new Map<Alias, Node>();
  readonly #pairs = new Map<Node, Map<string | undefined, Pair>>();
  readonly #open = new Set<Node>();
  #repeated = 0;

  private constructor(text: string, mustBeJson: boolean) {
    this.text = text.replace(/^\uFEFF/, "").replace(/\r(?!\n)/g, "\n");
    const { contents, errors, warnings } = parseDocument(this.text, {
      lineCounter: this.#lines,
      keepSourceTokens: true,
      prettyErrors: false,
      resolveKnownTags: false,
      schema: "core",
      // The parser's own check is quadratic.
      uniqueKeys: false,
    });
    const jsonFault = findJsonFault(this.text);
    this.isJson = jsonFault === undefined;
    if (jsonFault && mustBeJson && this.text.trim() !== "") {
      throw this.#syntaxError(jsonFault.offset, `This is not valid JSON: ${jsonFault.message}.`);
    }
    const [error] = errors;
    if (error) throw this.#syntaxError(error.pos[0], describeParserError(error));
    this.warnings = warnings.map((one) => ({ line: this.lineAt(one.pos[0]), message: describeParserError(one) }));
    this.root = contents;
    this.value = this.#read(contents, 0);
  }

  lineAt(offset: number): number {
    return Math.max(1, this.#lines.linePos(offset).line);
  }

  /** The line of a value or, if it is missing, of its nearest ancestor. */
  lineOf(path: Path): number {
    return this.lineAt(this.#find(path).offset);
  }

  /** A scalar as it was typed, such as `1.0` for the number 1. */
  typedAt(path: Path): string | undefined {
    const { node } = this.#find(path);
    return isScalar(node) ? node.source : undefined;
  }

  #find(path: Path): { node: unknown; offset: number } {
    let node: unknown = this.root;
    let offset = this.root?.range?.[0] ?? 0;
    for (const key of path) {
      const pair = this.#pairOf(node, String(key));
      const child = isSeq(node) ? node.items[Number(key)] : pair?.value;
      const start = ((pair?.key ?? child) as Node | undefined)?.range?.[0];
      if (start === undefined) return { node: undefined, offset };
      [node, offset] = [this.#follow(child), start];
    }
    return { node, offset };
  }

  #follow(node: unknown): unknown {
    return isAlias(node) ? this.#targets.get(node) : node;
  }

  #pairOf(node: unknown, key: string): Pair | undefined {
    if (!isMap(node)) return undefined;
    const pairs = this.#pairs.get(node) ?? new Map(node.items.map((pair) => [keyOf(pair), pair]));
    this.#pairs.set(node, pairs);
    const own = pairs.get(key);
    if (own) return own;
    const merged = pairs.get("<<")?.value;
    for (const base of isSeq(merged) ? merged.items : [merged]) {
      const inherited = this.#pairOf(this.#follow(base), key);
      if (inherited) return inherited;
    }
    return undefined;
  }

  #syntaxError(offset: number, message: string): SourceError {
    const line = this.lineAt(offset);
    const written = this.text.slice(this.#lines.lineStarts[line - 1], this.#lines.lineStarts[line]);
    const hint = hintAt(this.text, offset, written);
    return new SourceError(line, hint ? `${message} ${hint}` : message);
  }

  #fail(node: unknown, message: string): never {
    throw new SourceError(this.lineAt((node as Node | null)?.range?.[0] ?? 0), message);
  }

  /** `via` is the alias that is being expanded. */
  #read(given: unknown, depth: number, via?: Alias): Json {
    const node = given as Node | null;
    if (node === null) return null;
    if (depth > MAX_DEPTH) this.#fail(via ?? node, `The document nests deeper than ${MAX_DEPTH} levels.`);
    if (via) this.#repeated += 4 + (isScalar(node) ? (node.source?.length ?? 0) / 4 : 0);
    if (this.#repeated > MAX_ALIAS_EXPANSION) this.#fail(via, "The aliases repeat too much of the document. Use $ref.");
    if (isAlias(node)) return this.#read(this.#targetOf(node), depth, via ?? node);
    if (node.anchor && !via) this.#anchors.set(node.anchor, node);
    if (isScalar(node)) return jsonOf(node);
    this.#open.add(node);
    const value = isSeq(node)
      ? node.items.map((item) => this.#read(item, depth + 1, via))
      : this.#readPairs(node.items, depth + 1, via);
    this.#open.delete(node);
    for (const [at, item] of node.items.entries()) {
      const [key, child] = isPair(item) ? [keyOf(item) ?? "", this.#follow(item.value)] : [at, this.#follow(item)];
      if (isScalar(child) && typeof child.value === "number") noteDigits(value, key, child.source ?? "");
    }
    return value;
  }

  #targetOf(alias: Alias): Node {
    const target = this.#targets.get(alias) ?? this.#anchors.get(alias.source);
    const name = quote(`*${alias.source}`);
    if (!target)
      return this.#fail(alias, `The alias ${name} has no anchor before it. If it is text, put it in quotes.`);
    if (this.#open.has(target)) this.#fail(alias, `The alias ${name} is inside its own anchor. Use $ref.`);
    this.#targets.set(alias, target);
    return target;
  }

  #readPairs(pairs: Pair[], depth: number, via: Alias | undefined): JsonObject {
    const entries = new Map<string, Json>();
    const written = new Map<string, Node>();
    for (const pair of pairs) {
      const key =
        keyOf(pair) ?? this.#fail(pair.key, "A key must be text. If this is a {{template}}, put it in quotes.");
      const first = written.get(key)?.range?.[0];
      if (first !== undefined) {
        this.#fail(pair.key, `The key ${quote(key)} is also on line ${this.lineAt(first)}. Keep one of the two.`);
      }
      written.set(key, pair.key as Node);
      const value = this.#read(pair.value, depth, via);
      if (!isMerge(pair)) entries.set(key, value);
      for (const base of isMerge(pair) ? [value].flat() : []) {
        if (!isObject(base)) this.#fail(pair.key, "<< merges mappings, and this is something else.");
        for (const [name, one] of Object.entries(base)) if (!entries.has(name)) entries.set(name, one as Json);
      }
    }
    return Object.fromEntries(entries);
  }
}

/** Normalizes numbers that do not survive a JSON round trip, which would count as changed in every edit. */
function jsonOf({ value, source }: Scalar): Json {
  if (typeof value !== "number") return value as Json;
  return Number.isFinite(value) ? value || 0 : String(source);
}

/** A key is text, so that `200:` is the same as `"200":`. */
export function keyOf({ key }: Pair): string | undefined {
  return isScalar(key) ? (key.source ?? "") : undefined;
}

export function isMerge({ key }: Pair): boolean {
  return isScalar(key) && key.type === "PLAIN" && key.source === "<<";
}

export function valueAt(root: Json | undefined, path: Path): Json | undefined {
  const child = (node: Json | undefined, key: string | number): Json | undefined =>
    typeof node === "object" && node !== null && Object.hasOwn(node, key) ? Reflect.get(node, key) : undefined;
  return path.reduce(child, root);
}

export function objectAt(root: Json | undefined, ...path: Path): JsonObject {
  const value = valueAt(root, path);
  return isObject(value) ? value : {};
}

export function textAt(root: Json | undefined, ...path: Path): string | undefined {
  const value = valueAt(root, path);
  return typeof value === "string" && value !== "" ? value : undefined;
}
