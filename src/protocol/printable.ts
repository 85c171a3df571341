/** Text from an agent on its way to a terminal, which would obey the control characters in it. */

/** Controls apart from tab and line feed, and the marks that make text read in another order than it has. */
const UNSAFE = /[^\P{Cc}\t\n]|[\u202a-\u202e\u2066-\u2069]/gu;

function escaped(character: string): string {
  return `\\u${character.charCodeAt(0).toString(16).padStart(4, "0")}`;
}

export function printable(text: string): string {
  return text.replaceAll("\r\n", "\n").replace(UNSAFE, escaped);
}

/** For a name or an id in a row of our own, where a line break could forge another row. */
export function printableLine(text: string): string {
  return printable(text).replace(/[\t\n]/g, " ");
}

/** The same value when parsed. `JSON.stringify` alone lets DEL and the C1 controls through. */
export function printableJson(value: unknown, indent?: number): string {
  return JSON.stringify(value, undefined, indent).replace(UNSAFE, escaped);
}
