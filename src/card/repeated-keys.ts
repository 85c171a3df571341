/**
 * Detects duplicate keys in JSON text. `JSON.parse` keeps the last value and other parsers keep the first, so such a
 * card is ambiguous, and RFC 8785 gives it no canonical form.
 */

/** Parsing loses the duplicate key, so it is remembered here for each card. */
const repeated = new WeakMap<object, string>();

export function noteRepeatedKey(card: object, key: string | undefined): void {
  if (key !== undefined) repeated.set(card, key);
}

/** A key that the card's text had twice. */
export function repeatedKeyOf(card: object): string | undefined {
  return repeated.get(card);
}

/** The first duplicate key in `text`, which must be valid JSON. */
export function findRepeatedKey(text: string): string | undefined {
  const open: Set<string>[] = [];
  let lastString = "";
  for (let at = 0; at < text.length; at++) {
    const character = text[at];
    if (character === "{") open.push(new Set());
    else if (character === "}") open.pop();
    else if (character === '"') {
      const start = at;
      for (at++; at < text.length && text[at] !== '"'; at++) if (text[at] === "\\") at++;
      lastString = text.slice(start, at + 1);
    } else if (character === ":") {
      const key: string = JSON.parse(lastString);
      if (open.at(-1)?.has(key)) return key;
      open.at(-1)?.add(key);
    }
  }
  return undefined;
}
