import { generateKeyPairSync } from "node:crypto";
import { writeFileSync } from "node:fs";
import { join } from "node:path";
import { decodeJwt, SignJWT, UnsecuredJWT } from "jose";
import { afterEach, describe, expect, test, vi } from "vitest";
import { BINDINGS, callerOf, refusal } from "../bindings/support/callers.ts";
import { fetchWith } from "../bindings/support/http.ts";
import { startOidc } from "../support/oidc.ts";
import { authority } from "../support/pki.ts";
import { tempDir } from "../support/process.ts";
import { rpc } from "../support/rpc.ts";
import { serveForTest } from "../support/server.ts";
import { agentOf, listen, secretOf } from "./support.ts";

const mirror = agentOf({
  skills: [
    { id: "who", description: "Says who calls" },
    { id: "pay", description: "Pays", scopes: ["payroll"] },
  ],
  run: ({ caller }) => ({ data: caller }),
});
const whoIs = async (caller) => (await caller.send("who")).artifacts[0].parts[0].data;
const cardOf = async ({ url }, tls = undefined) => (await fetchWith(tls)(`${url}/.well-known/agent-card.json`)).json();

const pki = authority();
const tls = { ...pki.server(), clientCa: pki.ca };

async function withProvider(oauth = {}) {
  const provider = await startOidc({ scopes: ["payroll", "a2a"] });
  const server = await serveForTest(mirror, {
    oauth: { issuer: provider.issuer, audience: provider.audience, ...oauth },
  });
  return { provider, server, as: (token) => callerOf("HTTP+JSON", server, { token }) };
}

describe.each(BINDINGS)("on %s", (binding) => {
  test("each kind of credential names its caller", async () => {
    const provider = await startOidc({ scopes: ["payroll"] });
    const server = await serveForTest(mirror, {
      tokens: { ann: secretOf("ann") },
      apiKeys: { bob: { secret: [secretOf("old"), secretOf("new")], tenant: "globex", scopes: ["payroll"] } },
      oauth: { issuer: provider.issuer, audience: provider.audience, tenantClaim: "tenant" },
      tls: { ...tls, clients: { "spiffe://acme/billing": { tenant: "acme", scopes: ["payroll"] } } },
    });
    const as = (options, certificate = {}) =>
      callerOf(binding, server, { ...options, tls: { ca: pki.ca, ...certificate } });
    const plain = { tenant: "default", scopes: [] };
    const acme = { tenant: "acme", scopes: ["payroll"] };
    const kim = { subject: "kim", scopes: ["payroll"] };
    const named = pki.issue("constructor");
    expect(await whoIs(as({ token: secretOf("ann") }))).toEqual({ ...plain, subject: "ann" });
    expect(await whoIs(as({ headers: { "x-api-key": secretOf("new") } }))).toEqual({
      ...acme,
      tenant: "globex",
      subject: "bob",
    });
    expect(await whoIs(as({ token: await provider.token(kim) }))).toEqual({ ...acme, subject: "kim" });
    const acting = await provider.token({ ...kim, act: { sub: "bot" } });
    expect(await whoIs(as({ token: acting }))).toEqual({ ...acme, subject: "bot", onBehalfOf: "kim" });
    expect(await whoIs(as({}, named))).toEqual({ ...plain, subject: "constructor" });
    const workload = pki.issue("ignored", "DNS:billing.example,URI:spiffe://acme/billing");
    expect(await whoIs(as({}, workload))).toEqual({ ...acme, subject: "spiffe://acme/billing" });

    expect(await whoIs(as({ token: secretOf("ann") }, named))).toMatchObject({ subject: "ann" });
    for (const wrong of [{ token: secretOf("new") }, { headers: { "x-api-key": secretOf("ann") } }]) {
      expect(await refusal(whoIs(as(wrong, named)))).toMatchObject({ code: "UNAUTHENTICATED" });
    }
  });

  test("authenticate sees the headers and the certificate, and has the last word", async () => {
    const authenticate = async ({ headers, certificate }) => {
      const subject = headers.get("x-user");
      if (subject === "boom") throw new Error("private-reason");
      if (subject === "odd") return { name: subject };
      return subject && certificate ? { subject, tenant: certificate.subject } : undefined;
    };
    const server = await serveForTest(mirror, { tls, authenticate });
    const proxy = pki.issue("proxy");
    const as = (user, certificate) =>
      callerOf(binding, server, { headers: { "x-user": user }, tls: { ca: pki.ca, ...certificate } });
    expect(await whoIs(as("ann", proxy))).toEqual({ subject: "ann", tenant: "CN=proxy", scopes: [] });
    expect((await refusal(whoIs(as("ann", {})))).code).toBe("UNAUTHENTICATED");
    expect((await refusal(whoIs(as(undefined, proxy)))).code).toBe("UNAUTHENTICATED");
    for (const user of ["boom", "odd"]) {
      expect(await refusal(whoIs(as(user, proxy)))).toMatchObject({
        code: "INTERNAL_ERROR",
        message: expect.not.stringContaining("private"),
      });
    }
    expect(server.warnings.map(({ error }) => error.message)).toEqual([
      "private-reason",
      expect.stringMatching(/authenticate returned.*subject/),
    ]);
  });
});

