/** Works on JSON as text, so that every number, escape and key stays as it was written. */

/** The offset after the string whose opening quote is at `start`. */
export function endOfString(text: string, start: number): number {
  for (let end = text.indexOf('"', start + 1); end !== -1; end = text.indexOf('"', end + 1)) {
    let slashes = 0;
    while (text[end - slashes - 1] === "\\") slashes++;
    if (slashes % 2 === 0) return end + 1;
  }
  return text.length;
}

/** Replaces each string, number, word and punctuation mark of valid JSON, and drops the space between them. */
export function mapTokens(json: string, map: (token: string) => string): string {
  const start = /["{}[\],:]|[^\s"{}[\],:]+/g;
  let mapped = "";
  for (let match = start.exec(json); match; match = start.exec(json)) {
    if (match[0] === '"') start.lastIndex = endOfString(json, match.index);
    mapped += map(json.slice(match.index, start.lastIndex));
  }
  return mapped;
}

/** Lays out valid JSON as `JSON.stringify` does with two spaces. */
export function indentJson(json: string): string {
  let [depth, isOpening] = [0, false];
  const newLine = (): string => `\n${"  ".repeat(depth)}`;
  return mapTokens(json, (token) => {
    const followsOpening = isOpening;
    isOpening = token === "{" || token === "[";
    if (token === "}" || token === "]") {
      depth--;
      return followsOpening ? token : newLine() + token;
    }
    const before = followsOpening ? newLine() : "";
    if (isOpening) depth++;
    return before + token + (token === "," ? newLine() : token === ":" ? " " : "");
  });
}
