import { dirname, resolve } from "node:path";
import { readOptionFile } from "../net/documents.ts";
import * as option from "../protocol/options.ts";
import type { ServeOptions } from "../server/options.ts";
import { optionsSchema } from "../server/settings.ts";
import { IN_MEMORY } from "../store/sqlite/database.ts";

/** These two are about the program that calls `serve`, which here is the command. */
const fileSchema = option.object(optionsSchema.omit({ listen: true, handleSignals: true }).shape);

/** The paths in it are taken from the file's own folder. */
export async function readConfigFile(path: string): Promise<ServeOptions> {
  const options = option.parse(fileSchema, (await readOptionFile(path)) ?? {}, `The configuration in ${path}`);
  const { store, signingKey } = options;
  if (store !== undefined && store !== IN_MEMORY && !store.includes("://"))
    options.store = resolve(dirname(path), store);
  if (typeof signingKey === "string") options.signingKey = resolve(dirname(path), signingKey);
  return options;
}
