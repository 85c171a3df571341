/**
 * Stores large values in pieces that are named by their content. A list that has grown is stored as its new items and a
 * link to the earlier list, so the checkpoints of a long loop take linear space.
 */
import type { Json } from "../../index.ts";
import { ErrandError } from "../../protocol/errors.ts";
import { deserialize, hashOf, serialize } from "./framework.ts";
import type { Entries } from "./step-memory.ts";

/** Smaller values stay where they are. */
const MAX_INLINE_LENGTH = 400;

/** An object's items are its entries. */
export type Packed = { inline: Json } | { kind: "array" | "object" | "string"; piece: string };

interface Piece {
  earlier?: string;
  items: Packed[];
}

export class PackedValues {
  readonly #entries: Entries;
  readonly #prefix: string;
  /** The pieces that are stored, or on their way. */
  readonly #pieces = new Map<string, Promise<Piece>>();

  constructor(entries: Entries, prefix: string) {
    this.#entries = entries;
    this.#prefix = prefix;
  }

  async pack(value: unknown): Promise<Packed> {
    const writes: Promise<unknown>[] = [];
    const packed = this.#pack(JSON.parse(await serialize(value))[0], writes);
    await Promise.all(writes);
    return packed;
  }

  async unpack<Value>(packed: Packed): Promise<Value> {
    return deserialize(JSON.stringify([await this.#unpack(packed)]));
  }

  #pack(value: Json, writes: Promise<unknown>[]): Packed {
    if (JSON.stringify(value).length <= MAX_INLINE_LENGTH) return { inline: value };
    if (typeof value === "string") return { kind: "string", piece: this.#store([value], writes, true) };
    if (Array.isArray(value)) return { kind: "array", piece: this.#store(value, writes) };
    return { kind: "object", piece: this.#store(Object.entries(value as object), writes) };
  }

  /** Stores the items that follow the longest start of the list that is stored already. */
  #store(items: readonly Json[], writes: Promise<unknown>[], isText = false): string {
    let name = isText ? "text" : "list";
    let known: { name?: string; length: number } = { length: 0 };
    for (const [index, item] of items.entries()) {
      name = hashOf([name, item]);
      if (this.#pieces.has(name)) known = { name, length: index + 1 };
    }
    if (known.name !== name) {
      const needed: Promise<unknown>[] = [];
      const added = items.slice(known.length).map((item) => (isText ? { inline: item } : this.#pack(item, needed)));
      const piece = { earlier: known.name, items: added };
      if (known.name) needed.push(this.#load(known.name));
      const stored = Promise.all([...needed, this.#entries.set(this.#prefix + name, piece)]).then(() => piece);
      this.#pieces.set(name, stored);
    }
    writes.push(this.#load(name));
    return name;
  }

  async #unpack(packed: Packed): Promise<unknown> {
    if ("inline" in packed) return packed.inline;
    const newestFirst: Packed[][] = [];
    for (let name: string | undefined = packed.piece; name !== undefined; ) {
      const piece: Piece = await this.#load(name);
      newestFirst.push(piece.items);
      name = piece.earlier;
    }
    const items: unknown[] = [];
    for (const item of newestFirst.reverse().flat()) items.push(await this.#unpack(item));
    if (packed.kind === "object") return Object.fromEntries(items as [string, unknown][]);
    return packed.kind === "string" ? items[0] : items;
  }

  #load(name: string): Promise<Piece> {
    const read = async (): Promise<Piece> => {
      const piece = await this.#entries.get<Piece>(this.#prefix + name);
      if (!piece) throw new ErrandError("STORE_UNREADABLE", "A part of the graph's state is missing from the store.");
      return piece;
    };
    const piece = this.#pieces.get(name) ?? read();
    this.#pieces.set(name, piece);
    return piece;
  }
}
