import { existsSync } from "node:fs";
import { readDocument } from "../../net/documents.ts";
import { findNonJson } from "../../protocol/json.ts";
import { DEFAULT_LIMITS } from "../../protocol/limits.ts";
import { CardError } from "../errors.ts";

/** `undefined` if there is no such file. */
export async function readCardFile(path: string, maxBytes: number): Promise<unknown> {
  if (!existsSync(path)) return undefined;
  const json = await readDocument(path, maxBytes).catch((cause: Error) => {
    throw new CardError(`Cannot read ${path} as a card in JSON or YAML, in UTF-8: ${cause.message}.`, { cause });
  });
  const nonJson = findNonJson(json ?? null, DEFAULT_LIMITS.jsonDepth);
  if (nonJson) throw new CardError(`In ${path}, ${nonJson.field} ${nonJson.description}.`);
  return json ?? null;
}
