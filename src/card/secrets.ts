/** Finds credentials that were left in a card, by their pattern or by the name of their field. */
import { isObject } from "../protocol/json.ts";

const MASK = "***";
/** A shorter secret could also occur in ordinary text, so it is masked only where it was detected. */
const MIN_TRACKED_SECRET_LENGTH = 8;
const MAX_TRACKED_SECRETS = 64;

/** Each pattern matches only the secret, not the text around it. */
const SECRET_PATTERNS: readonly [kind: string, pattern: RegExp][] = [
  ["a private key", /-----BEGIN [A-Z ]{0,20}PRIVATE KEY-----[\s\S]*/g],
  ["a password in a URL", /(?<=:\/\/)[^\s/?#@:]*:[^\s/?#]+(?=@)|(?<=https?:\/\/)[^\s/?#@:]{16,}(?=@)/gi],
  [
    "a credential in a URL",
    /(?<=[?&](?:[\w-]{0,30}(?:secret|password|api[-_]?key|(?<!page_?)token)|key|sig|auth)=)[^\s&#"']{8,}/gi,
  ],
  ["a bearer token", /(?<=\bBearer )(?=[\w.~+/-]{0,200}\d)[\w.~+/-]{16,}=*/gi],
  ["a signed token (JWT)", /(?<![\w-])eyJ[\w-]{8,}\.eyJ[\w-]{8,}\.[\w-]{8,}/g],
  [
    "an API key",
    /(?<![\w-])(?:(?:sk-|[sr]k_live_|gh[opsu]_|github_pat_|xox[abps]-|AIza)(?=[\w-]{0,200}\d)[\w-]{20,}|AKIA[A-Z\d]{16}\b)/g,
  ],
];

const PASSWORD_FIELD = /(password|passwd|passphrase|secret|(private|secret)[-_]?key)$/i;
/** These fields can also hold other text, as in `"token": "required"`, so the value must look like a secret. */
const TOKEN_FIELD = /((?<!page_?)token|api[-_]?key|access[-_]?key|credentials?|authorization)$/i;
const COOKIE_FIELD = /^(set-)?cookie$/i;
/** Placeholders for a secret: `<token>`, `${KEY}`, `YOUR_API_KEY`, `xxxx`. */
const PLACEHOLDER = /^[<{$[]|^[A-Z]+(_[A-Z]+)+$|^your|example|placeholder|redacted|xxxx|\*\*\*|\.\.\./;

const TYPE_WORD = /^(string|required|optional|none|true|false)$/i;

export interface Masking<Value> {
  /** A copy with each secret replaced, wherever it occurs. */
  masked: Value;
  leaks: { path: PropertyKey[]; kind: string }[];
  /** Masks the same secrets in other text, such as an error that quotes the card. */
  redact(text: string): string;
}

type FieldRule = (text: string, path: PropertyKey[]) => boolean;

/** `isSecret` says which fields hold a secret. */
export function maskSecrets<Value>(json: Value, isSecret: FieldRule = isNamedSecret): Masking<Value> {
  const leaks: Masking<Value>["leaks"] = [];
  const secrets = new Set<string>();
  const found = mapStrings(json, [], (text, path) => {
    let first: string | undefined;
    const masked = maskText(text, isSecret(text, path), (secret, kind) => {
      first ??= kind;
      if (secret.length >= MIN_TRACKED_SECRET_LENGTH && secrets.size < MAX_TRACKED_SECRETS) secrets.add(secret);
    });
    if (first) leaks.push({ path, kind: first });
    return masked;
  });
  const redact = (text: string): string =>
    [...secrets].reduce((rest, secret) => rest.replaceAll(secret, MASK), maskText(text, false));
  if (leaks.length === 0) return { masked: json, leaks, redact };
  const redactKey = (key: PropertyKey): PropertyKey => (typeof key === "string" ? redact(key) : key);
  return {
    masked: mapStrings(found, [], redact) as Value,
    leaks: leaks.map(({ path, kind }) => ({ path: path.map(redactKey), kind })),
    redact,
  };
}

function maskText(text: string, isSecretField: boolean, onSecret?: (secret: string, kind: string) => void): string {
  const mask = (secret: string, kind: string): string => {
    onSecret?.(secret, kind);
    return MASK;
  };
  const rest = SECRET_PATTERNS.reduce(
    (left, [kind, pattern]) =>
      left.replace(pattern, (secret) => (PLACEHOLDER.test(secret) ? secret : mask(secret, kind))),
    text,
  );
  return rest === text && isSecretField ? mask(text, "a credential") : rest;
}

/** Whether the field at `path` holds a secret, going by both its name and its value. */
export function isNamedSecret(text: string, path: PropertyKey[]): boolean {
  const name = path.at(-1);
  const value = text.replace(/^(Bearer|Basic) /i, "");
  const header = typeof name === "number" ? path.at(-2) : name;
  if (typeof header === "string" && COOKIE_FIELD.test(header))
    return /^[^\s=]+=\S/.test(text) && !PLACEHOLDER.test(text);
  // Skip scopes: the key is a name that the author chose, and the value is a description.
  if (typeof name !== "string" || path.at(-2) === "scopes" || /\s|^https?:/.test(value)) return false;
  if (PLACEHOLDER.test(value) || TYPE_WORD.test(value)) return false;
  if (PASSWORD_FIELD.test(name)) return value.length >= 4;
  return TOKEN_FIELD.test(name) && value.length >= (/\d/.test(value) ? 8 : 20);
}

/**
 * The rule for a task's data, which masks more than the one for a card. There a field named like a password may hold a
 * description or a placeholder. Here it holds a password, whatever that looks like.
 */
export function isSecretData(value: unknown, path: PropertyKey[]): boolean {
  const name = path.at(-1);
  const isPassword = typeof name === "string" && PASSWORD_FIELD.test(name);
  if (typeof value !== "string") return isPassword && typeof value === "number";
  return isPassword ? value !== "" && value !== MASK && !TYPE_WORD.test(value) : isNamedSecret(value, path);
}

/** Maps each string, keys included. The path of a key ends in the mask, as the key may be the secret. */
function mapStrings(node: unknown, path: PropertyKey[], map: (text: string, path: PropertyKey[]) => string): unknown {
  if (typeof node === "string") return map(node, path);
  if (Array.isArray(node)) return node.map((item, index) => mapStrings(item, [...path, index], map));
  if (!isObject(node)) return node;
  return Object.fromEntries(
    Object.entries(node).map(([key, value]) => [map(key, [...path, MASK]), mapStrings(value, [...path, key], map)]),
  );
}
