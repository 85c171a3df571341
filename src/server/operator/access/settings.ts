/** The option `operators`: which people of the server's identity provider may use the console port. */
import { z } from "zod";
import type { Duration } from "../../../protocol/duration.ts";
import { invalidOptions } from "../../../protocol/errors.ts";
import { must } from "../../../protocol/fields.ts";
import * as option from "../../../protocol/options.ts";
import type { OAuthSettings } from "../../auth/settings.ts";

/**
 * Lets people of the provider in `oauth` be operators. Only those whom `admins` or `readers` names get in.
 *
 * @example
 * ```ts
 * const operators: ServeOptions["operators"] = {
 *   clientId: "errand-console", clientSecret: process.env.CONSOLE_SECRET, scopes: ["email", "groups"],
 *   audience: "errand-console", claim: "groups", admins: ["sre"], readers: ["support"],
 *   nameClaim: "email", tenant: "acme", sessionLifetime: "30m",
 * };
 * ```
 */
export interface OperatorsOptions {
  /** `ERRAND_OPERATOR_ADMINS`. The values of `claim` that may do everything. */
  admins?: readonly string[];
  /** `ERRAND_OPERATOR_READERS`. The values of `claim` that may only read. */
  readers?: readonly string[];
  /** `ERRAND_OPERATOR_CLAIM`. A claim such as "groups". Dots select a nested one. Default: the subject. */
  claim?: string;
  /** `ERRAND_OPERATOR_NAME_CLAIM`. The claim that names a person in the audit. Default: the subject. */
  nameClaim?: string;
  /** `ERRAND_OPERATOR_TENANT`. The tenant that operators belong to. Needed with `oauth.tenantClaim`. */
  tenant?: string;
  /** `ERRAND_OPERATOR_CLIENT_ID`. The console's client at the provider, for sign-in in a browser. */
  clientId?: string;
  /** `ERRAND_OPERATOR_CLIENT_SECRET`. Leave it out for a public client. */
  clientSecret?: string;
  /** `ERRAND_OPERATOR_SCOPES`. What a sign-in asks for besides "openid". Default none. */
  scopes?: readonly string[];
  /** How long a sign-in in a browser lasts. Default 1 hour. */
  sessionLifetime?: Duration;
  /** `ERRAND_OPERATOR_AUDIENCE`. Accepts access tokens for this audience, which must not be the agents'. */
  audience?: string;
}

const values = z.array(option.name, must("an array of names"));

export const operatorsSchema = option.object({
  admins: values.optional(),
  readers: values.optional(),
  claim: option.name
    .refine((claim) => !["scope", "scp"].includes(claim), "must not be the scope, which a client chooses for itself")
    .optional(),
  nameClaim: option.name.optional(),
  tenant: option.name.optional(),
  clientId: option.name.optional(),
  clientSecret: option.name.refine((secret) => !option.isUnexpanded(secret), option.UNEXPANDED).optional(),
  scopes: option.scopes.optional(),
  sessionLifetime: option.duration
    .refine((ms) => ms >= 1000 && ms <= 86_400_000, "must be from 1 s to a day")
    .optional(),
  audience: option.name.optional(),
});

type OperatorsSettings = z.output<typeof operatorsSchema>;

/** The option `operators`, with the provider's settings. */
export interface SignInSettings extends OperatorsSettings {
  oauth: OAuthSettings;
}

export function checkOperators(operators: OperatorsSettings, oauth: OAuthSettings | undefined): void {
  const { admins = [], readers = [], clientId, audience, tenant } = operators;
  if (!oauth)
    throw invalidOptions(
      "Operators sign in at the server's provider, and it has none. Set oauth.issuer (ERRAND_OAUTH_ISSUER) and oauth.audience (ERRAND_OAUTH_AUDIENCE).",
    );
  if (admins.length + readers.length === 0)
    throw invalidOptions(
      "The option operators names nobody. Set operators.admins (ERRAND_OPERATOR_ADMINS) or operators.readers.",
    );
  if (clientId === undefined && audience === undefined) {
    const fix = "Set operators.clientId (ERRAND_OPERATOR_CLIENT_ID) for browsers, or operators.audience for scripts.";
    throw invalidOptions(`Operators have no way to sign in. ${fix}`);
  }
  if (audience !== undefined && [oauth.audience].flat().includes(audience)) {
    const why =
      "With the agents' audience, every program that calls an agent for an operator would be an operator too.";
    throw invalidOptions(`${why} Give operators.audience (ERRAND_OPERATOR_AUDIENCE) a value of its own.`);
  }
  if (oauth.tenantClaim !== undefined && tenant === undefined) {
    const why = "An operator sees every tenant, and any tenant could give its people the same names and roles.";
    throw invalidOptions(`${why} Set operators.tenant (ERRAND_OPERATOR_TENANT) to your own.`);
  }
  if (oauth.tenantClaim === undefined && tenant !== undefined)
    throw invalidOptions("operators.tenant cannot be checked. Set oauth.tenantClaim, or leave it out.");
}
