/**
 * Changes a value in a document's text. The old and the new value are compared down to their scalars, and only what
 * differs is spliced, so every other byte stays: comments, quotes, spacing and line ends.
 */
import { isCollection, isMap, isScalar, isSeq, type Node } from "yaml";
import { ErrandError } from "../../protocol/errors.ts";
import { digitsOf, marked } from "../../protocol/exact-json.ts";
import { fieldPath, isObject, type Json } from "../../protocol/json.ts";
import { align, isUnchanged } from "./align.ts";
import { type Collection, type Entry, Layout, startOf } from "./layout.ts";
import { type Path, Source, SourceError, valueAt } from "./source.ts";

type Splice = [from: number, to: number, text: string];
type Addition = [key: string | number, value: Json];

/**
 * Sets the value at `path`. An alias along the path is replaced by a copy. A change that would also change an alias
 * elsewhere is refused.
 */
export function patch(text: string, path: Path, value: Json | undefined): string {
  const source = Source.of(text);
  const old = marked(source.value);
  const wanted: Json = JSON.parse(JSON.stringify(withValue(old, path, marked(value))));
  const lineBreak = /\r\n|\n|\r/.exec(text)?.[0] ?? "\n";
  const shift = text.length - source.text.length;
  let elsewhere: Path | undefined;
  // Try a `|` block first. If it swallows an indented comment below it, write the text in quotes instead.
  for (const literals of [true, false]) {
    const splices = spliceInside(new Layout(source, literals), source.root, old, wanted) ?? [];
    let [patched, done] = ["", 0];
    for (const [from, to, added] of splices.sort((a, b) => a[0] - b[0] || a[1] - b[1])) {
      patched += text.slice(done, from + shift) + added.replaceAll("\n", lineBreak);
      done = to + shift;
    }
    patched += text.slice(done);
    elsewhere = findDifference(readBack(patched), wanted);
    if (!elsewhere) return patched;
  }
  const inside = !elsewhere?.length || path.every((key, at) => String(key) === String(elsewhere[at] ?? key));
  const why = inside
    ? "it cannot be written there without changing other lines"
    : `${fieldPath(elsewhere ?? [])} shares it through a YAML anchor, and would change too`;
  throw new ErrandError("EDIT_REFUSED", `Line ${source.lineOf(path)} was not changed: ${why}. Edit the file by hand.`);
}

function readBack(text: string): Json | undefined {
  try {
    return marked(Source.of(text).value);
  } catch (error) {
    if (error instanceof SourceError) return undefined;
    throw error;
  }
}

function withValue(node: Json | undefined, [key, ...rest]: Path, value: Json | undefined): Json | undefined {
  if (key === undefined) return value;
  const child = withValue(valueAt(node, [key]), rest, value);
  if (Array.isArray(node)) return node.with(Number(key), child ?? null);
  return { ...(isObject(node) ? node : {}), [key]: child };
}

function findDifference(a: Json | undefined, b: Json | undefined): Path | undefined {
  // YAML may spell a number in its own way.
  if (a === b || Number(digitsOf(a)) === b) return undefined;
  if (!(isObject(a) && isObject(b)) && !(Array.isArray(a) && Array.isArray(b))) return [];
  for (const key of new Set([...Object.keys(a), ...Object.keys(b)])) {
    const below = findDifference(valueAt(a, [key]), valueAt(b, [key]));
    if (below) return [key, ...below];
  }
  return undefined;
}

/** The splices that update a collection in place. `undefined` if the node must be rewritten. */
function spliceInside(layout: Layout, node: Node | null, old: Json | undefined, next: Json): Splice[] | undefined {
  if (!((isMap(node) && isObject(next)) || (isSeq(node) && Array.isArray(next)))) return undefined;
  const entries = layout.entriesOf(node);
  const moved = Array.isArray(old) && Array.isArray(next) ? align(old, next) : undefined;
  const nextOf = (key: string | number): Json | undefined => valueAt(next, [moved ? (moved[Number(key)] ?? -1) : key]);
  const stays = ({ key }: Entry): boolean => key === undefined || nextOf(key) !== undefined;
  const [kept, gone] = [entries.filter(stays), entries.filter((entry) => !stays(entry))];
  const last = kept.at(-1);
  const written = new Set(entries.map(({ key }) => String(key)));
  const dropsInherited = Object.keys(old ?? {}).some((key) => !written.has(key) && !Object.hasOwn(next, key));
  if (!last || dropsInherited || (!node.flow && gone.some(({ start }) => !layout.startsLine(start)))) return undefined;

  const changes = kept.flatMap((entry) => {
    if (entry.key === undefined) return [];
    const [before, after = null] = [valueAt(old, [entry.key]), nextOf(entry.key)];
    if (isUnchanged(before, after)) return [];
    return spliceInside(layout, entry.node, before, after) ?? [replace(layout, node, entry, after)];
  });
  const resize = node.flow ? resizeFlow : resizeBlock;
  if (!Array.isArray(next)) {
    const isNew = ([key, value]: Addition): boolean =>
      !written.has(String(key)) && !isUnchanged(valueAt(old, [key]), value);
    return [...changes, ...resize(layout, last, gone, (Object.entries(next) as Addition[]).filter(isNew))];
  }
  let done = 0;
  const inserted = kept.flatMap((entry) => {
    const at = moved?.[Number(entry.key)] ?? done;
    const items = next.slice(done, at);
    done = at + 1;
    return items.map((item) => insertBefore(layout, node, entry, item));
  });
  const appended = next.slice(done).map((item, at): Addition => [done + at, item]);
  return [...inserted, ...changes, ...resize(layout, last, gone, appended)];
}

