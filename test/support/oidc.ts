/** A real OpenID provider on loopback, which issues JWT access tokens. */
import { generateKeyPairSync, randomUUID } from "node:crypto";
import { once } from "node:events";
import { createServer } from "node:http";
import { createMemoryAdapter } from "oidc-provider/lib/adapters/memory_adapter.js";
// The package's own entry point warns on Node 20, where all that these tests use of it works.
import { Provider } from "oidc-provider/lib/provider.js";
import { onTestFinished } from "vitest";

export const AUDIENCE = "https://agent.example/";
/** A confidential client, which may use every flow. */
export const SERVICE = { clientId: "service", clientSecret: "s3cret/of the+service-0123456789abcdef" };
/** A public client, for a person's sign-in. */
export const APP = { clientId: "app" };

const PERSONAL_GRANTS = ["authorization_code", "refresh_token", "urn:ietf:params:oauth:grant-type:device_code"];

function newKey() {
  const { privateKey } = generateKeyPairSync("ec", { namedCurve: "P-256" });
  return { ...privateKey.export({ format: "jwk" }), kid: randomUUID(), alg: "ES256", use: "sig" };
}

/**
 * Runs until the test ends. A token is for the `resource` that was asked for, or else for `audience`. It lasts
 * `lifetime` seconds and has those of `scopes` that were asked for. A refresh token works once. `people` has the claims
 * of each account's ID tokens.
 */
export async function startOidc({
  audience = AUDIENCE,
  scopes = ["tasks:read", "tasks:write"],
  lifetime = 600,
  tenant = "acme",
  people = {},
} = {}) {
  let provider;
  let handle;
  const server = createServer((request, response) => {
    if (request.url.startsWith("/interaction/")) interact(provider, request, response);
    else handle(request, response);
  });
  await once(server.listen(0, "127.0.0.1"), "listening");
  onTestFinished(() => {
    server.close();
    server.closeAllConnections();
  });
  const issuer = `http://127.0.0.1:${server.address().port}`;
  const adapter = createMemoryAdapter();
  const overrides = new WeakMap();
  const resourceServer = { scope: scopes.join(" "), accessTokenFormat: "jwt" };
  const page = (context, form = "") => {
    context.type = "html";
    context.body = `<!doctype html>${form}`;
  };
  let keys = [newKey()];

  function build() {
    const native = { application_type: "native", redirect_uris: ["http://127.0.0.1/callback", "http://127.0.0.1/"] };
    provider = new Provider(issuer, {
      adapter,
      jwks: { keys },
      cookies: { keys: ["only for tests"] },
      clientDefaults: { id_token_signed_response_alg: "ES256" },
      clients: [
        {
          ...native,
          client_id: SERVICE.clientId,
          client_secret: SERVICE.clientSecret,
          grant_types: ["client_credentials", ...PERSONAL_GRANTS],
        },
        { ...native, client_id: APP.clientId, token_endpoint_auth_method: "none", grant_types: PERSONAL_GRANTS },
      ],
      features: {
        devInteractions: { enabled: false },
        clientCredentials: { enabled: true },
        deviceFlow: {
          enabled: true,
          userCodeInputSource: (context) => page(context),
          userCodeConfirmSource: page,
          successSource: (context) => page(context),
        },
        resourceIndicators: {
          defaultResource: () => audience,
          useGrantedResource: () => true,
          getResourceServerInfo: (_, resource) => ({ ...resourceServer, audience: resource }),
        },
      },
      formats: { customizers: { jwt: (_, token, { payload }) => void Object.assign(payload, overrides.get(token)) } },
      extraTokenClaims: () => ({ tenant }),
      findAccount: (_, sub) => ({ accountId: sub, claims: () => ({ sub, ...people[sub] }) }),
      claims: { openid: ["sub", ...Object.values(people).flatMap(Object.keys)] },
      pkce: { required: () => true },
      issueRefreshToken: () => true,
      rotateRefreshToken: true,
      expiresWithSession: () => false,
      clientBasedCORS: () => true,
      renderError: (context, problem) => {
        context.body = problem;
      },
      ttl: {
        AccessToken: lifetime,
        ClientCredentials: lifetime,
        ...Object.fromEntries(
          ["DeviceCode", "Grant", "IdToken", "Interaction", "RefreshToken", "Session"].map((kind) => [kind, 600]),
        ),
      },
    });
    provider.use(async (context, next) => {
      if (context.path === "/jwks") oidc.jwksFetches++;
      await next();
      // With none given, a client waits 5 s between its polls.
      if (context.body?.device_code) context.body.interval = 0.05;
      if (context.body?.access_token) oidc.grants.push({ ...context.oidc.body, ...context.body });
    });
    handle = provider.callback();
  }

  const oidc = {
    issuer,
    audience,
    discoveryUrl: `${issuer}/.well-known/openid-configuration`,
    jwksUrl: `${issuer}/jwks`,
    tokenUrl: `${issuer}/token`,
    authorizationUrl: `${issuer}/auth`,
    deviceAuthorizationUrl: `${issuer}/device/auth`,
    jwksFetches: 0,
    /** Each successful token request's form, with its response's fields on top. */
    grants: [],

    /**
     * An access token, with no flow. A negative `lifetime` makes one that expired that many seconds ago. `act` is the
     * claim of RFC 8693, such as `{ sub: "gateway" }`. `claims` adds others, or removes those that are `undefined`.
     */
    async token(wanted = {}) {
      const { client = SERVICE.clientId, subject = client, act, claims, ...rest } = wanted;
      const given = { audience, scopes, lifetime, tenant, ...rest };
      const token = new provider.ClientCredentials({ client: await provider.Client.find(SERVICE.clientId) });
      token.resourceServer = new provider.ResourceServer(audience, resourceServer);
      const now = Math.floor(Date.now() / 1000);
      overrides.set(token, {
        sub: subject,
        client_id: client,
        aud: given.audience,
        scope: given.scopes.join(" ") || undefined,
        tenant: given.tenant,
        iat: Math.min(now, now + given.lifetime - 1),
        exp: now + given.lifetime,
        act,
        ...claims,
      });
      return token.save();
    },

    /** Signs with a new key from now on. The old ones stay published, unless `dropOld`. */
    rotateKey({ dropOld = false } = {}) {
      keys = [newKey(), ...(dropOld ? [] : keys)];
      build();
    },

    /** Ends the sign-in that a refresh token belongs to. */
    async revoke(refreshToken) {
      const { grantId } = await provider.RefreshToken.find(refreshToken);
      await (await provider.Grant.find(grantId)).destroy();
    },

    signIn,
  };
  build();
  return oidc;
}

