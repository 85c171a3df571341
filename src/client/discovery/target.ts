/** What the user named: a URL, a host and port, a card file, a name in a registry, or a card itself. */
import { looksLikeCard } from "../../card/read.ts";
import { isLoopbackName } from "../../net/origins.ts";
import { invalidOptions } from "../../protocol/errors.ts";
import { compact, isObject, type JsonObject, quote } from "../../protocol/json.ts";
import { DEFAULT_LIMITS } from "../../protocol/limits.ts";
import { CardError } from "../errors.ts";
import type { ConnectOptions } from "../options.ts";
import type { Platform } from "../platform.ts";
import { parseSettings, type Settings } from "../settings.ts";
import { maskUrl } from "../tap.ts";

type Target = { settings: Settings } & ({ url: URL } | { json: JsonObject });

export async function resolveTarget(platform: Platform, given: unknown, options: ConnectOptions): Promise<Target> {
  const settings = parseSettings(options);
  if (!(given instanceof URL) && isObject(given)) return { settings, json: asCard(given, "The object") };
  const name = given instanceof URL || typeof given === "string" ? String(given).trim() : "";
  if (name === "") throw invalidOptions("Name an agent: by its URL, its card file, or its name in a registry.");
  if (/^[a-z][a-z\d+.-]+:\/\//i.test(name)) return { settings, url: webUrl(name) };

  const { registry } = settings;
  if (registry !== undefined && !platform.lookUp)
    throw invalidOptions("A registry is a file, which a browser cannot read.");
  const listed = registry === undefined ? undefined : await platform.lookUp?.(registry, name, options);
  if (listed?.found) {
    return resolveTarget(platform, listed.found.card, {
      ...listed.found.options,
      // If the user gives `auth` or `oauth`, drop both from the registry entry.
      ...((options.auth || options.oauth) && { auth: undefined, oauth: undefined }),
      ...compact(options),
      headers: { ...listed.found.options.headers, ...options.headers },
      registry: undefined,
    });
  }
  const json = await platform.readDocument?.(name, DEFAULT_LIMITS.cardBytes);
  if (json !== undefined) return { settings, json: asCard(json, name) };

  // A name with a port is certainly an address. A bare `agent.example` could be a mistyped file name.
  const host = /^([\w.-]+|\[[\da-f:]+\]):\d+(\/|$)/i.exec(name)?.[1];
  if (host) return { settings, url: webUrl(`${isLoopbackName(host) ? "http" : "https"}://${name}`) };
  const known = listed ? `, nor one of the names in ${maskUrl(registry ?? "")} (${listed.names.join(", ")})` : "";
  throw invalidOptions(
    `${quote(maskUrl(name))} is not a URL, nor a file${known}. A URL starts with https:// or http://.`,
  );
}

function webUrl(text: string): URL {
  const url = URL.canParse(text) ? new URL(text) : undefined;
  if (!url || !/^https?:$/.test(url.protocol))
    throw invalidOptions(`${quote(maskUrl(text))} is not a valid http or https URL.`);
  if (url.username || url.password)
    throw invalidOptions("The URL holds a user name or a password. Give credentials as auth instead.");
  url.hash = "";
  return url;
}

function asCard(json: unknown, what: string): JsonObject {
  if (looksLikeCard(json)) return json;
  throw new CardError(`${what} is not an Agent Card: it has no supportedInterfaces, url, capabilities or skills.`);
}
