import { z } from "zod";
import { isLoopback } from "../../net/addresses.ts";
import { DEFAULT_TENANT } from "../../protocol/caller.ts";
import type { SecurityScheme } from "../../protocol/card-types.ts";
import { flag, must, text } from "../../protocol/fields.ts";
import { isObject } from "../../protocol/json.ts";
import * as option from "../../protocol/options.ts";
import type { Authenticate, CallerSecrets } from "./options.ts";

const SCHEME_KINDS = ["apiKey", "httpAuth", "oauth2", "openIdConnect", "mtls"].map((kind) => `${kind}SecurityScheme`);

const grant = { tenant: option.name.default(DEFAULT_TENANT), scopes: option.scopes.default([]) };
const holder = option.object({ ...grant, secret: z.unknown() });

export const identitySchema = option.object({ ...grant, subject: option.name, onBehalfOf: option.name.optional() });

export type Holders = Record<string, { tenant: string; scopes: string[]; secret: string[] }>;

/** An error names the entry by its position, because a misplaced name may be a secret. */
function holders(noun: string): z.ZodType<Holders, CallerSecrets> {
  return z.custom<CallerSecrets>(isObject, must(`an object of names and ${noun}s`)).transform((given, context) => {
    const entries = Object.entries(given).flatMap(([name, own], index) => {
      const { data, error } = holder.safeParse(isObject(own) ? own : { secret: own });
      const secret = [data?.secret ?? []].flat() as string[];
      const fault = secret.map(option.secretFault).find(Boolean);
      const entry = `entry ${index + 1}`;
      if (error) context.addIssue(`${entry} must have only a secret, a tenant as text, and scopes as an array`);
      else if (!name.trim() || secret.length === 0) context.addIssue(`${entry} needs a name and a ${noun}`);
      else if (fault) context.addIssue(`${entry} has a ${noun} that ${fault}`);
      return data ? [[name, { ...data, secret }] as const] : [];
    });
    // An empty list is an error, so that it cannot turn auth off by accident.
    if (Object.keys(given).length === 0)
      context.addIssue(`is empty. Name a caller with its ${noun}, or leave the option out`);
    return Object.fromEntries(entries);
  });
}

export function isSecureUrl(value: string): boolean {
  const url = URL.canParse(value) ? new URL(value) : undefined;
  return url?.protocol === "https:" || (url?.protocol === "http:" && isLoopback(url.hostname));
}

const secureUrl = text.refine(isSecureUrl, "must be an https URL, or an http one on loopback");

const names = z.array(option.name, must("an array of names")).min(1, "must have at least one name");

/** These two may be partial, if a file has some fields and the environment the rest. */
export const oauthSchema = option.object({
  issuer: secureUrl,
  audience: z.union([option.name, names], must("a name, or an array of names")),
  audienceClaim: option.name.optional(),
  subjectClaim: option.name.optional(),
  scopeClaims: names.optional(),
  requestScopes: option.scopes.optional(),
  scopes: option.scopes.optional(),
  tenantClaim: option.name.optional(),
  jwksUrl: secureUrl.optional(),
  tokenUrl: secureUrl.optional(),
  authorizationUrl: secureUrl.optional(),
  deviceAuthorizationUrl: secureUrl.optional(),
});

export const tlsSchema = option.object({
  cert: option.name,
  key: option.name,
  clientCa: option.name.optional(),
  clients: z.record(text, option.object(grant), must("an object of names, each with a tenant or scopes")).optional(),
});

export const authShape = {
  tokens: holders("token"),
  apiKeys: holders("key"),
  oauth: oauthSchema.refine((given) => given.tokenUrl || !(given.authorizationUrl || given.deviceAuthorizationUrl), {
    path: ["tokenUrl"],
    error: "is needed for every flow",
  }),
  tls: tlsSchema.refine(({ clients, clientCa }) => clientCa || !clients, {
    path: ["clientCa"],
    error: "is needed to tell who the clients are",
  }),
  authenticate: option.callback as z.ZodType<Authenticate>,
  securityScheme: z.custom<SecurityScheme>(
    (scheme) =>
      isObject(scheme) && Object.keys(scheme).length === 1 && SCHEME_KINDS.some((kind) => isObject(scheme[kind])),
    must(`an object with one of ${SCHEME_KINDS.join(", ")}`),
  ),
  allowAnonymous: flag,
};

export type AuthSettings = Partial<z.output<z.ZodObject<typeof authShape>>>;
export type OAuthSettings = z.output<typeof oauthSchema>;
export type TlsSettings = z.output<typeof tlsSchema>;
