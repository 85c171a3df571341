/** The rules on credentials that the app and its process must agree on. */
import { isNamedSecret } from "../card/secrets.ts";
import { isSecret } from "../client/tap.ts";
import type { Auth } from "./api.ts";

/** These names say "secret" whatever the value is. A field that is just called `token` may hold a coin's name. */
const CREDENTIAL_FIELD = /(password|secret|(access|refresh|id|auth|api)[-_]?token|api[-_]?key|authorization)$/i;

export function holdsSecret(name: string, value: string): boolean {
  return (
    (CREDENTIAL_FIELD.test(name) && !/^(string|required|optional|none|)$/i.test(value)) || isNamedSecret(value, [name])
  );
}

/** The user's mark, or else a guess from the name. */
export function isSecretHeader({ name, secret }: { name: string; secret?: boolean }): boolean {
  return secret ?? isSecret(name.trim());
}

/** The header that is sent instead of the auth, because both have the same name. */
export function overridingHeader<Header extends { name: string }>(auth: Auth, headers: Header[]): Header | undefined {
  if (auth.kind === "none" || (auth.kind === "apiKey" && auth.in !== "header")) return undefined;
  const own = auth.kind === "apiKey" ? auth.name.trim().toLowerCase() : "authorization";
  return headers.find(({ name }) => name.trim().toLowerCase() === own);
}
