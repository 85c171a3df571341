/**
 * A registry maps names to cards and credentials. It is a file, a server's list, or a file that includes such lists.
 */
import { readFile } from "node:fs/promises";
import { dirname, resolve } from "node:path";
import { z } from "zod";
import { readDocument } from "../../net/documents.ts";
import { invalidOptions } from "../../protocol/errors.ts";
import { must, text } from "../../protocol/fields.ts";
import { isObject, quote } from "../../protocol/json.ts";
import * as option from "../../protocol/options.ts";
import { oauthFields } from "../auth/options.ts";
import type { ConnectOptions } from "../options.ts";
import type { Lookup } from "../platform.ts";
import { agentOptions, isWebUrl } from "../settings.ts";

const path = option.name.optional();
const agents = z.record(z.string(), z.unknown(), must("an object of names and agents"));
const fileSchema = option
  .object({ agents: agents.optional(), include: z.array(z.unknown(), must("an array of registries")).optional() })
  .refine((file) => file.agents ?? file.include, { path: ["agents"], error: "is required" });

/** The connection options that a registry file can set for an agent. */
export const entryFields = {
  ...agentOptions,
  oauth: option.object(oauthFields).optional(),
  tls: option.object({ ca: path, cert: path, key: path }).optional(),
};
const entrySchema = option.object({ card: option.name, ...entryFields });
const includeSchema = option.object({ url: text.refine(isWebUrl, "must be an http or https URL"), ...entryFields });

function refuse(problem: string): never {
  throw invalidOptions(problem);
}

/**
 * Looks up an agent by name, ignoring case. Only that entry is validated, so an unset variable in another does no harm.
 * `own` has the credentials for a registry that is a URL.
 */
export async function lookUp(registry: string, name: string, own: ConnectOptions = {}): Promise<Lookup> {
  if (isWebUrl(registry)) return lookUpListed(registry, name, own);
  const document = await readDocument(registry).catch((error: Error) =>
    refuse(`Cannot read the registry ${registry} as YAML or JSON in UTF-8: ${error.message}.`),
  );
  const { agents = {}, include = [] } = option.parse(fileSchema, document ?? {}, `The registry ${registry}`);
  const names = Object.keys(agents);
  const match = matchOf(registry, names, name);
  if (match !== undefined) {
    const what = `The agent ${quote(match)} in ${registry}`;
    const { card, ...options } = option.parse(entrySchema, expanded(agents[match], "card", what), what);
    const isAddress = /^[^/]+:(\/\/|\d)/.test(card);
    const found = {
      card: isAddress ? card : resolve(dirname(registry), card),
      options: await withPems(options, registry, what),
    };
    return { names, found };
  }
  for (const [index, given] of include.entries()) {
    const what = `Entry ${index + 1} of include in ${registry}`;
    const { url, ...written } = option.parse(includeSchema, expanded(given, "url", what), what);
    const options = await withPems(written, registry, what);
    const listed = await lookUpListed(url, name, { ...options, signal: own.signal, retry: own.retry });
    names.push(...listed.names);
    if (listed.found)
      return { names, found: { card: listed.found.card, options: { ...listed.found.options, ...options } } };
  }
  return { names };
}

async function lookUpListed(url: string, name: string, options: ConnectOptions): Promise<Lookup> {
  const { checkListed, readListing } = await import("./listing.ts");
  const cards = await readListing(url, options);
  const names = [...cards.keys()];
  const { card, authenticateCard } = cards.get(matchOf("The registry", names, name) ?? "") ?? {};
  if (card === undefined) return { names };
  checkListed(url, card, options);
  return { names, found: { card, options: authenticateCard ? { authenticateCard } : {} } };
}

function matchOf(registry: string, names: readonly string[], name: string): string | undefined {
  const matches = names.includes(name) ? [name] : names.filter((other) => other.toLowerCase() === name.toLowerCase());
  if (matches.length > 1)
    refuse(`${registry} has ${matches.map(quote).join(" and ")}. Write the one that you mean exactly.`);
  return matches[0];
}

/** Expands the variables in an entry. An entry that is only a string is short for its `main` key. */
function expanded(written: unknown, main: string, what: string): unknown {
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
  const given = expand(written, 3);
  const entry = typeof given === "string" ? { [main]: given } : given;
  // YAML reads an unquoted 1.0 as a number.
  if (isObject(entry) && typeof entry.a2aVersion === "number") entry.a2aVersion = entry.a2aVersion.toFixed(1);
  // Cards write it in capitals.
  if (isObject(entry) && typeof entry.transport === "string") entry.transport = entry.transport.toLowerCase();
  return entry;
}

/** Reads the files that `tls` names. Their paths are relative to the registry's folder. */
async function withPems({ tls, ...options }: ConnectOptions, registry: string, what: string): Promise<ConnectOptions> {
  const read = async ([key, file]: [string, string]): Promise<[string, string]> => [
    key,
    await readFile(resolve(dirname(registry), file), "utf8").catch((error: Error) =>
      refuse(`${what}: cannot read tls.${key}: ${error.message}.`),
    ),
  ];
  return { ...options, tls: tls && Object.fromEntries(await Promise.all(Object.entries(tls).map(read))) };
}
