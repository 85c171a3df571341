/** The client's credentials: from the flags, else from the agent's entry in the registry, else from the environment. */

import { type ClientOAuthOptions, isSecureUrl } from "../../client/auth/options.ts";
import type { ConnectOptions } from "../../client/options.ts";
import { invalidOptions } from "../../protocol/errors.ts";
import { compact } from "../../protocol/json.ts";
import { printableLine } from "../../protocol/printable.ts";
import { type AuthFlags, FLOW_NAMES, type Note } from "./flags.ts";
import { TokenCache } from "./token-cache.ts";

type Credentials = Pick<ConnectOptions, "auth" | "oauth" | "apiKey">;
type CredentialFlags = AuthFlags & { auth?: string; registry?: string };

const variable = (name: string): string | undefined => process.env[name]?.trim() || undefined;

export async function credentialsOf(agent: string, flags: CredentialFlags, note: Note): Promise<Credentials> {
  const entry = await entryOf(agent, flags);
  const apiKey = flags.apiKey ?? entry.apiKey ?? variable("ERRAND_API_KEY");
  const { auth, oauth: client } = authorizationOf(flags, entry);
  const { clientSecret, issuer, flow, scope: scopes, resource, audience, redirectUri } = flags;
  const typed = compact({
    clientSecret,
    issuer,
    flow: flow && FLOW_NAMES[flow],
    scopes,
    resource,
    audience,
    redirectUri,
  });
  if (client) return { apiKey, oauth: interactive({ ...client, ...typed }, flags, note) };
  if (Object.keys(typed).length > 0)
    throw invalidOptions("The OAuth flags need a client: add --client-id, and no --auth.");
  return compact({ apiKey, auth });
}

async function entryOf(agent: string, { registry }: CredentialFlags): Promise<Credentials> {
  // A server's list holds no credentials.
  if (!registry || registry.includes("://") || agent.includes("://")) return {};
  const { found } = await (await import("../../client/node/registry.ts")).lookUp(registry, agent.trim());
  return found?.options ?? {};
}

/** A token and an OAuth client both set the Authorization header, so the first source that has either one wins. */
function authorizationOf({ auth, clientId }: CredentialFlags, entry: Credentials): Credentials {
  const typedAuth = auth && auth !== process.env.ERRAND_AUTH;
  if (typedAuth && clientId !== undefined) throw invalidOptions("Give --auth or --client-id, and not both.");
  if (typedAuth) return { auth };
  if (clientId !== undefined)
    return { oauth: clientId === entry.oauth?.clientId ? entry.oauth : clientFromEnvironment(clientId) };
  if (entry.auth || entry.oauth) return entry;
  const shellClient = variable("ERRAND_CLIENT_ID");
  if (auth && shellClient) throw invalidOptions("Both ERRAND_AUTH and ERRAND_CLIENT_ID are set. Unset one of them.");
  return shellClient ? { oauth: clientFromEnvironment(shellClient) } : { auth: auth || undefined };
}

function clientFromEnvironment(clientId: string): ClientOAuthOptions {
  const issuer = variable("ERRAND_ISSUER");
  // Ignore the variables if they belong to another client.
  if ((variable("ERRAND_CLIENT_ID") ?? clientId) !== clientId) return { clientId };
  return compact({ clientId, clientSecret: variable("ERRAND_CLIENT_SECRET"), issuer });
}

function interactive(options: ClientOAuthOptions, { tokenCache }: CredentialFlags, note: Note): ClientOAuthOptions {
  const { redirectUri = "http://127.0.0.1" } = options;
  if (!/^http:/i.test(redirectUri) || !isSecureUrl(redirectUri)) {
    throw invalidOptions("--redirect-uri must be on this machine, such as http://127.0.0.1:8400/callback.");
  }
  return {
    ...options,
    store: tokenCache === false ? undefined : new TokenCache(note),
    onDeviceCode({ userCode, url, completeUrl }) {
      note(`To sign in, open this page, and ${completeUrl ? "confirm" : "enter"} the code ${printableLine(userCode)}:`);
      note(`  ${completeUrl ?? url}`);
    },
    onAuthorize: ({ url }) => note("To sign in, open this page in a browser on this machine:", `  ${url}`),
  };
}
