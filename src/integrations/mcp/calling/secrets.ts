/**
 * Masks secrets in an MCP server's output. A server may echo its input, and its output goes to the journal or the log.
 */
import { isAbsolute } from "node:path";
import { unescape as decode } from "node:querystring";
import { isCredential, isSecret, MASK, MIN_SECRET_LENGTH, maskUrl, secretPattern } from "../../../client/tap.ts";
import { isObject } from "../../../protocol/json.ts";
import type { Settings } from "./options.ts";

const SECRET_VARIABLE = /(^|_)(pat|pass|dsn)($|_)/i;
const LIKE_A_TOKEN = /^(Bearer|Basic) |^(?=.*\d)(?=.*[a-z])[\w+=-]{20,}$/i;

type Pair = [name: string, value: string];

export class Secrets {
  /**
   * The agent works with results, so only certain credentials and declared secrets are masked in them, and only whole.
   */
  readonly #inResults: string[];
  readonly #inErrors: RegExp[];

  constructor(settings: Settings) {
    const [named, args] = "url" in settings ? [settings.headers, [settings.url]] : [settings.env, settings.args];
    const pairs = args.map((arg, at) => nameAndValue(arg, args[at - 1]));
    // In `--no-token x`, the next argument has nothing to do with the flag.
    const given = [
      ...Object.entries(named),
      ...pairs.map(([name, value]): Pair => [name.replace(/^--no-.*/, ""), value]),
    ];
    const certain = [...settings.secrets, ...given.flatMap(credentialsOf)];
    const likely = [...Object.entries(named).flatMap(secretsOf), ...args.flatMap(secretsIn)];
    const flagged = pairs.flatMap(secretsOf);
    const possible = [...Object.values(named).flatMap(formsOf), ...flagged].filter((value) => !isAbsolute(value));
    this.#inResults = maskable(certain).flatMap(spellingsOf);
    this.#inErrors = maskable([...certain, ...likely, ...possible]).map(secretPattern);
  }

  redactError(text: string): string {
    return redact(text, this.#inErrors);
  }

  redactResult<Value>(value: Value): Value {
    if (this.#inResults.length === 0) return value;
    const clean = (text: string): string => redact(text, this.#inResults);
    return JSON.parse(JSON.stringify(value), (_key, inner: unknown) => {
      if (typeof inner === "string") return clean(inner);
      return isObject(inner) ? Object.fromEntries(Object.entries(inner).map(([key, one]) => [clean(key), one])) : inner;
    });
  }
}

/** The credentials in a variable, a header or an argument, recognised by name or by their position in a URL. */
function credentialsOf([name, value]: Pair): string[] {
  const [, user, inAuthority] = /^[^/]*\/\/([^/:]*):([^/]*)@/.exec(value) ?? [];
  // Skip a password that equals the user name, as in `postgres:postgres@`, because a user name is ordinary data.
  const password = inAuthority === undefined || inAuthority === user ? [] : [inAuthority];
  const parameters = [...value.matchAll(/[?&]([^=&#?]+)=([^&#]*)/g)].flatMap(([, key = "", given = ""]) =>
    isCredential(key) ? [given] : [],
  );
  const inUrl = [...password, ...parameters].flatMap((written) => [written, decode(written)]);
  if (!isCredential(name)) return inUrl;
  const hasScheme = /authorization$/i.test(name) || /^(Bearer|Basic) /i.test(value);
  return [...(hasScheme ? formsOf(value) : [value]), ...inUrl];
}

/** The likely secrets in a variable, a header or an argument. They are masked in errors and in the log. */
function secretsOf([name, value]: Pair): string[] {
  const secret = isSecret(name) || SECRET_VARIABLE.test(name) || LIKE_A_TOKEN.test(value.trim());
  return secret ? [...formsOf(value), ...secretsIn(value)] : secretsIn(value);
}

/** A server may echo a credential with its scheme, or without. */
function formsOf(value: string): string[] {
  return [value, value.replace(/^\w+ +/, "")];
}

/** Splits an argument such as `--token=x`, `--token x` or `Authorization: x`. */
function nameAndValue(arg: string, previous = ""): Pair {
  const [, name, value = arg] = /^([\w-]+)(?:=|:(?!\/\/) *)(.*)$/s.exec(arg) ?? [];
  return [name ?? /^-[\w-]+$/.exec(previous)?.[0] ?? "", value];
}

/** A URL's password, and those of its parameters that are named like secrets. */
function secretsIn(url: string): string[] {
  const found: string[] = [];
  maskUrl(url, (secret) => {
    const written = secret.replace(/^[^:]*:/, "");
    found.push(written, decode(written));
    return secret;
  });
  return found;
}

/** Drops short secrets, and sorts the longest first, because one may contain another. */
function maskable(secrets: string[]): string[] {
  return [...new Set(secrets.map((secret) => secret.trim()))]
    .filter((secret) => secret.length >= MIN_SECRET_LENGTH)
    .sort((a, b) => b.length - a.length);
}

function spellingsOf(secret: string): string[] {
  const inUrl = encodeURIComponent(Buffer.from(secret).toString());
  return [...new Set([secret, JSON.stringify(secret).slice(1, -1), inUrl])];
}

function redact(text: string, secrets: (string | RegExp)[]): string {
  return secrets.reduce<string>((rest, secret) => rest.replaceAll(secret, MASK), text);
}
