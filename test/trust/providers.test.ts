/** Each provider's settings, taken from the manual, with tokens in the shape that the provider gives them. */
import { exportJWK, generateKeyPair, SignJWT } from "jose";
import { expect, test, vi } from "vitest";
import { parse } from "yaml";
import { callerOf, refusal } from "../bindings/support/callers.ts";
import { example } from "../manual/examples.ts";
import { serveForTest } from "../support/server.ts";
import { agentOf, listen } from "./support.ts";

const { privateKey, publicKey } = await generateKeyPair("RS256");
const mirror = agentOf({
  skills: [
    { id: "who", description: "Says who calls" },
    { id: "pay", description: "Pays", scopes: ["managers"] },
  ],
  run: ({ caller }) => ({ data: caller }),
});

/** The issuer is a server of the test's own, with the path of the real one. */
async function serveWith({ issuer: real = "https://id.example/", ...oauth }) {
  const provider = await listen(async ({ url }, response) => {
    const discovery = { issuer, jwks_uri: `${provider.url}/keys` };
    const keys = { keys: [{ ...(await exportJWK(publicKey)), kid: "one", use: "sig" }] };
    const pages = {
      "/keys": keys,
      [`${new URL(real).pathname.replace(/\/$/, "")}/.well-known/openid-configuration`]: discovery,
    };
    response.writeHead(pages[url] ? 200 : 404).end(JSON.stringify(pages[url]));
  });
  const issuer = provider.url + new URL(real).pathname;
  const server = await serveForTest(mirror, { oauth: { ...oauth, issuer } });
  const whoIs = async (claims, skill = "who") => {
    const jwt = new SignJWT(claims).setProtectedHeader({ alg: "RS256", kid: "one", typ: "JWT" });
    const token = await jwt.setIssuer(issuer).setIssuedAt().setExpirationTime("5m").sign(privateKey);
    const task = await callerOf("HTTP+JSON", server, { token }).send("who", { metadata: { skillId: skill } });
    return task.artifacts[0].parts[0].data;
  };
  return { server, whoIs, refused: (claims) => refusal(whoIs(claims)) };
}

const ID_TOKEN = { code: "UNAUTHENTICATED", message: expect.stringContaining("not an access token") };
const caller = (subject, scopes) => ({ tenant: "default", subject, scopes });

test("Entra: app roles and delegated scopes, for users and for apps", async () => {
  const oauth = parse(example("docs/reference/security.md", "microsoftonline")).oauth;
  const { whoIs, refused, server } = await serveWith(oauth);
  const common = { aud: oauth.audience, tid: "tenant", ver: "2.0", roles: ["managers"] };
  const user = { ...common, sub: "pairwise", oid: "ann" };
  expect(await whoIs({ ...user, azp: "client", scp: "access_as_user read" }, "pay")).toEqual(
    caller("ann", ["managers", "access_as_user", "read"]),
  );
  expect(await whoIs({ ...common, sub: "app", oid: "app", azp: "client" }, "pay")).toEqual(caller("app", ["managers"]));
  expect(await refused({ ...user, nonce: "n" })).toMatchObject(ID_TOKEN);

  // Entra refuses a request for a scope that is named after a role.
  const card = await (
    await fetch(`${server.url}/.well-known/agent-card.json`, { headers: { "a2a-version": "1.0" } })
  ).json();
  for (const { securityRequirements } of [card, card.skills[1]])
    expect(securityRequirements).toEqual([{ schemes: { oidc: { list: oauth.requestScopes } } }]);
});

test("Keycloak: the realm's roles and the client's, and not the scopes that a client asked for", async () => {
  const oauth = parse(example("docs/reference/security.md", "realms/acme")).oauth;
  const { whoIs, refused } = await serveWith(oauth);
  const token = {
    aud: [oauth.audience, "account"],
    sub: "ann",
    typ: "Bearer",
    azp: "portal",
    nonce: "n",
    scope: "openid profile",
    realm_access: { roles: ["managers"] },
    resource_access: { [oauth.audience]: { roles: ["refunds"] }, account: { roles: ["view-profile"] } },
  };
  expect(await whoIs(token, "pay")).toEqual(caller("ann", ["managers", "refunds"]));
  for (const typ of ["ID", "Refresh", "Offline", "Logout"])
    expect(await refused({ ...token, typ })).toMatchObject(ID_TOKEN);
});

