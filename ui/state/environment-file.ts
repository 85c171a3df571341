/** Reads an environment from a file that was exported or written by hand. */
import { z } from "zod";
import { isSecret } from "../../src/client/tap.ts";
import { flag, must, text } from "../../src/protocol/fields.ts";
import * as option from "../../src/protocol/options.ts";
import type { EnvironmentFile } from "./model.ts";

const MAX_FILE_BYTES = 2 ** 20;

const variable = z
  .object({ name: text, value: text, secret: flag.optional() }, must("an object"))
  .transform(({ name, value, secret = isSecret(name) }) => ({ name, value, secret }));
const fileSchema = z.object({ name: text, variables: z.array(variable, must("an array")) }, must("an object"));

export async function readEnvironment(file: File): Promise<EnvironmentFile> {
  if (file.size > MAX_FILE_BYTES) throw new Error(`${file.name} is over the limit of 1 MiB for an environment.`);
  let json: unknown;
  try {
    json = JSON.parse(new TextDecoder("utf-8", { fatal: true }).decode(await file.arrayBuffer()));
  } catch (error) {
    if (!(error instanceof SyntaxError)) throw new Error(`${file.name} is not in UTF-8. Save it as UTF-8.`);
    // Keep only the position: the rest of the parser's message may quote the file, which may hold secrets.
    const place = /\bat (?:position|line) \d.*/.exec(error.message)?.[0] ?? "as a whole";
    throw new Error(`${file.name} is not JSON ${place}. JSON has no comments, code fences or trailing commas.`);
  }
  return option.parse(fileSchema, json, `The environment in ${file.name}`);
}
