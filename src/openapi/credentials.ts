/** Keeps credentials out of a document, and out of everything generated from it. It runs in a browser too. */
import { maskSecrets } from "../card/secrets.ts";
import { MASK, maskUrl } from "../client/tap.ts";
import type { Call } from "../protocol/calls/call.ts";
import { fieldPath, isObject, type Json } from "../protocol/json.ts";

const PUSH_CONFIG = /push_?notification_?config$/i;
/**
 * Parameters that look secret but are kept. Masking too much in a log is harmless, but removing one of these changes
 * the URL.
 */
const HARMLESS = /^author(?!i[sz])|^code=.{0,15}$/i;
const SAMPLE = /^(examples?|default|const)$/;

interface Cleaned<Value> {
  value: Value;
  /** Where each credential was. */
  removed: PropertyKey[][];
}

/** Removes a URL's user and password, and the query parameters that look like keys. */
export function cleanUrl(url: string): string {
  const [address = "", query] = url.replace(/^([^/]*\/\/)[^/?#]*@/, "$1").split(/\?(.*)/s);
  if (query === undefined) return address;
  const kept = query.split("&").filter((pair) => HARMLESS.test(pair) || !maskUrl(`?${pair}`).endsWith(`=${MASK}`));
  return kept.length === 0 ? address : `${address}?${kept.join("&")}`;
}

/** Removes the token and the credentials of a push config, and masks anything else that looks like a secret. */
export function cleanExample(example: unknown): Cleaned<Json> {
  const removed: PropertyKey[][] = [];
  const visit = (node: Json | undefined, path: PropertyKey[]): Json | undefined => {
    if (Array.isArray(node)) return node.map((item, at) => visit(item, [...path, at]) ?? null);
    if (!isObject(node)) return node;
    const entries = Object.entries(node).flatMap(([key, value]) => {
      const here = [...path, key];
      const isSecret = key === "token" ? isPushConfig(path) : key === "credentials" && path.at(-1) === "authentication";
      const kept = isSecret ? undefined : key === "url" && typeof value === "string" ? cleanUrl(value) : value;
      if (kept !== value && value !== "") removed.push(here);
      return kept === undefined ? [] : [[key, visit(kept, here)]];
    });
    return Object.fromEntries(entries);
  };
  const { masked, leaks } = maskSecrets(visit(example as Json, []) ?? null);
  return { value: masked, removed: [...removed, ...leaks.map(({ path }) => path)] };
}

/** In 1.0, the request that creates a config is the config. */
function isPushConfig(path: PropertyKey[]): boolean {
  return path.length === 0 || path.join() === "params" || PUSH_CONFIG.test(String(path.at(-1)));
}

export function withoutCredentials<Given extends Call>(call: Given): Given {
  return { ...call, endpoint: cleanUrl(call.endpoint), body: cleanExample(call.body).value };
}

/** The fields of a call that are removed or masked in a document or a snippet, such as `params.token`. */
export function credentialsIn({ endpoint, body }: Call): string[] {
  return [...(cleanUrl(endpoint) === endpoint ? [] : ["endpoint"]), ...cleanExample(body).removed.map(fieldPath)];
}

/** Masks the secrets in a part of a document. If that part is a field's schema, `name` is the field's name. */
export function redacted<Value>(value: Value, name: PropertyKey = ""): Value {
  return maskSecrets(maskSamples(value, String(name), false)).masked as Value;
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
