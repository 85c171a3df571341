import { maskSecrets } from "../card/secrets.ts";

/** A field with a text value, which may be cut off. The quotes are escaped where JSON is inside a text. */
const FIELD = /(\\?"([\w-]{1,64})\\?": ?\\?")((?:[^"\\]|\\[^"]){1,2000})/g;
/** Masked with the text, so that a secret which the cut splits is still recognised. */
const OVERLAP = 4096;

/** The first `length` characters of a JSON text, with secrets masked by their pattern or by the name of their field. */
export function maskedJson(json: string, length: number): string {
  const named = json
    .slice(0, length + OVERLAP)
    .replace(
      FIELD,
      (_all, lead: string, name: string, value: string) => lead + maskSecrets({ [name]: value }).masked[name],
    );
  const { masked } = maskSecrets(named);
  const isCut = masked.length > length || json.length > length + OVERLAP;
  return isCut ? `${masked.slice(0, length).replace(/\p{Surrogate}$/u, "")}…` : masked;
}
