/** Estimates of tokens, for a call that was cut short and for the bound on memory. */

const CHARACTERS_PER_TOKEN = 4;
const TOKENS_PER_FILE = 1000;
/** Text that begins with this much base64 is taken for a file. */
const ENCODED_FILE = /^(data:[^,]{0,100},)?[\w+/]{500}/;

export function tokensInText(length: number): number {
  return Math.ceil(length / CHARACTERS_PER_TOKEN);
}

/** For messages of any framework. */
export function estimateTokens(value: unknown, depth = 0): number {
  if (typeof value === "string") return ENCODED_FILE.test(value) ? TOKENS_PER_FILE : tokensInText(value.length);
  if (typeof value !== "object" || value === null || depth > 32) return value === undefined ? 0 : 1;
  if (ArrayBuffer.isView(value)) return TOKENS_PER_FILE;
  let tokens = 0;
  for (const inner of Object.values(value)) tokens += estimateTokens(inner, depth + 1);
  return tokens;
}
