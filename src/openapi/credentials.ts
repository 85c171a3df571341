/** Keeps credentials out of a document, and out of everything generated from it. It runs in a browser too. */
import { maskSecrets } from "../card/secrets.ts";
import { MASK, maskUrl } from "../client/tap.ts";
import type { Call } from "../protocol/calls/call.ts";
import { marked, unmarked } from "../protocol/exact-json.ts";
import { fieldPath, isObject, type Json } from "../protocol/json.ts";

const PUSH_CONFIG = /push_?notification_?config$/i;
/**
 * Parameters that look secret but are kept. Masking too much in a log is harmless, but removing one of these changes
 * the URL.
 */
const HARMLESS = /^code=.{0,15}$|^(token|key)=[a-z]{1,5}$/i;
const SAMPLE = /^(examples?|default|const)$/;

interface Cleaned<Value> {
  value: Value;
  /** Where each credential was. */
  removed: PropertyKey[][];
}

/** Whether a query parameter, given as `name=value`, looks like a key. */
export function isSecretParameter(pair: string): boolean {
  return !HARMLESS.test(pair) && maskUrl(`?${pair}`).endsWith(`=${MASK}`);
}

/** Masks a text with `mask`, but keeps the values that the user has said are not secret. */
export function sparing(notSecret: readonly string[], text: string, mask: (text: string) => string): string {
  const kept = notSecret.filter((value) => value !== "" && text.includes(value));
  const standIn = (at: number): string => `<\uFDD1${at}>`;
  // Only a whole value is spared, as a secret may contain a shorter one.
  const whole = (value: string): RegExp =>
    new RegExp(`(?<![\\w.~+-])${value.replace(/[^\w\s]/g, "\\$&")}(?![\\w~+-])`, "g");
  const masked = mask(kept.reduce((rest, value, at) => rest.replace(whole(value), standIn(at)), text));
  return kept.reduce((rest, value, at) => rest.replaceAll(standIn(at), () => value), masked);
}

/** Removes a URL's user and password, and the query parameters that look like keys. */
export function cleanUrl(url: string, notSecret: readonly string[] = []): string {
  const [address = "", query] = url.replace(/^([^/]*\/\/)[^/?#]*@/, "$1").split(/\?(.*)/s);
  if (query === undefined) return address;
  const kept = query
    .split("&")
    .filter((pair) => !isSecretParameter(pair) || notSecret.includes(pair.replace(/^[^=]*=/, "")));
  return kept.length === 0 ? address : `${address}?${kept.join("&")}`;
}

/** Removes the token and the credentials of a push config, and masks anything else that looks like a secret. */
export function cleanExample(example: unknown, notSecret: readonly string[] = []): Cleaned<Json> {
  const removed: PropertyKey[][] = [];
  const visit = (node: Json | undefined, path: PropertyKey[]): Json | undefined => {
    if (Array.isArray(node)) return node.map((item, at) => visit(item, [...path, at]) ?? null);
    if (!isObject(node)) return node;
    const entries = Object.entries(node).flatMap(([key, value]) => {
      const here = [...path, key];
      const isSecret = isPushCredential(node, path, key) && !notSecret.includes(value as string);
      const kept = isSecret
        ? undefined
        : key === "url" && typeof value === "string"
          ? cleanUrl(value, notSecret)
          : value;
      if (kept !== value && value !== "") removed.push(here);
      return kept === undefined ? [] : [[key, visit(kept, here)]];
    });
    return Object.fromEntries(entries);
  };
  const text = sparing(notSecret, JSON.stringify(visit(marked(example as Json), []) ?? null), (json) => {
    const { masked, leaks } = maskSecrets(JSON.parse(json));
    removed.push(...leaks.map(({ path }) => path));
    return JSON.stringify(masked);
  });
  return { value: unmarked(JSON.parse(text)), removed };
}

/** Whether `holder[key]` is a credential of a push config. In 1.0, the request that creates a config is the config. */
export function isPushCredential(holder: object, path: PropertyKey[], key: string): boolean {
  if (key !== "token") return key === "credentials" && path.at(-1) === "authentication";
  return PUSH_CONFIG.test(String(path.at(-1))) || ("url" in holder && /^(params)?$/.test(path.join()));
}

/** A call that is shown to others. */
export interface PublicCall extends Call {
  /** Values that look like secrets, but that the user has said are not. */
  notSecret?: string[];
}

export function withoutCredentials<Given extends PublicCall>(call: Given): Given {
  const { endpoint, body, notSecret } = call;
  return { ...call, endpoint: cleanUrl(endpoint, notSecret), body: cleanExample(body, notSecret).value };
}

/** The fields of a call that are removed or masked in a document or a snippet, such as `params.token`. */
export function credentialsIn({ endpoint, body, notSecret }: PublicCall): string[] {
  const inUrl = cleanUrl(endpoint, notSecret) === endpoint ? [] : ["endpoint"];
  return [...inUrl, ...cleanExample(body, notSecret).removed.map(fieldPath)];
}

/** Masks the secrets in a part of a document. If that part is a field's schema, `name` is the field's name. */
export function redacted<Value>(value: Value, name: PropertyKey = ""): Value {
  return unmarked(maskSecrets(maskSamples(marked(value), String(name), false)).masked as Value);
}

/** A sample value in a schema or a parameter is masked according to the name of its field. */
function maskSamples(node: unknown, name: string, isSample: boolean): unknown {
  if (typeof node === "string") return isSample ? Object.values(maskSecrets({ [name]: node }).masked)[0] : node;
  if (Array.isArray(node)) return node.map((item) => maskSamples(item, name, isSample));
  if (!isObject(node)) return node;
  const own = typeof node.name === "string" && node.in !== undefined ? node.name : name;
  const entries = Object.entries(node).map(([key, child]) => {
    const inSample = isSample || SAMPLE.test(key);
    return [key, maskSamples(child, inSample || key === "schema" ? own : key, inSample)];
  });
  return Object.fromEntries(entries);
}