describe("a JWT", () => {
  test("is refused with the cause", async () => {
    const { provider, as } = await withProvider({ tenantClaim: "tenant" });
    const good = await provider.token({ subject: "ann" });
    const claims = decodeJwt(good);
    const [header, , signature] = good.split(".");
    const altered = `${header}.${Buffer.from(JSON.stringify({ ...claims, sub: "bob" })).toString("base64url")}.${signature}`;
    const cases = [
      [await provider.token({ lifetime: -60 }), /has expired/],
      [await provider.token({ audience: "https://other.example" }), /not for the audience/],
      [await provider.token({ claims: { tenant: 7 } }), /no "tenant" claim/],
      [await provider.token({ act: { name: "bot" } }), /names no subject/],
      [await (await startOidc()).token(), /is not valid/],
      [altered, /is not valid/],
      [new UnsecuredJWT(claims).encode(), /is not valid/],
      [await new SignJWT(claims).setProtectedHeader({ alg: "HS256" }).sign(Buffer.alloc(32)), /is not valid/],
      ["a.b.c", /is not valid/],
    ];
    for (const [token, cause] of cases) {
      const response = await as(token).request("ListTasks");
      expect([response.status, response.headers.get("www-authenticate")]).toEqual([
        401,
        'Bearer error="invalid_token"',
      ]);
      expect((await response.json()).error.message).toMatch(cause);
    }
    expect(await whoIs(as(good))).toMatchObject({ subject: "ann" });
  });

  test("needs the server's scopes, and the refusal names them", async () => {
    const { provider, as } = await withProvider({ scopes: ["a2a"] });
    const response = await as(await provider.token({ scopes: ["payroll"] })).request("ListTasks");
    expect([response.status, response.headers.get("www-authenticate")]).toEqual([
      403,
      'Bearer error="insufficient_scope", scope="a2a"',
    ]);
  });

  test("is checked against cached keys, which follow a rotation", async () => {
    const { provider, as } = await withProvider();
    const before = as(await provider.token());
    await Promise.all([before.list(), before.list(), before.list()]);
    await before.list();
    expect(provider.jwksFetches).toBe(1);
    await provider.rotateKey({ dropOld: true });
    const after = as(await provider.token());
    await vi.waitFor(() => after.list(), { timeout: 10_000 });
    expect(provider.jwksFetches).toBe(2);
    expect((await refusal(before.list())).status).toBe(401);
  });

  test("gets 503 while the provider is down, which is asked once and not for each request", async () => {
    const provider = await startOidc();
    const asked = vi.fn();
    let down = true;
    const keys = await listen(async (_, response) => {
      asked();
      response.writeHead(down ? 500 : 200).end(await (await fetch(provider.jwksUrl)).text());
    });
    const server = await serveForTest(mirror, {
      oauth: { issuer: provider.issuer, audience: provider.audience, jwksUrl: keys.url },
    });
    const caller = callerOf("HTTP+JSON", server, { token: await provider.token() });
    for (let count = 0; count < 20; count++) expect((await refusal(caller.list())).status).toBe(503);
    expect(asked.mock.calls.length).toBeLessThan(10);
    expect(server.warnings[0]).toMatchObject({ level: "error", issuer: provider.issuer });
    down = false;
    await vi.waitFor(() => caller.list(), { timeout: 10_000 });
  });
});

