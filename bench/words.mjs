import { createHash } from "node:crypto";
import { setTimeout as delay } from "node:timers/promises";

const WORDS =
  `the a of to and in is it you that was for on are with as they be at one have this from or had by word but what some
we can out other were all there when up use your how said each she which their time if will way about many then them write would like`.split(
    /\s+/,
  );

/** A short word and a space, like a model's token. Each seed gives another text, so a token in the wrong stream shows. */
export function tokenAt(seed, index) {
  const mixed = Math.imul(seed + 1, 0x9e3779b1) ^ Math.imul(index + 1, 0x85ebca6b);
  return `${WORDS[(Math.imul(mixed ^ (mixed >>> 15), 0xc2b2ae35) >>> 16) % WORDS.length]} `;
}

export function textOf({ seed, tokens }) {
  return Array.from({ length: tokens }, (_, index) => tokenAt(seed, index)).join("");
}

/** Waits `everyMs` before each token. Without `everyMs`, it yields as fast as it is read. */
export async function* generateTokens({ seed, tokens, everyMs }) {
  for (let index = 0; index < tokens; index++) {
    if (everyMs) await delay(everyMs);
    yield tokenAt(seed, index);
  }
}

export function digestOf(texts) {
  return createHash("sha256").update(JSON.stringify(texts)).digest("base64url").slice(0, 12);
}
