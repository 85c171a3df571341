/** Keeps secrets out of test cases, their recordings and their reports, which are meant to be committed and shared. */
import { isNamedSecret, maskSecrets } from "../card/secrets.ts";
import { mapTypedFields } from "../engine/records/typed-value.ts";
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
  const secrets = [...known, ...named.map(([, value = ""]) => value)]
    .map((secret) => secret.trim().replace(/^(Bearer|Basic) /i, ""))
    .filter((secret) => secret.length >= MIN_SECRET_LENGTH)
    .flatMap((secret) => [secret, JSON.stringify(secret).slice(1, -1), encodeURIComponent(secret)])
    .sort((a, b) => b.length - a.length);
  const clean = (text: string): string => secrets.reduce((rest, secret) => rest.replaceAll(secret, "***"), text);
  const revive = (_key: string, inner: unknown): unknown => {
    if (typeof inner === "string") return clean(maskInJson(inner));
    if (!isObject(inner)) return inner;
    const cleaned = Object.fromEntries(Object.entries(inner).map(([key, one]) => [clean(key), one]));
    return mapTypedFields(cleaned, (text, name) => (isNamedSecret(text, [name]) ? "***" : text));
  };
  return (value) =>
    value === undefined ? value : maskSecrets(withoutLinkSecrets(JSON.parse(JSON.stringify(value), revive))).masked;
}

/** A tool call's arguments are JSON in a string, where the name of a field such as `password` would not be seen. */
function maskInJson(text: string): string {
  const { masked, leaks } = maskSecrets(/^[[{]/.test(text) ? tryParseJson(text) : undefined);
  return leaks.length > 0 ? JSON.stringify(masked) : text;
}
