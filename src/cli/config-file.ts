import { dirname, resolve } from "node:path";
import { readOptionFile } from "../net/documents.ts";
import { isPem } from "../net/pem.ts";
import { ErrandError, invalidOptions } from "../protocol/errors.ts";
import { isObject } from "../protocol/json.ts";
import * as option from "../protocol/options.ts";
import { oauthSchema, tlsSchema } from "../server/auth/settings.ts";
import type { ServeOptions } from "../server/options.ts";
import { optionsSchema } from "../server/options-schema.ts";
import { IN_MEMORY } from "../store/location.ts";

const fileSchema = option.object({
  // These two options belong to the program that calls `serve`, which here is the command.
  ...optionsSchema.omit({ listen: true, handleSignals: true }).shape,
  // Partial, because the environment may supply the other fields.
  oauth: oauthSchema.partial().optional(),
  tls: tlsSchema.partial().optional(),
});

/** Paths in the file are relative to its folder. */
export async function readConfigFile(path: string): Promise<ServeOptions> {
  const given = await (/\.[cm]?[jt]s$/i.test(path) ? readModule(path) : readOptionFile(path));
  // Refuse an empty file, as a failed write or template may leave: it would start the server with no auth.
  if (given == null) throw invalidOptions(`${path} has no settings. Write some, or leave --config out.`);
  const options = option.parse(fileSchema, given, `The configuration in ${path}`);
  const near = (file: string): string => resolve(dirname(path), file);
  const { store, files, signingKey, registry, tls = {} } = options;
  if (store !== undefined && store !== IN_MEMORY && !store.includes("://")) options.store = near(store);
  if (files !== undefined && !/^s3:|:\/\//i.test(files)) options.files = near(files);
  if (typeof signingKey === "string") options.signingKey = near(signingKey);
  if (typeof registry === "string" && !registry.includes("://")) options.registry = near(registry);
  for (const key of ["cert", "key", "clientCa"] as const) {
    const value = tls[key];
    if (value !== undefined && !isPem(value)) tls[key] = near(value);
  }
  return options;
}

/** Only a module can hold functions, such as `authorize`. */
async function readModule(path: string): Promise<unknown> {
  const { loadModule } = await import("./user-modules.ts");
  return loadModule(path, (exported) => {
    if (isObject(exported) && isObject(exported.default)) return exported.default;
    throw new ErrandError("CANNOT_LOAD", "It exports no settings. Add: export default { … }");
  });
}
