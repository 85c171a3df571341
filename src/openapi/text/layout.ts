/** Finds positions in a document's text, and formats new values to match the text around them. */

import type { ScalarTag, YAMLMap, YAMLSeq } from "yaml";
import { type CST, Document, isCollection, isMap, isScalar, type Node, type Pair, type Scalar, visit } from "yaml";
import { digitsOf, unmarked, unmarkText } from "../../protocol/exact-json.ts";
import type { Json } from "../../protocol/json.ts";
import { isMerge, keyOf, type Source } from "./source.ts";

export type Collection = YAMLMap | YAMLSeq;

/** A pair of a mapping, or an item of a sequence. */
export interface Entry {
  /** Absent for `<<`. */
  key: string | number | undefined;
  node: Node | null;
  start: number;
  /** The offset just after the colon or the dash. */
  opening: number;
  end: number;
}

/** A number that is written with exactly these digits. */
class Digits extends String {}

const DIGITS: ScalarTag = {
  tag: "tag:yaml.org,2002:float",
  default: true,
  identify: (value) => value instanceof Digits,
  resolve: Number,
  stringify: ({ value }) => String(value),
};

export class Layout {
  readonly text: string;
  readonly #isJson: boolean;
  readonly #unit: string;
  readonly #singleQuote: boolean;
  readonly #literals: boolean;

  /** `literals` allows `|` for text of several lines. */
  constructor({ text, isJson }: Source, literals: boolean) {
    this.text = text;
    this.#isJson = isJson;
    this.#unit = /^([ \t]+)[^\s#-]/m.exec(text)?.[1] ?? "  ";
    this.#singleQuote = text.split(/[ :]'/).length > text.split(/[ :]"/).length;
    this.#literals = literals;
  }

  lineStart(offset: number): number {
    return offset === 0 ? 0 : this.text.lastIndexOf("\n", offset - 1) + 1;
  }

  /** The offset of the end of the line, before the line break. */
  lineEnd(offset: number): number {
    const end = this.text.indexOf("\n", offset);
    if (end === -1) return this.text.length;
    return Math.max(offset, this.text[end - 1] === "\r" ? end - 1 : end);
  }

  before(offset: number): string {
    return this.text.slice(this.lineStart(offset), offset);
  }

  after(offset: number): string {
    return this.text.slice(offset, this.lineEnd(offset));
  }

  /** Where the spaces before `offset` start. It scans only those, because a whole document may be one line. */
  spaceBefore(offset: number): number {
    let start = offset;
    while (this.text[start - 1] === " " || this.text[start - 1] === "\t") start--;
    return start;
  }

  startsLine(offset: number): boolean {
    return (this.text[this.spaceBefore(offset) - 1] ?? "\n") === "\n";
  }

  /** The indentation that aligns another line with `offset`. */
  indentAt(offset: number): string {
    return this.before(offset).replace(/\S/g, " ");
  }

  entriesOf(collection: Collection): Entry[] {
    const tokens = (collection.srcToken as CST.BlockSequence).items;
    const dashes = tokens.flatMap(({ start }) => start.filter(({ type }) => type === "seq-item-ind"));
    return collection.items.map((item, index) => {
      if (!isMap(collection)) {
        const node = item as Node;
        const dash = dashes[index]?.offset;
        const start = dash ?? startOf(node);
        const opening = dash === undefined ? start : dash + 1;
        return { key: index, node, start, opening, end: this.#endOf(node, opening) };
      }
      const pair = item as Pair<Node, Node | null>;
      const colon = pair.srcToken?.sep?.find(({ type }) => type === "map-value-ind")?.offset;
      const opening = colon === undefined ? (pair.key.range?.[1] ?? 0) : colon + 1;
      const key = isMerge(pair) ? undefined : keyOf(pair);
      return { key, node: pair.value, start: startOf(pair.key), opening, end: this.#endOf(pair.value, opening) };
    });
  }

  /** Where a node's content ends. The parser's range for a block includes the blank lines and comments after it. */
  #endOf(node: Node | null, opening: number): number {
    if (isCollection(node) && !node.flow) return this.entriesOf(node).at(-1)?.end ?? opening;
    const [start = 0, end = 0] = node?.range ?? [];
    let last = end;
    while (last > start && " \t\r\n".includes(this.text.charAt(last - 1))) last--;
    return last === start ? opening : last;
  }

  /** Block style. Every line but the first gets `indent`. */
  block(value: Json, indent: string): string {
    return this.#yaml(value, "block").replace(/\n(?=[^\n])/g, `\n${indent}`);
  }

  /** Flow style or JSON: on one line, or on several if there is an `indent`. Text keeps the quotes of `like`. */
  flow(value: Json, indent?: string, like?: Node | null): string {
    const quotes = isScalar(like) && like.type?.startsWith("QUOTE") ? like.type : undefined;
    if (!this.#isJson) return this.#yaml([value], "flow", typeof value === "string" ? quotes : undefined).slice(1, -1);
    if (indent === undefined) return unmarkText(JSON.stringify(value));
    return unmarkText(JSON.stringify(value, undefined, this.#unit)).replaceAll("\n", `\n${indent}`);
  }

  #yaml(value: Json, style: "block" | "flow", quotes?: Scalar.Type): string {
    const document = new Document(value, { aliasDuplicateObjects: false, compat: "yaml-1.1", customTags: [DIGITS] });
    visit(document, {
      Scalar: (key, scalar) => {
        if (typeof scalar.value !== "string") return;
        const digits = key === "key" ? undefined : digitsOf(scalar.value);
        if (digits !== undefined) return void Object.assign(scalar, { value: new Digits(digits) });
        if (key !== "key") scalar.value = unmarked(scalar.value);
        const literal = this.#literals && style === "block" && key !== "key" && fitsLiteral(String(scalar.value));
        if (literal) scalar.type = "BLOCK_LITERAL";
        else scalar.type = /[\p{Cc}\u2028\u2029]|^<<$/u.test(String(scalar.value)) ? "QUOTE_DOUBLE" : quotes;
      },
    });
    const options = { lineWidth: 0, doubleQuotedAsJSON: true, flowCollectionPadding: false };
    const text = document.toString({
      ...options,
      collectionStyle: style === "flow" ? "flow" : "any",
      indent: Math.max(2, this.#unit.length),
      singleQuote: this.#singleQuote || null,
    });
    return text.replace(/\n$/, "");
  }
}

export function startOf(node: Node): number {
  return node.range?.[0] ?? 0;
}

function fitsLiteral(text: string): boolean {
  return text.includes("\n") && !/^\s|\s\n$|[ \t]$|[^\P{Cc}\n]|[\u2028\u2029]/u.test(text);
}
