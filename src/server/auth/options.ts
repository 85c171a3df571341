/** The options that say who may call a server. */
import type { X509Certificate } from "node:crypto";
import type { Caller } from "../../protocol/caller.ts";
import type { SecurityScheme } from "../../protocol/card-types.ts";

/** A caller's tenant and scopes. Default: the tenant "default", and no scopes. */
export interface Grant {
  tenant?: string;
  scopes?: readonly string[];
}

/** A secret of at least 32 characters, or several during a rotation. */
type Secrets = string | readonly string[];

/** Secrets by the name of their caller. */
export type CallerSecrets = Readonly<Record<string, Secrets | (Grant & { secret: Secrets })>>;

/**
 * Accepts the JWTs of one OAuth 2.0 or OpenID Connect provider.
 *
 * @example
 * ```ts
 * const oauth: ServeOptions["oauth"] = {
 *   issuer: "https://login.example.com", audience: "agents", jwksUrl: "https://login.example.com/keys",
 *   audienceClaim: "client_id", subjectClaim: "oid", tenantClaim: "tid", scopeClaims: ["roles", "scp"],
 *   scopes: ["agents"], requestScopes: ["api://agents/.default"], tokenUrl: "https://login.example.com/token",
 *   authorizationUrl: "https://login.example.com/auth", deviceAuthorizationUrl: "https://login.example.com/device",
 * };
 * ```
 */
export interface OAuthOptions {
  /** `ERRAND_OAUTH_ISSUER`. Exactly as in the tokens' `iss`. */
  issuer?: string;
  /** `ERRAND_OAUTH_AUDIENCE`. What the tokens' `aud` must name, or several of which it must name one. */
  audience?: string | readonly string[];
  /** `ERRAND_OAUTH_AUDIENCE_CLAIM`. The claim that holds the audience, such as Cognito's "client_id". Default "aud". */
  audienceClaim?: string;
  /** `ERRAND_OAUTH_SUBJECT_CLAIM`. The claim that names the caller, such as Entra's "oid". Default "sub", or else "client_id". */
  subjectClaim?: string;
  /**
   * `ERRAND_OAUTH_SCOPE_CLAIMS`. The claims that hold the caller's scopes. Dots select a nested claim, as in
   * "realm_access.roles". Default "scope", or else "scp".
   */
  scopeClaims?: readonly string[];
  /** `ERRAND_OAUTH_REQUEST_SCOPES`. What the card tells clients to ask the provider for. Default: the scopes that are needed. */
  requestScopes?: readonly string[];
  /** The scopes that every token must have. */
  scopes?: readonly string[];
  /** `ERRAND_OAUTH_TENANT_CLAIM`. The claim that holds the caller's tenant. Without it there is one tenant. */
  tenantClaim?: string;
  /** `ERRAND_OAUTH_JWKS_URL`. For a provider with no OpenID discovery. */
  jwksUrl?: string;
  /** Each of these URLs adds OAuth flows to the card, for clients that do not read OpenID discovery. */
  tokenUrl?: string;
  authorizationUrl?: string;
  deviceAuthorizationUrl?: string;
}

/**
 * `cert`, `key` and `clientCa` are each the path of a PEM file, or the PEM itself.
 * @example { cert: "cert.pem", key: "key.pem", clientCa: "ca.pem", clients: { billing: { scopes: ["refund"] } } }
 */
export interface TlsOptions {
  /** `TLS_CERT_FILE`. With its intermediates. */
  cert?: string;
  /** `TLS_KEY_FILE`. */
  key?: string;
  /** `TLS_CLIENT_CA_FILE`. A client with a certificate from this authority is a caller, named by its URI or its CN. */
  clientCa?: string;
  /** Each client's tenant and scopes, by its URI or CN. */
  clients?: Readonly<Record<string, Grant>>;
}

export interface AuthRequest {
  /** On gRPC, its metadata. */
  headers: Headers;
  /** The client's certificate, if `tls.clientCa` has signed it. */
  certificate?: X509Certificate;
}

export type Identity = Grant & Pick<Caller, "subject" | "onBehalfOf">;

/**
 * Returns who is calling, or nothing to refuse the request.
 * @example ({ headers }) => sessions.get(headers.get("x-session") ?? "")
 */
export type Authenticate = (request: AuthRequest) => Identity | undefined | Promise<Identity | undefined>;

export interface AuthOptions {
  /** `A2A_TOKEN` and `ERRAND_TOKENS`. Bearer tokens. @example { ann: token, bob: { secret, scopes: ["manager"] } } */
  tokens?: CallerSecrets;
  /** `ERRAND_API_KEYS`. Sent in the header `X-API-Key`. @example { billing: secret } */
  apiKeys?: CallerSecrets;
  /**
   * `ERRAND_OAUTH_…`. Accepts the access tokens of an OAuth provider.
   * @example { issuer: "https://login.example.com", audience: "agents" }
   */
  oauth?: OAuthOptions;
  /** `TLS_…`. Turns on TLS for HTTP and gRPC. @example { cert: "cert.pem", key: "key.pem" } */
  tls?: TlsOptions;
  /**
   * Called for every request that no token or key has identified. With it, a certificate alone identifies nobody.
   * @example ({ headers }) => sessions.get(headers.get("x-session") ?? "")
   */
  authenticate?: Authenticate;
  /**
   * How the card describes `authenticate`. Default: a bearer token.
   * @example { apiKeySecurityScheme: { location: "header", name: "X-Session" } }
   */
  securityScheme?: SecurityScheme;
  /**
   * Lets a server with no auth listen off loopback, have a public URL or be mounted, and show its extended card.
   * @example true
   */
  allowAnonymous?: boolean;
}