/** The comments just above `entry` stay with it. */
function insertBefore(layout: Layout, list: Collection, { start }: Entry, item: Json): Splice {
  const startsLine = layout.startsLine(start);
  if (list.flow && !startsLine) return [start, start, `${layout.flow(item)}, `];
  const indent = layout.indentAt(start);
  const text = list.flow ? `${layout.flow(item, indent)},` : layout.block([item], indent);
  if (!startsLine) return [start, start, `${text}\n${indent}`];
  let at = layout.lineStart(start);
  while (at > 0 && layout.before(at - 1).startsWith(`${indent}#`)) at = layout.lineStart(at - 1);
  return [at, at, `${indent}${text}\n`];
}

function replace(layout: Layout, parent: Collection, { node, start, opening, end }: Entry, value: Json): Splice {
  const isEmpty = !node || end === opening;
  const flow = (): Splice => {
    const text = layout.flow(value, layout.startsLine(start) ? layout.indentAt(start) : undefined, node);
    return isEmpty ? [opening, opening, ` ${text}`] : [startOf(node), end, text];
  };
  const isText = typeof value === "string" && digitsOf(value) === undefined;
  const wasQuoted = isScalar(node) && node.type?.startsWith("QUOTE");
  const wasFlow = isCollection(node) && node.flow && node.items.length > 0;
  if (parent.flow || (wasFlow && !isText) || (wasQuoted && isText && !value.includes("\n"))) return flow();

  // The comment beside the old value stays on the key's line.
  const keyLine = layout.after(opening);
  const oneLine = end <= opening + keyLine.length;
  const comment = oneLine ? layout.after(end) : (/^ *(?:&\S+ *)?(?:[|>][\d+-]*)?( +#.*)$/.exec(keyLine)?.[1] ?? "");
  const indent = layout.indentAt(start);
  const block = isMap(parent) ? layout.block({ k: value }, indent).slice(2) : layout.block([value], indent).slice(1);
  const [first = "", ...rest] = block.split("\n");
  const anchor = node && "anchor" in node && node.anchor ? ` &${node.anchor}` : "";
  const gap = (first && !anchor && !isEmpty && /^ +(?=[^\s#])/.exec(keyLine)?.[0].slice(1)) || "";
  return [opening, layout.lineEnd(end), [anchor + gap + first + comment, ...rest].join("\n")];
}

/** Removes the entry's lines, and the line break before them. */
function removeLines(layout: Layout, { start, end }: Entry): Splice {
  const lineStart = layout.lineStart(start);
  return [lineStart - (layout.text[lineStart - 2] === "\r" ? 2 : 1), layout.lineEnd(end), ""];
}

function resizeBlock(layout: Layout, last: Entry, gone: Entry[], added: Addition[]): Splice[] {
  const [indent, at] = [layout.indentAt(last.start), layout.lineEnd(last.end)];
  const lines = added.map(([key, value]): Splice => {
    return [at, at, `\n${indent}${layout.block(typeof key === "number" ? [value] : { [key]: value }, indent)}`];
  });
  return [...lines, ...gone.map((entry) => removeLines(layout, entry))];
}

function resizeFlow(layout: Layout, last: Entry, gone: Entry[], added: Addition[]): Splice[] {
  const skip = (pattern: RegExp, offset: number): number => {
    pattern.lastIndex = offset;
    return offset + (pattern.exec(layout.text)?.[0].length ?? 0);
  };
  const ownsLines = ({ start, end }: Entry): boolean =>
    layout.startsLine(start) && /^\s*,?\s*(#.*)?$/.test(layout.after(end));
  const splices = gone.map((entry): Splice => {
    if (ownsLines(entry)) return removeLines(layout, entry);
    if (entry.start < last.start) return [entry.start, skip(/\s*, */y, entry.end), ""];
    return [layout.spaceBefore(entry.start), skip(/\s*,/y, entry.end), ""];
  });
  const afterComma = skip(/\s*,/y, last.end);
  const hasComma = afterComma > last.end;
  if (added.length === 0) {
    const endsNow = hasComma && gone.some(({ start }) => start > last.start);
    return endsNow ? [...splices, [afterComma - 1, afterComma, ""]] : splices;
  }
  const indent = ownsLines(last) ? layout.indentAt(last.start) : undefined;
  const texts = added.map(([key, value]) => {
    const name = typeof key === "number" ? "" : `${layout.flow(key)}: `;
    return (indent === undefined ? " " : `\n${indent}`) + name + layout.flow(value, indent);
  });
  const at = indent === undefined ? afterComma : layout.lineEnd(last.end);
  return [...splices, [last.end, last.end, hasComma ? "" : ","], [at, at, texts.join(",")]];
}
