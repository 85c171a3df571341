import { offersOf, providerOf, schemesOf } from "../../client/auth/offers.ts";
import type { ConnectOptions } from "../../client/options.ts";
import type { AgentCard } from "../../protocol/card-types.ts";
import { printableLine } from "../../protocol/printable.ts";

/** Advice after a 401: the authentication methods that the card names and the user has not tried. */
export function authAdvice(card: AgentCard | undefined, { auth, oauth, apiKey, tls }: ConnectOptions): string[] {
  if (!card && (oauth || apiKey)) return [];
  if (oauth) {
    return [
      "The agent refused the provider's token. If it expects another audience, add --resource or --audience.",
      "To sign in afresh, run errand logout.",
    ];
  }
  const schemes = card ? schemesOf(card).map(({ scheme }) => scheme) : [];
  const offers = card ? offersOf(card) : [];
  const person = offers.find(({ flow }) => flow !== "clientCredentials");
  const service = offers.find(({ flow }) => flow === undefined || flow === "clientCredentials");
  const basic = schemes.some(({ httpAuthSecurityScheme: http }) => http?.scheme.toLowerCase() === "basic");
  const takesHeader =
    schemes.length === 0 || schemes.some((one) => !one.apiKeySecurityScheme && !one.mtlsSecurityScheme);
  const ways = [
    person && `--client-id <id>, to sign in at ${providerOf(person)}`,
    service &&
      `--client-id <id> and ERRAND_CLIENT_SECRET, with --issuer ${providerOf(service)} if the secret is from there`,
    takesHeader && !auth && `--auth "${basic ? "Basic <base64 of name:password>" : "Bearer <token>"}", or ERRAND_AUTH`,
    schemes.some((one) => one.apiKeySecurityScheme) && !apiKey && "--api-key <key>, or ERRAND_API_KEY",
    schemes.some((one) => one.mtlsSecurityScheme) && !tls?.cert && "--cert <file> and --key <file>",
  ].filter((way) => typeof way === "string");
  return ways.length === 0 ? [] : ["Give credentials with:", ...ways.map((way) => `  ${printableLine(way)}`)];
}
