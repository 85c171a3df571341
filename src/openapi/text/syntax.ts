/** Explains YAML and JSON syntax errors. The messages name the fix, and never quote the file. */

export const MAX_DEPTH = 128;

/** Causes that a parser's message does not name. */
const HINTS: [pattern: RegExp, hint: string][] = [
  [/^```/, "Take out the Markdown fence around the document."],
  [/^\s*\/[/*]/, "JSON has no comments, and YAML's start with #."],
  [/\u00a0/, "The line has a no-break space. Type a plain one in its place."],
];

/** `line` is the text of the line that `offset` is on. */
export function hintAt(text: string, offset: number, line: string): string | undefined {
  const endsInComma = /^[}\]]/.test(text.charAt(offset)) && text.slice(0, offset).trimEnd().endsWith(",");
  return endsInComma ? "Take out the comma before it." : HINTS.find(([pattern]) => pattern.test(line))?.[1];
}

export function describeParserError({ code, message }: { code: string; message: string }): string {
  if (code === "MULTIPLE_DOCS") return "A second YAML document starts here. Keep one in a file.";
  if (code === "RESOURCE_EXHAUSTION") return `The document nests deeper than ${MAX_DEPTH} levels.`;
  const fix = code === "BLOCK_AS_IMPLICIT_KEY" ? ' Check the indentation, and put text that holds ": " in quotes.' : "";
  // What follows a colon quotes the file, which may hold a token.
  return `${message.replace(/: .*/s, "")}.${fix}`;
}

export function findJsonFault(text: string): { offset: number; message: string } | undefined {
  const faultOf = (start: string): string | undefined => {
    try {
      JSON.parse(start);
      return undefined;
    } catch (error) {
      return (error as Error).message;
    }
  };
  const fault = faultOf(text);
  if (fault === undefined) return undefined;
  const message = fault.replace(/, (\.\.\.)?".*$| (in JSON )?at position.*$/s, "");
  if (!fault.startsWith("Unexpected token")) {
    return { offset: Number(/at position (\d+)/.exec(fault)?.[1] ?? text.length), message };
  }
  // This message has no position, so binary-search for the shortest prefix that causes it.
  let [validLength, invalidLength] = [0, text.length];
  while (invalidLength - validLength > 1) {
    const middle = (validLength + invalidLength) >> 1;
    if (faultOf(text.slice(0, middle))?.startsWith("Unexpected token")) invalidLength = middle;
    else validLength = middle;
  }
  return { offset: validLength, message };
}
