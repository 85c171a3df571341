/** Builds a message's parts from the command line and stdin. */
import { basename } from "node:path";
import { invalidOptions } from "../../protocol/errors.ts";
import { describeIssues } from "../../protocol/fields.ts";
import { compact, findNonJson, type Json, quote } from "../../protocol/json.ts";
import { DEFAULT_LIMITS } from "../../protocol/limits.ts";
import { partSchema } from "../../protocol/schemas.ts";
import type { Part } from "../../protocol/types.ts";
import { Attachment, nameOf, STDIN } from "./attachment.ts";
import type { SendFlags } from "./flags.ts";

const STRING_OR_NUMBER = /"[^"\\]*(?:\\.[^"\\]*)*"|-?\d[\d.eE+-]*/g;

export async function partsFromArguments(
  words: string[],
  flags: SendFlags,
  signal: AbortSignal,
): Promise<(Part | Attachment)[]> {
  const { file: files = [], data = [], part: whole = [] } = flags;
  const isBare = words.length + files.length + data.length + whole.length === 0;
  const readers = [...words, ...files.map((file) => splitType(file).source)].filter((given) => given === STDIN);
  if (readers.length + [...data, ...whole].filter((given) => given === `@${STDIN}`).length > 1) {
    throw invalidOptions("stdin can be read only once. Put the other input in a file.");
  }
  const parts: (Part | Attachment)[] = await textParts(isBare && !process.stdin.isTTY ? [STDIN] : words, signal);
  for (const file of files) parts.push(await filePart(file, signal));
  for (const given of data) parts.push({ data: await readJson("--data", given, signal) });
  for (const given of whole) parts.push(await wholePart(given, signal));
  if (parts.length === 0)
    throw invalidOptions("There is nothing to send. Give text, --file or --data, or pipe text in.");
  return parts;
}

/** The words before a `-`, stdin, and the words after it are a part each. */
async function textParts(words: string[], signal: AbortSignal): Promise<Part[]> {
  const at = words.indexOf(STDIN);
  const texts =
    at < 0
      ? [words.join(" ")]
      : [words.slice(0, at).join(" "), await readText(STDIN, signal), words.slice(at + 1).join(" ")];
  return texts.filter(Boolean).map((text) => ({ text }));
}

function splitType(given: string): { source: string; type?: string } {
  const [, source = given, type] = /^(.+);type=([\w.+-]+\/.+)$/s.exec(given) ?? [];
  return { source, type };
}

async function filePart(given: string, signal: AbortSignal): Promise<Part | Attachment> {
  const { source, type } = splitType(given);
  const isUrl = /^[a-z][a-z\d+.-]+:\/\//i.test(source);
  if (isUrl && !URL.canParse(source)) throw invalidOptions(`--file ${quote(source)} is not a valid URL.`);
  const filename = source === STDIN ? "" : basename(isUrl ? new URL(source).pathname : source);
  const { default: mime } = await import("mime");
  const mediaType = type ?? (filename.includes(".") ? mime.getType(filename) : null) ?? undefined;
  if (isUrl) return compact({ url: source, filename: filename || undefined, mediaType });
  const fields = { filename: filename || undefined, mediaType: mediaType ?? "application/octet-stream" };
  return new Attachment(source, signal, fields).begin();
}

async function wholePart(given: string, signal: AbortSignal): Promise<Part> {
  const part = partSchema.safeParse(await readJson("--part", given, signal));
  if (part.success) return part.data;
  const example = `'{"data":{"a":1},"metadata":{"b":2}}'`;
  throw invalidOptions(`--part is not a part: ${describeIssues(part.error)}. Write one as in ${example}.`);
}

async function readJson(flag: string, given: string, signal: AbortSignal): Promise<Json> {
  const path = given.startsWith("@") ? given.slice(1) : undefined;
  const text = path === undefined ? given : await readText(path, signal);
  const what = path === undefined ? flag : `${flag} ${given}`;
  let data: Json;
  try {
    data = JSON.parse(text);
  } catch (error) {
    const fix =
      path === undefined ? `Quote it, as in '{"a":1}', or name a file as @file.` : "Correct it, or use --file.";
    // The parser's message quotes the input, including its line breaks.
    throw invalidOptions(`${what} is not JSON: ${(error as Error).message.replace(/\s+/g, " ")}. ${fix}`);
  }
  const fault = findNonJson(data, DEFAULT_LIMITS.jsonDepth);
  if (fault) throw invalidOptions(`${what} cannot be sent: ${fault.field || "it"} ${fault.description}.`);
  // The protocol's numbers are doubles, so a long id would lose digits.
  for (const [token] of text.matchAll(STRING_OR_NUMBER)) {
    if (!/^-?\d{16,}$/.test(token) || String(Number(token)) === token) continue;
    throw invalidOptions(`${what} has the number ${token}, which would arrive as ${Number(token)}. Put it in quotes.`);
  }
  return data;
}

async function readText(path: string, signal: AbortSignal): Promise<string> {
  const bytes = await new Attachment(path, signal).bytes();
  try {
    return new TextDecoder("utf-8", { fatal: true }).decode(bytes);
  } catch {
    throw invalidOptions(`${nameOf(path)} is not text in UTF-8. Save it as UTF-8, or send its bytes with --file.`);
  }
}
