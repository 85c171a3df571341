/** The requests of OAuth's flows, for one client at one provider. */
import * as oauth from "oauth4webapi";
import { compact } from "../../protocol/json.ts";
import type { ClientOAuthOptions } from "./options.ts";
import { type ProviderHttp, SignInError } from "./provider-http.ts";
import type { Route } from "./route.ts";

export type TokenResponse = oauth.TokenEndpointResponse;
type Exchange<Value> = (auth: oauth.ClientAuth, options: oauth.TokenEndpointRequestOptions) => Promise<Value>;

export class Provider {
  readonly route: Route;
  readonly #http: ProviderHttp;
  readonly #server: oauth.AuthorizationServer;
  readonly #client: oauth.Client;
  /** The `resource` and `audience` of the tokens. They come from the user, never from the card. */
  readonly #target: Record<string, string>;
  /** The client authentication methods, with the one that last worked first. */
  #authMethods: [oauth.ClientAuth, oauth.ClientAuth?];

  constructor(route: Route, { clientId, clientSecret, resource, audience }: ClientOAuthOptions, http: ProviderHttp) {
    const { metadata, tokenUrl, startUrl } = route;
    this.route = route;
    this.#http = http;
    this.#server = {
      ...(metadata ?? { issuer: new URL(tokenUrl).origin }),
      token_endpoint: tokenUrl,
      device_authorization_endpoint: startUrl,
    };
    this.#client = { client_id: clientId };
    this.#target = compact({ resource, audience }) as Record<string, string>;
    this.#authMethods = clientSecret
      ? [oauth.ClientSecretBasic(clientSecret), oauth.ClientSecretPost(clientSecret)]
      : [oauth.None()];
  }

  clientCredentials(scopes: readonly string[], signal: AbortSignal): Promise<TokenResponse> {
    return this.#grant(signal, (auth, options) =>
      oauth.clientCredentialsGrantRequest(this.#server, this.#client, auth, this.#requestParameters(scopes), options),
    );
  }

  /** Refreshes a token. It cannot be aborted, because the response may hold the only valid refresh token. */
  refresh(refreshToken: string): Promise<TokenResponse> {
    const server = { ...this.#server, token_endpoint: this.route.refreshUrl ?? this.route.tokenUrl };
    return this.#grant(undefined, (auth, options) =>
      oauth.refreshTokenGrantRequest(server, this.#client, auth, refreshToken, options),
    );
  }

  requestDeviceCode(scopes: readonly string[], signal: AbortSignal): Promise<oauth.DeviceAuthorizationResponse> {
    const [server, client] = [this.#server, this.#client];
    return this.#exchange(signal, async (auth, options) => {
      const response = await oauth.deviceAuthorizationRequest(
        server,
        client,
        auth,
        this.#requestParameters(scopes),
        options,
      );
      return oauth.processDeviceAuthorizationResponse(server, client, response);
    });
  }

  redeemDeviceCode(code: string, signal: AbortSignal): Promise<TokenResponse> {
    return this.#grant(signal, (auth, options) =>
      oauth.deviceCodeGrantRequest(this.#server, this.#client, auth, code, options),
    );
  }

  async authorizationUrl(scopes: readonly string[], { redirectUri, state, verifier }: Authorization): Promise<string> {
    const url = new URL(this.route.startUrl ?? "");
    const query = {
      ...this.#requestParameters(scopes),
      response_type: "code",
      client_id: this.#client.client_id,
      redirect_uri: redirectUri,
      state,
      code_challenge: await oauth.calculatePKCECodeChallenge(verifier),
      code_challenge_method: "S256",
      // OpenID Connect Core §11.
      ...(scopes.includes("offline_access") && { prompt: "consent" }),
    };
    for (const [name, value] of Object.entries(query)) url.searchParams.set(name, value);
    return url.href;
  }

  /** Exchanges an authorization code for tokens. `answer` is the query of the redirect. */
  redeemCode(answer: URLSearchParams, authorization: Authorization, signal: AbortSignal): Promise<TokenResponse> {
    const { redirectUri, state, verifier } = authorization;
    // Without metadata the issuer is unknown, so `iss` cannot be checked (RFC 9207). Instead, the endpoints must share
    // an origin.
    if (!this.route.metadata) answer.delete("iss");
    return this.#grant(signal, (auth, options) => {
      const code = oauth.validateAuthResponse(this.#server, this.#client, answer, state);
      return oauth.authorizationCodeGrantRequest(
        this.#server,
        this.#client,
        auth,
        code,
        redirectUri,
        verifier,
        options,
      );
    });
  }

  #requestParameters(scopes: readonly string[]): Record<string, string> {
    return { ...this.#target, ...(scopes.length > 0 && { scope: scopes.join(" ") }) };
  }

  #grant(signal: AbortSignal | undefined, request: Exchange<Response>): Promise<TokenResponse> {
    return this.#exchange(signal, async (auth, options) => {
      const { resource } = this.#target;
      const response = await request(auth, { ...options, additionalParameters: resource ? { resource } : undefined });
      const granted = await oauth.processGenericTokenEndpointResponse(this.#server, this.#client, response);
      if (granted.token_type === "bearer" && isToken(granted.access_token)) return granted;
      throw new SignInError(`${this.#name} gave a token that cannot be sent as a bearer token.`);
    });
  }

  async #exchange<Value>(signal: AbortSignal | undefined, exchange: Exchange<Value>): Promise<Value> {
    const options: oauth.TokenEndpointRequestOptions = {
      // The route's URLs have been checked: only those on loopback have no TLS.
      [oauth.allowInsecureRequests]: true,
      [oauth.customFetch]: async (url, { headers, body }) => {
        // Only the agent needs to know who signed in, so the ID token is dropped.
        const { id_token: _, ...json } = await this.#http.json(url, { headers, body, signal });
        return Response.json(json);
      },
    };
    const [usual, other] = this.#authMethods;
    try {
      return await exchange(usual, options).catch(async (error: unknown) => {
        // A provider may allow each client only one method, and its metadata does not say which.
        if (!other || !(error instanceof SignInError && error.reason === "invalid_client")) throw error;
        this.#authMethods = [other, usual];
        return exchange(other, options);
      });
    } catch (error) {
      // The library's errors contain the whole response, including tokens, so they are not kept as causes.
      if (error instanceof oauth.AuthorizationResponseError) {
        throw this.#http.refusal(this.#name, error.error, error.error_description);
      }
      if (error instanceof oauth.OperationProcessingError || error instanceof oauth.UnsupportedOperationError) {
        throw new SignInError(`${this.#name} gave an answer that is not valid: ${error.message}.`);
      }
      throw error;
    }
  }

  get #name(): string {
    return `The OAuth provider at ${new URL(this.route.tokenUrl).origin}`;
  }
}

/** The state of one authorization code flow. */
interface Authorization {
  redirectUri: string;
  state: string;
  verifier: string;
}

export function isToken(value: unknown): value is string {
  return typeof value === "string" && /^[!-~]+$/.test(value);
}
