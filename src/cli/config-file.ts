import { dirname, resolve } from "node:path";
import { readDocument } from "../net/documents.ts";
import { ErrandError } from "../protocol/errors.ts";
import * as option from "../protocol/options.ts";
import type { ServeOptions } from "../server/options.ts";
import { optionsSchema } from "../server/settings.ts";
import { IN_MEMORY } from "../store/sqlite/database.ts";

/** These two are about the program that calls `serve`, which here is the command. */
const fileSchema = option.object(optionsSchema.omit({ listen: true, handleSignals: true }).shape);

/** JSON is YAML too. A store's path is taken from the file's own folder. */
export async function readConfigFile(path: string): Promise<ServeOptions> {
  const document = await readDocument(path).catch((cause: Error) => {
    throw new ErrandError("INVALID_OPTIONS", `Cannot read ${path} as YAML or JSON in UTF-8: ${cause.message}.`, {
      cause,
    });
  });
  const options = option.parse(fileSchema, document ?? {}, `The configuration in ${path}`);
  const { store } = options;
  const isPath = store !== undefined && store !== IN_MEMORY && !store.includes("://");
  return isPath ? { ...options, store: resolve(dirname(path), store) } : options;
}