describe("the card", () => {
  test("declares what the settings accept, as alternatives", async () => {
    const at = (path) => `https://id.example/${path}`;
    const flows = { tokenUrl: at("token"), authorizationUrl: at("auth"), deviceAuthorizationUrl: at("device") };
    const server = await serveForTest(mirror, {
      tokens: { ann: secretOf("ann") },
      apiKeys: { bob: secretOf("bob") },
      oauth: { issuer: at(""), audience: "desk", scopes: ["a2a"], ...flows },
      tls,
    });
    const card = await cardOf(server, { ca: pki.ca });
    const oauth = ["oidc", "clientCredentials", "authorizationCode", "deviceCode"];
    const requirements = (scopes) => [
      ...oauth.map((name) => ({ schemes: { [name]: { list: ["a2a", ...scopes] } } })),
      ...["bearer", "apiKey", "mtls"].map((name) => ({ schemes: { [name]: { list: scopes } } })),
    ];
    expect(card.securityRequirements).toEqual(requirements([]));
    expect(card.skills.map((skill) => skill.securityRequirements)).toEqual([undefined, requirements(["payroll"])]);
    expect(card.securitySchemes).toMatchObject({
      oidc: { openIdConnectSecurityScheme: { openIdConnectUrl: at(".well-known/openid-configuration") } },
      authorizationCode: {
        oauth2SecurityScheme: { flows: { authorizationCode: { pkceRequired: true, tokenUrl: at("token") } } },
      },
      apiKey: { apiKeySecurityScheme: { location: "header", name: "X-API-Key" } },
    });
    expect(card.supportedInterfaces).toHaveLength(4);
    for (const { protocolBinding, url } of card.supportedInterfaces)
      expect(url).toMatch(protocolBinding === "GRPC" ? /^127\.0\.0\.1:\d+$/ : /^https:/);
  });

  test("describes authenticate by the scheme that it is given", async () => {
    const securityScheme = { httpAuthSecurityScheme: { scheme: "Basic" } };
    const server = await serveForTest(mirror, { authenticate: () => undefined, securityScheme });
    expect((await cardOf(server)).securitySchemes).toMatchObject({ custom: securityScheme });
    expect((await rpc(server.url).post("ListTasks", {})).headers.get("www-authenticate")).toBe("Basic");
  });
});

describe("TLS files", () => {
  afterEach(() => vi.unstubAllEnvs());
  const save = (text) => {
    const path = join(tempDir(), "file.pem");
    writeFileSync(path, text);
    return path;
  };

  test("are read from the variables, as editors save them", async () => {
    const saved = (pem) => save(`\uFEFF${pem.replaceAll("\n", "\r\n\r\n")}`);
    vi.stubEnv("TLS_CERT_FILE", saved(tls.cert));
    vi.stubEnv("TLS_KEY_FILE", saved(tls.key));
    vi.stubEnv("TLS_CLIENT_CA_FILE", saved(pki.ca));
    const server = await serveForTest(mirror, { tls: { clients: { ann: { tenant: "acme" } } } });
    const caller = callerOf("GRPC", server, { tls: { ca: pki.ca, ...pki.issue("ann") } });
    expect(await whoIs(caller)).toEqual({ tenant: "acme", subject: "ann", scopes: [] });
  });

  test.each([
    [{ key: undefined }, /tls\.key/],
    [{ key: "absent.pem" }, /TLS key in absent.pem cannot be read/],
    [{ cert: tls.key }, /TLS certificate holds no certificate/],
    [{ key: pki.issue("other").key }, /cannot be used: key values mismatch/],
    [
      { key: generateKeyPairSync("ed25519").privateKey.export({ type: "pkcs8", format: "pem" }) },
      /key is of another kind/,
    ],
  ])("that will not do are refused with the cause (case %#)", async (change, cause) => {
    const error = await refusal(serveForTest(mirror, { tls: { ...tls, ...change } }));
    expect(error.message).toMatch(cause);
    expect(error.message).not.toContain(tls.key.split("\n")[1]);
  });
});

test.each([
  [{ tokens: {} }, /tokens is empty/],
  [
    { signingKey: JSON.stringify({ kty: "EC", d: "private" }) },
    /^A file's content was given in place of its path. Save it, and give the path.$/,
  ],
  [
    { signingKey: generateKeyPairSync("rsa", { modulusLength: 1024 }).privateKey.export({ format: "jwk" }) },
    /at least 2048 bits/,
  ],
])("a setting that would fail later, or silently, is refused at the start (case %#)", async (options, cause) => {
  expect((await refusal(serveForTest(mirror, options))).message).toMatch(cause);
});
