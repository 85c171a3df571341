import { readFile } from "node:fs/promises";
import { dirname, resolve } from "node:path";
import { parseDocument } from "yaml";
import { ErrandError } from "../protocol/errors.ts";
import * as option from "../runtime/options.ts";
import type { ServeOptions } from "../server/options.ts";
import { optionsSchema } from "../server/settings.ts";
import { IN_MEMORY } from "../store/sqlite/database.ts";
import { describeError } from "../telemetry/log.ts";

/** These two are about the program that calls `serve`, which here is the command. */
const fileSchema = option.object(optionsSchema.omit({ listen: true, handleSignals: true }).shape);

/** JSON is YAML too. A store's path is taken from the file's own folder. */
export async function readConfigFile(path: string): Promise<ServeOptions> {
  const options = option.parse(fileSchema, (await readDocument(path)) ?? {}, `The configuration in ${path}`);
  const { store } = options;
  const isPath = store !== undefined && store !== IN_MEMORY && !store.includes("://");
  return isPath ? { ...options, store: resolve(dirname(path), store) } : options;
}

async function readDocument(path: string): Promise<unknown> {
  try {
    return parseYaml(new TextDecoder("utf-8", { fatal: true }).decode(await readFile(path)));
  } catch (cause) {
    const why = describeError(cause).message;
    throw new ErrandError("INVALID_OPTIONS", `Cannot read ${path} as YAML or JSON in UTF-8: ${why}.`, { cause });
  }
}

function parseYaml(text: string): unknown {
  try {
    // The parser does not end a line at a lone CR, so a comment would swallow every setting after it.
    const document = parseDocument(text.replace(/\r\n?/g, "\n"));
    // A warning means that a value was not read as it was written.
    const [problem] = [...document.errors, ...document.warnings];
    if (problem) throw problem;
    return document.toJS();
  } catch (error) {
    // What follows a colon quotes the file, which may hold tokens.
    const [first = ""] = describeError(error).message.split("\n", 1);
    throw new Error(first.replace(/:.*?( at line \d+, column \d+)?:?$/, "$1"));
  }
}
