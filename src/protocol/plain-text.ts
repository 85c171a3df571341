/** Small helpers for text that a person reads. */

/** Such as "1 task" or "2 tasks". */
export function counted(count: number, noun: string): string {
  return `${count} ${noun}${count === 1 ? "" : "s"}`;
}

/** At most `maxLength` characters, of which the last is "…" if any were cut. No character is split. */
export function shorten(text: string, maxLength: number): string {
  // A character is at most two code units, so the rest of a long text need not be read.
  const characters = [...text.slice(0, 2 * maxLength + 1)];
  return characters.length > maxLength ? `${characters.slice(0, maxLength - 1).join("")}…` : text;
}

export function nonBlank(text: string | undefined): string | undefined {
  return text?.trim() ? text : undefined;
}
