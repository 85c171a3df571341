/** Escapes an agent's text before it is printed, because a terminal would execute its control characters. */

/** Control characters except tab and line feed, and the bidirectional marks that reorder text. */
const UNSAFE = /[^\P{Cc}\t\n]|[\u202a-\u202e\u2066-\u2069]/gu;

function escaped(character: string): string {
  return `\\u${character.charCodeAt(0).toString(16).padStart(4, "0")}`;
}

export function printable(text: string): string {
  return text.replaceAll("\r\n", "\n").replace(UNSAFE, escaped);
}

/** Like `printable`, on one line. For a name or an id in a table row, where a line break could forge another row. */
export function printableLine(text: string): string {
  return printable(text).replace(/[\t\n]/g, " ");
}

/** Unicode tag characters can spell words that a model reads but a screen does not show. */
const TAGS = /[\u{e0000}-\u{e007f}]/gu;

/** For words that a person is to approve: nothing in them is hidden or reordered. */
export function visible(text: string): string {
  return printable(text).replace(TAGS, (tag) => `\\u{${tag.codePointAt(0)?.toString(16)}}`);
}

/** JSON that is safe to print and parses to the same value. `JSON.stringify` does not escape DEL or the C1 controls. */
export function printableJson(value: unknown, indent?: number): string {
  return JSON.stringify(value, undefined, indent).replace(UNSAFE, escaped);
}
