import { maskSecrets } from "../card/secrets.ts";

/** A field with a text value, which may be cut off. The bound keeps the match within the stack. */
const FIELD = /("([\w-]{1,64})": ?")([^"\\]*(?:\\.[^"\\]*){0,100000})/g;
/** The same, where the JSON is inside a text. */
const ESCAPED_FIELD = /(\\"([\w-]{1,64})\\": ?\\")([^"\\]*(?:\\[^"][^"\\]*){0,100000})/g;
/** Node gives this header as a list. */
const COOKIE_LIST = /(?<="set-cookie": ?\[)(?:"(?:[^"\\]|\\.){0,8192}",? ?){1,100}/gi;
/** Masked with the text, so that a secret which the cut splits is still recognised. */
const OVERLAP = 4096;

/** The first `length` characters of a text, with secrets masked by their pattern or by the name of their JSON field. */
export function maskedJson(json: string, length: number): string {
  const named = json
    .slice(0, length + OVERLAP)
    .replace(ESCAPED_FIELD, maskedField)
    .replace(FIELD, maskedField)
    .replace(COOKIE_LIST, '"***"');
  const { masked } = maskSecrets(named);
  const isCut = masked.length > length || json.length > length + OVERLAP;
  return isCut ? `${masked.slice(0, length).replace(/\p{Surrogate}$/u, "")}…` : masked;
}

function maskedField(_all: string, lead: string, name: string, value: string): string {
  return lead + maskSecrets({ [name]: value }).masked[name];
}
