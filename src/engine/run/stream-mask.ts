import { LINK_SECRET_LENGTH, LINK_SECRET_PREFIX } from "../../protocol/secret-links.ts";
import type { Part } from "../../protocol/types.ts";

const WHOLE_LENGTH = LINK_SECRET_PREFIX.length + LINK_SECRET_LENGTH;
/** It matches any start of a secret. Comparing with the real one would let a caller guess it letter by letter. */
const SECRET_START = new RegExp(`${LINK_SECRET_PREFIX}[\\w-]{1,${LINK_SECRET_LENGTH}}`, "g");

/**
 * Masks link secrets in the text of one stream, wherever its chunks split them. It holds nothing back: the prefix is no
 * secret and may go out, and what follows it is dropped.
 */
export class StreamMask {
  /** The end of the text so far, unmasked. */
  #tail = "";

  mask(parts: Part[]): Part[] {
    return parts.map((part) => (part.text === undefined ? part : { ...part, text: this.#maskText(part.text) }));
  }

  #maskText(text: string): string {
    const sent = this.#tail.length;
    const joined = this.#tail + text;
    this.#tail = joined.slice(-WHOLE_LENGTH);
    if (!joined.includes(LINK_SECRET_PREFIX)) return text;
    let masked = "";
    let at = sent;
    for (const { index, 0: found } of joined.matchAll(SECRET_START)) {
      if (index + found.length <= sent) continue;
      if (index + LINK_SECRET_PREFIX.length >= sent) masked += `${joined.slice(at, Math.max(at, index))}hidden`;
      at = index + found.length;
    }
    return masked + joined.slice(at);
  }
}
