/** Identifies operators through the server's identity provider: by a browser's session, or by an access token. */
import type { JWTPayload } from "jose";
import type { Operator } from "../../../operator/identity.ts";
import type { Role } from "../../../operator/views.ts";
import { A2AError } from "../../../protocol/errors.ts";
import type { Vault } from "../../../store/vault.ts";
import type { Logger } from "../../../telemetry/log.ts";
import { callerFrom } from "../../auth/claims.ts";
import { JwtVerifier } from "../../auth/jwt.ts";
import { CodeFlow } from "./code-flow.ts";
import { type Member, memberFrom, roleOf } from "./roles.ts";
import { SESSION_PREFIX, Sessions } from "./sessions.ts";
import type { SignInSettings } from "./settings.ts";

export class ProviderAccess {
  /** Absent if the console has no client at the provider. */
  readonly flow: CodeFlow | undefined;
  readonly #settings: SignInSettings;
  readonly #sessions: Sessions;
  readonly #jwts: JwtVerifier;
  readonly #log: Logger;

  constructor(settings: SignInSettings, vault: Vault, log: Logger) {
    this.flow = settings.clientId === undefined ? undefined : new CodeFlow(settings, settings.clientId, log);
    this.#settings = settings;
    this.#sessions = new Sessions(vault, settings);
    this.#jwts = new JwtVerifier(settings.oauth, log);
    this.#log = log;
  }

  /** Resolves to a session's token. `claims` are those of a verified ID token. */
  async signIn(claims: JWTPayload): Promise<string> {
    const member = memberFrom(claims, this.#settings);
    const token = await this.#sessions.begin(member);
    this.#log.info({ operator: member.name, role: roleOf(member, this.#settings) }, "An operator has signed in");
    return token;
  }

  /** The role is looked up for each request, so a person who is taken out of the settings loses it at once. */
  async identify(token: string): Promise<{ role: Role; person: Operator }> {
    const member = await (token.startsWith(SESSION_PREFIX) ? this.#sessions.read(token) : this.#holderOf(token));
    const role = member && roleOf(member, this.#settings);
    if (!role) throw new A2AError("UNAUTHENTICATED", "Your sign-in has ended. Sign in again.");
    return { role, person: { name: member.name, verified: true } };
  }

  async #holderOf(token: string): Promise<Member> {
    const { oauth, audience } = this.#settings;
    const refusal = (problem: string): A2AError => new A2AError("UNAUTHENTICATED", `The bearer token ${problem}.`);
    if (audience === undefined)
      throw refusal("is not the admin token, and the provider's access tokens count only with operators.audience");
    const claims = await this.#jwts.claimsOf(token);
    if (typeof claims === "string") throw refusal(claims);
    const caller = callerFrom(claims, { ...oauth, audience });
    if (typeof caller === "string") throw refusal(caller);
    return memberFrom(claims, this.#settings);
  }
}
