/** The flags for an API key and for OAuth. */
import { type Command, InvalidArgumentError, Option } from "commander";

export const FLOW_NAMES = {
  "client-credentials": "clientCredentials",
  "device-code": "deviceCode",
  "authorization-code": "authorizationCode",
} as const;

/**
 * Only the values from the command line. Environment variables are read later, because a registry entry overrides them.
 */
export interface AuthFlags {
  apiKey?: string;
  clientId?: string;
  clientSecret?: string;
  issuer?: string;
  flow?: keyof typeof FLOW_NAMES;
  scope?: string[];
  resource?: string;
  audience?: string;
  redirectUri?: string;
  tokenCache?: boolean;
}

function scopes(text: string, earlier: string[] = []): string[] {
  if (text.trim() === "") throw new InvalidArgumentError("It is empty.");
  return [...earlier, ...text.trim().split(/\s+/)];
}

export function addAuthFlags(command: Command): Command {
  return command
    .option("--api-key <key>", "sent where the card says (env: ERRAND_API_KEY)")
    .optionsGroup("OAuth:")
    .option("--client-id <id>", "get tokens as this client (env: ERRAND_CLIENT_ID)")
    .option("--client-secret <secret>", "its secret; needs --issuer (env: ERRAND_CLIENT_SECRET)")
    .option("--issuer <url>", "the provider that you trust; default: the card's (env: ERRAND_ISSUER)")
    .addOption(new Option("--flow <name>", "default: the first that can be used").choices(Object.keys(FLOW_NAMES)))
    .option("--scope <scope>", "default: those that the agent requires; repeatable", scopes)
    .option("--resource <uri>", "what the token is to be good for")
    .option("--audience <name>", "the same, for a provider that calls it so")
    .option("--redirect-uri <url>", "for authorization-code (default http://127.0.0.1/callback, on a free port)")
    .option("--no-token-cache", "neither read nor keep tokens on disk");
}

/** Writes lines to stderr. */
export type Note = (...lines: string[]) => void;