/** Stands for the provider's own pages. The person and their choice come in headers, from `signIn`. */
async function interact(provider, request, response) {
  const { params } = await provider.interactionDetails(request, response);
  if (request.headers["x-deny"] === "true") {
    return provider.interactionFinished(request, response, { error: "access_denied", error_description: "No." });
  }
  const accountId = request.headers["x-user"];
  const grant = new provider.Grant({ accountId, clientId: params.client_id });
  grant.addOIDCScope("openid offline_access");
  grant.addResourceScope(params.resource, params.scope ?? "");
  return provider.interactionFinished(request, response, {
    login: { accountId },
    consent: { grantId: await grant.save() },
  });
}

/**
 * Plays a person in a browser, from an authorization URL or a device flow's complete verification URL. It follows
 * every redirect, the last one to the client too, and resolves to the page where it ends.
 */
async function signIn(start, { user = "alice", deny = false } = {}) {
  const cookies = new Map();
  let [url, body] = [new URL(start), undefined];
  for (;;) {
    const headers = { cookie: [...cookies.values()].join("; "), "x-user": user, "x-deny": String(deny) };
    const response = await fetch(url, { method: body ? "POST" : "GET", body, headers, redirect: "manual" });
    for (const cookie of response.headers.getSetCookie()) cookies.set(cookie.split("=")[0], cookie.split(";")[0]);
    const text = await response.text();
    const next = response.headers.get("location") ?? /<form[^>]* action="([^"]*)"/.exec(text)?.[1];
    if (!next) return { url, status: response.status, text };
    const fields = [...text.matchAll(/name="(\w+)" value="([^"]*)"/g)].map((match) => match.slice(1));
    [url, body] = [new URL(next, url), response.headers.has("location") ? undefined : new URLSearchParams(fields)];
  }
}
