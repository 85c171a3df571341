/** Keeps secrets out of test cases, their recordings and their reports, which are meant to be committed and shared. */

import { isSecretData, maskSecrets } from "../card/secrets.ts";
import { maskedFields } from "../engine/masked-json.ts";
import { isEncoded, mapTypedFields } from "../engine/records/typed-value.ts";
import { isObject, tryParseJson } from "../protocol/json.ts";
import { withoutLinkSecrets } from "../protocol/secret-links.ts";

const SECRET_NAME = /(^|_)(API_?KEY|KEYS?|TOKENS?|SECRETS?|PASS(WORD|WD)?|CREDENTIALS?|AUTH)(_|$)/i;
/** These name where a secret is, or count a model's tokens. */
const OTHER_NAME = /_(URL|FILE|PATH|DIR|SOCK|MODE|TYPE|NAME)$|MAX_/i;
/** A shorter value would match unrelated text. */
const MIN_SECRET_LENGTH = 8;

export type Mask = <Value>(value: Value) => Value;

/** Masks `known`, the values of variables that are named like secrets, and whatever looks like a secret. */
export function secretMask(variables: NodeJS.ProcessEnv, known: readonly string[] = []): Mask {
  const named = Object.entries(variables).filter(([name]) => SECRET_NAME.test(name) && !OTHER_NAME.test(name));
  const given = [...known, ...named.map(([, value = ""]) => value)];
  return <Value>(value: Value): Value => {
    if (value === undefined) return value;
    const json = JSON.stringify(value);
    const clean = cleanerFor([...given, ...secretsIn(JSON.parse(json))]);
    const revive = (_key: string, inner: unknown): unknown => {
      if (typeof inner === "string") return clean(maskInJson(inner));
      return isObject(inner) ? Object.fromEntries(Object.entries(inner).map(([key, one]) => [clean(key), one])) : inner;
    };
    const cleaned = withoutLinkSecrets(JSON.parse(json, revive));
    return maskSecrets(maskOtherFields(cleaned), isSecretData).masked as Value;
  };
}

/** Returns a function that masks these secrets in a text, also where they are escaped for JSON or a URL. */
function cleanerFor(secrets: readonly string[]): (text: string) => string {
  const forms = [...new Set(secrets)]
    .map((secret) => secret.trim().replace(/^(Bearer|Basic) /i, ""))
    .filter((secret) => secret.length >= MIN_SECRET_LENGTH)
    .flatMap((secret) => [
      secret,
      JSON.stringify(secret).slice(1, -1),
      encodeURIComponent(secret.replace(/\p{Surrogate}/gu, "")),
    ])
    .sort((a, b) => b.length - a.length);
  return (text) => forms.reduce((rest, secret) => rest.replaceAll(secret, "***"), text);
}

/** The values of the fields that hold a secret, those in a tool call's arguments too. A prompt may repeat them. */
function secretsIn(node: unknown, name = ""): string[] {
  if (typeof node === "string") return isSecretData(node, [name]) ? [node] : secretsIn(jsonIn(node));
  const typed: string[] = [];
  mapTypedFields(node, (value, field) => {
    if (typeof value === "string" && isSecretData(value, [field])) typed.push(value);
    return value;
  });
  const fields = typeof node === "object" && node ? Object.entries(node) : [];
  return [...typed, ...fields.flatMap(([key, value]) => secretsIn(value, key))];
}

function jsonIn(text: string): unknown {
  return /^[[{]/.test(text) ? tryParseJson(text) : undefined;
}

/**
 * Masks what `maskSecrets` does not see: numbers, and the fields of a value that is stored with its types. A number becomes 0,
 * so that a tool's schema still takes it in a replay.
 */
function maskOtherFields(node: unknown, name = ""): unknown {
  const mask = (value: unknown, field: string): unknown =>
    isSecretData(value, [field]) ? (typeof value === "number" ? 0 : "***") : value;
  if (isEncoded(node)) return mapTypedFields(node, mask);
  if (Array.isArray(node)) return node.map((item) => maskOtherFields(item));
  if (!isObject(node)) return typeof node === "number" ? mask(node, name) : node;
  return Object.fromEntries(Object.entries(node).map(([key, value]) => [key, maskOtherFields(value, key)]));
}

/** A tool call's arguments are JSON in a string, where the name of a field such as `password` would not be seen. */
function maskInJson(text: string): string {
  const { masked, leaks } = maskSecrets(jsonIn(text), isSecretData);
  return maskedFields(leaks.length > 0 ? JSON.stringify(masked) : text, 0);
}
