import { readFile, stat } from "node:fs/promises";
import { parseDocument } from "yaml";
import { ErrandError, invalidOptions } from "../protocol/errors.ts";

/** Reads a UTF-8 file. The message of an error completes the sentence "Cannot read the file: …". */
export async function readText(path: string, maxBytes = 1024 * 1024): Promise<string> {
  if ((await stat(path)).size > maxBytes) throw new Error(`it is over the limit of ${maxBytes / 2 ** 20} MiB`);
  return new TextDecoder("utf-8", { fatal: true }).decode(await readFile(path));
}

/** A YAML or JSON file that a user wrote. Its errors are like those of `readText`. */
export async function readDocument(path: string, maxBytes?: number): Promise<unknown> {
  const text = await readText(path, maxBytes);
  // The YAML parser also reads JSON, and detects duplicate keys. But it accepts trailing commas and bare words, so
  // without this check a card that no other program can read would look valid.
  if (/\.json$/i.test(path)) checkJson(text);
  return parseYaml(text);
}

/** The content of a file that an option names. */
export async function readOptionFile(path: string): Promise<unknown> {
  // Content in place of a path must not reach the error message, because it may be a private key.
  if (/^\s*[{[]|\n/.test(path)) {
    throw invalidOptions("A file's content was given in place of its path. Save it, and give the path.");
  }
  return readDocument(path).catch((cause: Error) => {
    throw new ErrandError("INVALID_OPTIONS", `Cannot read ${path} as YAML or JSON in UTF-8: ${cause.message}.`, {
      cause,
    });
  });
}

function checkJson(text: string): void {
  if (text.trim() === "") throw new Error("it is empty");
  try {
    JSON.parse(text);
  } catch (error) {
    // Some messages go on to quote the file, which may hold tokens.
    const reason = (error as Error).message.replace(/, (\.\.\.)?".*$/s, "");
    throw new Error(`it is not valid JSON (${reason})`);
  }
}

function parseYaml(text: string): unknown {
  try {
    // The parser does not end a line at a lone CR, so a comment would hide every setting after it.
    const document = parseDocument(text.replace(/\r\n?/g, "\n"));
    // A warning means that a value was not read as it was written.
    const [problem] = [...document.errors, ...document.warnings];
    if (problem) throw problem;
    return document.toJS();
  } catch (error) {
    // What follows a colon quotes the file, which may hold tokens.
    const [first = ""] = (error as Error).message.split("\n", 1);
    throw new Error(first.replace(/:.*?( at line \d+, column \d+)?:?$/, "$1"));
  }
}
