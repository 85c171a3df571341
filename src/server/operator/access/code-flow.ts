/**
 * OpenID Connect's authorization code flow, with PKCE. The server keeps nothing between its two halves, so they may reach
 * different replicas: the page keeps the verifier, and the state and the nonce are derived from that.
 */
import { hash } from "node:crypto";
import type { JWTPayload } from "jose";
import * as oauth from "oauth4webapi";
import { fetchDocument } from "../../../net/proxy.ts";
import { A2AError, unavailable } from "../../../protocol/errors.ts";
import { quote } from "../../../protocol/json.ts";
import type { Logger } from "../../../telemetry/log.ts";
import { discoveryUrl } from "../../auth/schemes.ts";
import { isSecureUrl } from "../../auth/settings.ts";
import type { SignInSettings } from "./settings.ts";

const TIMEOUT_MS = 10_000;
const MAX_METADATA_AGE_MS = 10 * 60_000;

const HTTP = {
  // Each URL has been checked: only those on loopback have no TLS.
  [oauth.allowInsecureRequests]: true,
  [oauth.customFetch]: fetchDocument,
  signal: () => AbortSignal.timeout(TIMEOUT_MS),
};

const derived = (purpose: string, verifier: string): string => hash("sha256", `${purpose} ${verifier}`, "base64url");

export class CodeFlow {
  readonly #settings: SignInSettings;
  readonly #client: oauth.Client;
  readonly #log: Logger;
  #metadata: { server: oauth.AuthorizationServer; at: number } | undefined;

  constructor(settings: SignInSettings, clientId: string, log: Logger) {
    this.#settings = settings;
    this.#client = { client_id: clientId };
    this.#log = log;
  }

  /** `page` is the console's address. The provider accepts only those that are registered for the client. */
  async start(page: string, anew = false): Promise<{ url: string; verifier: string }> {
    const url = new URL((await this.#discover()).authorization_endpoint ?? "");
    const verifier = oauth.generateRandomCodeVerifier();
    const query = {
      response_type: "code",
      client_id: this.#client.client_id,
      redirect_uri: page,
      scope: [...new Set(["openid", ...(this.#settings.scopes ?? [])])].join(" "),
      state: derived("state", verifier),
      nonce: derived("nonce", verifier),
      code_challenge: await oauth.calculatePKCECodeChallenge(verifier),
      code_challenge_method: "S256",
      ...(anew && { prompt: "login" }),
    };
    for (const [name, value] of Object.entries(query)) url.searchParams.set(name, value);
    return { url: url.href, verifier };
  }

  /** `answer` is the query that the provider has sent the browser back with. Resolves to the claims of the ID token. */
  async finish(page: string, verifier: string, answer: string): Promise<JWTPayload> {
    const [server, client, { clientSecret }] = [await this.#discover(), this.#client, this.#settings];
    const auth = clientSecret === undefined ? oauth.None() : oauth.ClientSecretBasic(clientSecret);
    try {
      const code = oauth.validateAuthResponse(server, client, new URLSearchParams(answer), derived("state", verifier));
      const response = await oauth.authorizationCodeGrantRequest(server, client, auth, code, page, verifier, HTTP);
      const checks = { expectedNonce: derived("nonce", verifier), requireIdToken: true };
      const tokens = await oauth.processAuthorizationCodeResponse(server, client, response, checks);
      return { ...oauth.getValidatedIdTokenClaims(tokens) };
    } catch (error) {
      // The library's errors hold the provider's whole response, with its tokens, so only their messages are used.
      if (error instanceof oauth.AuthorizationResponseError || error instanceof oauth.ResponseBodyError) {
        const why = error.error_description ? ` (${quote(error.error_description)})` : "";
        const fix = error.error === "invalid_client" ? " Check operators.clientId and operators.clientSecret." : "";
        throw new A2AError(
          "UNAUTHENTICATED",
          `The provider refused the sign-in with ${quote(error.error)}${why}.${fix}`,
        );
      }
      if (error instanceof oauth.OperationProcessingError || error instanceof oauth.UnsupportedOperationError)
        throw new A2AError("UNAUTHENTICATED", `The provider's answer is not valid: ${error.message}. Sign in again.`);
      throw this.#outage(error);
    }
  }

  async #discover(): Promise<oauth.AuthorizationServer> {
    if (this.#metadata && performance.now() - this.#metadata.at < MAX_METADATA_AGE_MS) return this.#metadata.server;
    const issuer = new URL(this.#settings.oauth.issuer);
    try {
      const response = await oauth.discoveryRequest(issuer, HTTP);
      const url = discoveryUrl(issuer.href);
      if (response.status !== 200) throw new Error(`${url} answered HTTP ${response.status}. Check oauth.issuer.`);
      const server = await oauth.processDiscoveryResponse(issuer, response).catch((error: Error) => {
        const { attribute, body } = (error.cause ?? {}) as { attribute?: string; body?: { issuer: string } };
        if (attribute !== "issuer" || !body) throw error;
        throw new Error(`${url} gives the issuer as ${quote(body.issuer)}. Set oauth.issuer to that.`);
      });
      if (![server.authorization_endpoint, server.token_endpoint].every((url = "") => isSecureUrl(url)))
        throw new Error("Its OpenID discovery gives no https authorization_endpoint and token_endpoint.");
      this.#metadata = { server, at: performance.now() };
      return server;
    } catch (error) {
      throw this.#outage(error);
    }
  }

  #outage(error: unknown): A2AError {
    const { issuer } = this.#settings.oauth;
    // A network error says only "fetch failed", and has its code in the cause.
    const { message, cause } = error as Error & { cause?: NodeJS.ErrnoException };
    const reason = typeof cause?.code === "string" ? `${message} (${cause.code})` : message;
    this.#log.error({ issuer, reason }, "The provider cannot sign an operator in");
    return unavailable("The server cannot use its identity provider. Its log says why.");
  }
}
