import type { X509Certificate } from "node:crypto";
import { ANONYMOUS, type Caller, DEFAULT_TENANT } from "../../protocol/caller.ts";
import { A2AError } from "../../protocol/errors.ts";
import { compact } from "../../protocol/json.ts";
import { API_KEY_HEADER } from "../../protocol/methods.ts";
import * as option from "../../protocol/options.ts";
import { needScopes } from "../../service/access.ts";
import type { Logger } from "../../telemetry/log.ts";
import type { JwtVerifier } from "./jwt.ts";
import type { AuthRequest } from "./options.ts";
import { hasAuth, securitySchemes } from "./schemes.ts";
import { SecretTable } from "./secret-table.ts";
import { type AuthSettings, identitySchema } from "./settings.ts";

export class Unauthenticated extends A2AError {
  /** For the `WWW-Authenticate` header. */
  readonly challenge: string;

  constructor(message: string, challenge: string) {
    super("UNAUTHENTICATED", message);
    this.challenge = challenge;
  }
}

/** Identifies the caller, the same way on every binding. With no auth, everyone is one anonymous caller. */
export class Authenticator {
  readonly required: boolean;
  readonly #settings: AuthSettings;
  readonly #tokens: SecretTable;
  readonly #apiKeys: SecretTable;
  readonly #jwts: JwtVerifier | undefined;

  static async open(settings: AuthSettings, log: Logger): Promise<Authenticator> {
    const { oauth } = settings;
    return new Authenticator(settings, oauth && new (await import("./jwt.ts")).JwtVerifier(oauth, log));
  }

  private constructor(settings: AuthSettings, jwts: JwtVerifier | undefined) {
    this.required = hasAuth(settings);
    this.#settings = settings;
    this.#tokens = new SecretTable("token", settings.tokens);
    this.#apiKeys = new SecretTable("key", settings.apiKeys);
    this.#jwts = jwts;
  }

  async identify(request: AuthRequest): Promise<Caller> {
    if (!this.required) return ANONYMOUS;
    const { authenticate, oauth, tls } = this.#settings;
    const { headers, certificate } = request;
    const takesTokens = oauth !== undefined || !this.#tokens.isEmpty;
    const token = takesTokens ? bearerToken(headers) : undefined;
    const key = this.#apiKeys.isEmpty ? undefined : (headers.get(API_KEY_HEADER) ?? undefined);
    const listed = this.#tokens.find(token) ?? this.#apiKeys.find(key);
    if (listed) return listed;

    const jwt = token === undefined ? undefined : await this.#jwts?.verify(token);
    if (typeof jwt === "object") {
      needScopes(jwt, oauth?.scopes ?? [], "This server");
      return jwt;
    }
    const identity = await authenticate?.({ headers, certificate });
    if (identity) return compact(option.parse(identitySchema, identity, "What authenticate returned"));
    // A wrong credential is refused even with a valid certificate, because its sender meant another identity.
    if (token !== undefined) throw this.#refusal(`The bearer token ${jwt ?? "is not valid"}`, "invalid_token");
    if (key !== undefined) throw this.#refusal("The API key is not valid");
    const subject = certificate && !authenticate ? nameOf(certificate) : undefined;
    if (subject === undefined) throw this.#refusal("The request has no valid credentials");
    const grant = tls?.clients && Object.hasOwn(tls.clients, subject) ? tls.clients[subject] : undefined;
    return { tenant: DEFAULT_TENANT, scopes: [], ...grant, subject };
  }

  #refusal(problem: string, error?: string): Unauthenticated {
    const { apiKey, mtls, custom, ...bearers } = securitySchemes(this.#settings, []);
    const takesTokens = Object.keys(bearers).length > 0;
    const ways = [
      takesTokens && 'a token in the header "Authorization: Bearer <token>"',
      apiKey && `a key in the header "${API_KEY_HEADER}"`,
      mtls && "a client certificate",
      custom && "what the agent's card asks for",
    ];
    const scheme = takesTokens ? "Bearer" : (custom?.httpAuthSecurityScheme?.scheme ?? (apiKey ? "ApiKey" : "Custom"));
    const challenge = error ? `${scheme} error="${error}"` : scheme;
    return new Unauthenticated(`${problem}. Send ${ways.filter(Boolean).join(", or ")}.`, challenge);
  }
}

/** The certificate's first URI, which is how SPIFFE names a workload, or else its common name. */
function nameOf(certificate: X509Certificate): string | undefined {
  // Node writes a name that holds a comma as a JSON string with the comma escaped, so the split is safe.
  const uri = certificate.subjectAltName
    ?.split(", ")
    .find((name) => name.startsWith("URI:"))
    ?.slice("URI:".length);
  if (uri) return uri.startsWith('"') ? JSON.parse(uri) : uri;
  return [certificate.toLegacyObject().subject?.CN].flat()[0] || undefined;
}

export function bearerToken(headers: AuthRequest["headers"]): string | undefined {
  return /^Bearer +(\S+)$/i.exec(headers.get("authorization")?.trim() ?? "")?.[1];
}
