/** A server may echo what it was given, and all that it says goes to the journal or the log. */
import { isAbsolute } from "node:path";
import { echoesOf, isSecret, MASK, maskUrl, SHORTEST_SECRET } from "../../client/tap.ts";
import { isObject } from "../../protocol/json.ts";
import type { Settings } from "./options.ts";

const SECRET_VARIABLE = /(^|_)(pat|pass|dsn)($|_)/i;
const LIKE_A_TOKEN = /^(?=.*\d)(?=.*[a-z])[\w+=-]{20,}$/i;

export class Secrets {
  readonly #certain: RegExp[];
  /** With the variables that may be plain settings, such as a region, which a result may well mention. */
  readonly #possible: RegExp[];

  constructor(settings: Settings) {
    const variables = "url" in settings ? [] : Object.entries(settings.env);
    const certain =
      "url" in settings
        ? [...Object.values(settings.headers).map((value) => value.replace(/^\w+ +/, "")), ...secretsIn(settings.url)]
        : [...variables.flatMap(secretsOfVariable), ...settings.args.flatMap(secretsIn)];
    this.#certain = patternsFor(certain);
    this.#possible = patternsFor([
      ...certain,
      ...variables.map(([, value]) => value).filter((value) => !isAbsolute(value)),
    ]);
  }

  outOfError(text: string): string {
    return conceal(text, this.#possible);
  }

  outOfResult<Value>(value: Value): Value {
    if (this.#certain.length === 0) return value;
    const clean = (text: string): string => conceal(text, this.#certain);
    return JSON.parse(JSON.stringify(value), (_key, inner: unknown) => {
      if (typeof inner === "string") return clean(inner);
      return isObject(inner) ? Object.fromEntries(Object.entries(inner).map(([key, one]) => [clean(key), one])) : inner;
    });
  }
}

function secretsOfVariable([name, value]: [string, string]): string[] {
  const secret = isSecret(name) || SECRET_VARIABLE.test(name) || LIKE_A_TOKEN.test(value.trim());
  return secret ? [value, value.replace(/^(Bearer|Basic) +/i, ""), ...secretsIn(value)] : secretsIn(value);
}

/** A URL's password, and those of its parameters that are named like secrets. */
function secretsIn(url: string): string[] {
  const found: string[] = [];
  maskUrl(url, (secret) => {
    found.push(secret.replace(/^[^:]*:/, ""));
    return secret;
  });
  return found;
}

/** The longest first, as one may hold another. */
function patternsFor(secrets: string[]): RegExp[] {
  return [...new Set(secrets.map((secret) => secret.trim()))]
    .filter((secret) => secret.length >= SHORTEST_SECRET)
    .sort((a, b) => b.length - a.length)
    .map(echoesOf);
}

function conceal(text: string, patterns: RegExp[]): string {
  return patterns.reduce((rest, pattern) => rest.replace(pattern, MASK), text);
}
