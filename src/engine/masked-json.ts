import { isSecretData, maskSecrets } from "../card/secrets.ts";

/** A field with a text value, which may be cut off. The bound keeps the match within the stack. */
const FIELD = /("([\w-]{1,64})": ?")([^"\\]*(?:\\.[^"\\]*){0,100000})/g;
/** The same, where the JSON is inside a text. A quote or a backslash in the value is then escaped twice. */
const ESCAPED_FIELD = /(\\"([\w-]{1,64})\\": ?\\")([^"\\]*(?:(?:\\\\\\["\\]|\\[^"])[^"\\]*){0,100000})/g;
/** A field with a number, in JSON that may be inside a text. */
const NUMBER_FIELD = /((\\?")([\w-]{1,64})\2: ?)(\d+)(?![\d.eE])/g;
/** Node gives this header as a list. */
const COOKIE_LIST = /(?<="set-cookie": ?\[)(?:"(?:[^"\\]|\\.){0,8192}",? ?){1,100}/gi;
/** Masked with the text, so that a secret which the cut splits is still recognised. */
const OVERLAP = 4096;

/** The first `length` characters of a text, with secrets masked by their pattern or by the name of their JSON field. */
export function maskedJson(json: string, length: number): string {
  const { masked } = maskSecrets(maskedFields(json.slice(0, length + OVERLAP)));
  const isCut = masked.length > length || json.length > length + OVERLAP;
  return isCut ? `${masked.slice(0, length).replace(/\p{Surrogate}$/u, "")}…` : masked;
}

/** Masks the values of JSON fields in a text. A secret number becomes `number` if that is given, and otherwise a text. */
export function maskedFields(text: string, number?: number): string {
  return text
    .replace(ESCAPED_FIELD, maskedField)
    .replace(FIELD, maskedField)
    .replace(NUMBER_FIELD, (all, lead: string, quote: string, name: string, digits: string) =>
      isSecretData(Number(digits), [name]) ? lead + (number ?? `${quote}***${quote}`) : all,
    )
    .replace(COOKIE_LIST, '"***"');
}

/** A copy of a JSON value, with the same secrets masked. */
export function maskedValue<Value>(value: Value): Value {
  return JSON.parse(JSON.stringify(value), (name, inner: unknown) => {
    if (isSecretData(inner, [name])) return "***";
    return typeof inner === "string" ? maskedJson(inner, Infinity) : inner;
  });
}

function maskedField(_all: string, lead: string, name: string, value: string): string {
  return lead + (isSecretData(value, [name]) ? "***" : maskSecrets(value).masked);
}