test("Cognito: a client_id in the place of aud, and groups", async () => {
  const oauth = parse(example("docs/reference/security.md", "cognito-idp")).oauth;
  const { whoIs, refused } = await serveWith(oauth);
  const [web, machine] = oauth.audience;
  const user = { sub: "ann", token_use: "access", client_id: web, scope: "openid", "cognito:groups": ["managers"] };
  expect(await whoIs(user, "pay")).toEqual(caller("ann", ["managers", "openid"]));
  const app = { sub: machine, token_use: "access", client_id: machine, scope: "agents/refunds" };
  expect(await whoIs(app)).toEqual(caller(machine, ["agents/refunds"]));
  for (const other of [{ client_id: "other" }, { client_id: undefined, aud: web }])
    expect((await refused({ ...user, ...other })).message).toMatch(/audience.*"client_id"/);
  expect(await refused({ sub: "ann", token_use: "id", aud: web })).toMatchObject(ID_TOKEN);
});

test("Auth0: permissions, and an issuer that ends in a slash", async () => {
  const oauth = parse(example("docs/reference/security.md", "auth0.com")).oauth;
  const { whoIs } = await serveWith(oauth);
  const aud = [oauth.audience, `${oauth.issuer}userinfo`];
  const token = { sub: "auth0|ann", aud, azp: "portal", scope: "openid admin", permissions: ["managers"] };
  expect(await whoIs(token, "pay")).toEqual(caller("auth0|ann", ["managers"]));
});

test("Okta: scp as an array, and groups whose names have spaces", async () => {
  const oauth = parse(example("docs/reference/security.md", "okta.com")).oauth;
  const { whoIs } = await serveWith(oauth);
  const token = { ver: 1, aud: oauth.audience, cid: "portal", uid: "00u1", sub: "ann@example.com", scp: ["openid"] };
  expect(await whoIs({ ...token, groups: ["managers"] }, "pay")).toEqual(
    caller("ann@example.com", ["managers", "openid"]),
  );
  for (const groups of [["Former managers"], "Former managers"])
    expect((await refusal(whoIs({ ...token, groups }, "pay"))).code).toBe("PERMISSION_DENIED");
});

test.each([[{ token_use: "id" }], [{ typ: "ID" }], [{ nonce: "n" }], [{ at_hash: "h" }]])(
  "by default a token with %j is refused, though its audience is right",
  async (claims) => {
    const { refused } = await serveWith({ audience: "client" });
    expect(await refused({ sub: "ann", aud: "client", ...claims })).toMatchObject(ID_TOKEN);
  },
);

test("by default a role is no scope", async () => {
  const { whoIs } = await serveWith({ audience: "api" });
  expect(await whoIs({ sub: "ann", aud: "api", roles: ["managers"] })).toEqual(caller("ann", []));
});

test("variables name the claims, whose own names may have dots", async () => {
  vi.stubEnv("ERRAND_OAUTH_AUDIENCE", "one, two");
  vi.stubEnv("ERRAND_OAUTH_AUDIENCE_CLAIM", "azp");
  vi.stubEnv("ERRAND_OAUTH_SUBJECT_CLAIM", "uid");
  vi.stubEnv("ERRAND_OAUTH_TENANT_CLAIM", "org.id");
  vi.stubEnv("ERRAND_OAUTH_SCOPE_CLAIMS", "https://example.com/roles,access.api.example.com.roles,constructor.name");
  const { whoIs, refused } = await serveWith({});
  const roles = { "https://example.com/roles": ["a", 7], access: { "api.example.com": { roles: ["b", "a"] } } };
  const token = { sub: "other", uid: "ann", azp: "two", org: { id: "acme" }, ...roles };
  expect(await whoIs(token)).toEqual({ tenant: "acme", subject: "ann", scopes: ["a", "b"] });
  expect((await refused({ ...token, uid: undefined })).message).toContain('no "uid" claim');
});
