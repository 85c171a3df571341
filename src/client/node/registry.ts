/** A file that maps names to cards and credentials. */
import { readFile } from "node:fs/promises";
import { dirname, resolve } from "node:path";
import { z } from "zod";
import { readDocument } from "../../net/documents.ts";
import { ErrandError } from "../../protocol/errors.ts";
import { must } from "../../protocol/fields.ts";
import { isObject, quote } from "../../protocol/json.ts";
import * as option from "../../protocol/options.ts";
import { oauthFields } from "../auth/options.ts";
import type { ConnectOptions } from "../options.ts";
import { agentOptions } from "../settings.ts";

const path = option.name.optional();
const fileSchema = option.object({ agents: z.record(z.string(), z.unknown(), must("an object of names and agents")) });
const entrySchema = option.object({
  card: option.name,
  ...agentOptions,
  oauth: option.object(oauthFields).optional(),
  tls: option.object({ ca: path, cert: path, key: path }).optional(),
});

/** Only the entry that is asked for is checked, so that another's unset variable stops nobody. Names ignore case. */
export async function lookUp(
  registry: string,
  name: string,
): Promise<{ names: string[]; found?: { card: string; options: ConnectOptions } }> {
  const refuse = (problem: string): never => {
    throw new ErrandError("INVALID_OPTIONS", problem);
  };
  const document = await readDocument(registry).catch((error: Error) =>
    refuse(`Cannot read the registry ${registry} as YAML or JSON in UTF-8: ${error.message}.`),
  );
  const { agents } = option.parse(fileSchema, document ?? {}, `The registry ${registry}`);
  const names = Object.keys(agents);
  const matches = names.includes(name) ? [name] : names.filter((other) => other.toLowerCase() === name.toLowerCase());
  if (matches.length > 1)
    refuse(`${registry} has ${matches.map(quote).join(" and ")}. Write the one that you mean exactly.`);
  const [match] = matches;
  if (match === undefined) return { names };

  const what = `The agent ${quote(match)} in ${registry}`;
  const expand = (value: unknown, depth: number): unknown => {
    if (typeof value === "string") {
      return value.replace(
        /\$\{(\w+)\}/g,
        (_, variable: string) => process.env[variable] || refuse(`${what} needs the variable ${variable}. Set it.`),
      );
    }
    if (depth === 0) return value;
    if (Array.isArray(value)) return value.map((item) => expand(item, depth - 1));
    return isObject(value)
      ? Object.fromEntries(Object.entries(value).map(([key, item]) => [key, expand(item, depth - 1)]))
      : value;
  };
  const given = expand(agents[match], 3);
  const entry = typeof given === "string" ? { card: given } : given;
  // YAML reads an unquoted 1.0 as a number.
  if (isObject(entry) && typeof entry.a2aVersion === "number") entry.a2aVersion = entry.a2aVersion.toFixed(1);
  // Cards write it in capitals.
  if (isObject(entry) && typeof entry.transport === "string") entry.transport = entry.transport.toLowerCase();
  const { card, tls, ...options } = option.parse(entrySchema, entry, what);

  const beside = (file: string): string => resolve(dirname(registry), file);
  const read = async ([key, file]: [string, string]): Promise<[string, string]> => [
    key,
    await readFile(beside(file), "utf8").catch((error: Error) =>
      refuse(`${what}: cannot read tls.${key}: ${error.message}.`),
    ),
  ];
  const pems = tls && Object.fromEntries(await Promise.all(Object.entries(tls).map(read)));
  const isAddress = /^[^/]+:(\/\/|\d)/.test(card);
  return { names, found: { card: isAddress ? card : beside(card), options: { ...options, tls: pems } } };
}
