/** What a card can and cannot make the client do, and what becomes of a provider's faults. */
import { text as readText } from "node:stream/consumers";
import { inspect } from "node:util";
import { expect, test, vi } from "vitest";
import { APP, SERVICE, startOidc } from "../../support/oidc.ts";
import { connected, failure } from "../support/clients.ts";
import { cardAt, mockServer, task } from "../support/mock.ts";
import { listen } from "../support/sockets.ts";
import { guarded, later, person } from "./support.ts";

const withFlows = (url, flows) => cardAt(url, { securitySchemes: { sso: { oauth2SecurityScheme: { flows } } } });
const getTask = async (card, options) => (await connected(card, options)).getTask({ id: "t1" });
const anyAgent = () => mockServer((call) => call.result(task("WORKING")));

/** A provider with no metadata. `answer(form, headers)` gives `[status, body, headers]` for each POST. */
async function plainProvider(answer = () => [400, { error: "invalid_request" }]) {
  const forms = [];
  const { url } = await listen(async (request, response) => {
    if (request.method !== "POST") return response.writeHead(404).end();
    forms.push(Object.fromEntries(new URLSearchParams(await readText(request))));
    const [status, body, headers] = answer(forms.at(-1), request.headers);
    response.writeHead(status, headers).end(typeof body === "string" ? body : JSON.stringify(body));
  });
  return { url, forms, flows: { clientCredentials: { tokenUrl: `${url}/token` } } };
}

test("a secret goes to no provider that only the card names", async () => {
  const { url, issuer, oidc } = await guarded();
  expect((await failure(connected(url, { oauth: SERVICE }))).message).toContain(`The card names ${issuer}: if`);

  const other = await plainProvider();
  const error = await failure(getTask(withFlows(url, other.flows), { oauth: { ...SERVICE, issuer } }));
  expect(error.code).toBe("ORIGIN_NOT_ALLOWED");
  expect([other.forms, oidc.grants]).toEqual([[], []]);
});

test("a code is redeemed only where it came from", async () => {
  const [oidc, other, agent] = [await startOidc(), await plainProvider(), await anyAgent()];
  const flow = { authorizationUrl: oidc.authorizationUrl, tokenUrl: `${other.url}/token` };
  const card = withFlows(agent.url, { authorizationCode: flow });
  const oauth = { ...APP, ...person(oidc), scopes: ["tasks:read"] };
  expect((await failure(getTask(card, { oauth }))).code).toBe("ORIGIN_NOT_ALLOWED");
  expect(oauth.onAuthorize).not.toHaveBeenCalled();

  await getTask(card, { oauth: { ...oauth, issuer: oidc.issuer } });
  expect([other.forms.length, oidc.grants.length]).toEqual([0, 1]);
});

test("a kept token is for one agent, though another names the same provider", async () => {
  const first = await guarded();
  const second = await guarded({ oidc: first.oidc });
  const choice = { user: "alice" };
  const oauth = { ...APP, ...person(first.oidc, choice), store: new Map() };
  const who = async ({ url }) => (await (await connected(url, { oauth })).send("hi")).text.split(" ")[0];
  await who(first);
  choice.user = "bob";
  expect([await who(second), await who(first)]).toEqual(["bob", "alice"]);
});

test("a kept refresh token does not follow a card to another endpoint", async () => {
  const [oidc, other, agent] = [await startOidc(), await plainProvider(), await anyAgent()];
  const at = (url) =>
    withFlows(agent.url, { deviceCode: { deviceAuthorizationUrl: `${url}/device/auth`, tokenUrl: `${url}/token` } });
  const oauth = { ...APP, ...person(oidc), scopes: ["tasks:read"], store: new Map() };
  await getTask(at(oidc.issuer), { oauth });
  later(590);
  await failure(getTask(at(other.url), { oauth }));
  expect(other.forms).toEqual([{ client_id: "app", scope: "tasks:read" }]);
});

test.each([
  ["a provider with no TLS", "https://agent.example", "http://sso.example", "not an https URL"],
  ["a provider on this machine", "https://agent.example", "http://127.0.0.1:1", "on this machine"],
  ["an agent with no TLS", "http://agent.example", "https://sso.example", "has no TLS"],
])("%s gets no request", async (_, agent, provider, message) => {
  const fetch = vi.fn(() => Promise.reject(new Error("No network")));
  const listed = withFlows(agent, { deviceCode: { deviceAuthorizationUrl: provider, tokenUrl: provider } });
  const securitySchemes = { sso: { openIdConnectSecurityScheme: { openIdConnectUrl: provider } } };
  for (const card of [listed, cardAt(agent, { securitySchemes })]) {
    const error = await failure(getTask(card, { fetch, oauth: { ...APP, onDeviceCode() {} } }));
    expect(error.message).toContain(message);
  }
  expect(fetch).not.toHaveBeenCalled();
});

test.each([{ apiKey: "key" }, { oauth: { ...APP, onDeviceCode() {} } }])(
  "%o stays at the named origin",
  async (options) => {
    const agent = await anyAgent();
    const { url } = await mockServer((call) => call.send(200, cardAt(agent.url)));
    expect((await failure(connected(url, options))).code).toBe("ORIGIN_NOT_ALLOWED");
  },
);

test("a provider with no metadata is used on the issuer's origin, and may want the secret in the form", async () => {
  const agent = await anyAgent();
  const { url, flows, forms } = await plainProvider((form) =>
    form.client_secret ? [200, { access_token: "opaque", token_type: "Bearer" }] : [401, { error: "invalid_client" }],
  );
  await getTask(withFlows(agent.url, flows), { oauth: { ...SERVICE, issuer: url, audience: "logistics" } });
  expect(forms.at(-1)).toMatchObject({ client_secret: SERVICE.clientSecret, audience: "logistics" });
  expect(agent.calls[0].headers.authorization).toBe("Bearer opaque");
});

test.each([
  ["a redirect", [307, "", { location: "/elsewhere" }], "redirect, which is not followed"],
  ["a page", [200, "<html>"], "not in OAuth's JSON"],
  ["too much", [200, "x".repeat(2 ** 20 + 1)], "more than 1 MiB"],
  ["no token type", [200, { access_token: SERVICE.clientSecret }], '"token_type"'],
  ["a token of two lines", [200, { access_token: "a\r\nb", token_type: "bearer" }], "cannot be sent"],
  ["an echo", [400, { error: "invalid_scope", error_description: `Not for ${SERVICE.clientSecret}` }], "Not for ***"],
])("a provider that answers with %s gets a clear error, with no secret in it", async (_, answer, message) => {
  const [agent, { url, flows, forms }] = [await anyAgent(), await plainProvider(() => answer)];
  const error = await failure(getTask(withFlows(agent.url, flows), { oauth: { ...SERVICE, issuer: url } }));
  expect(error).toMatchObject({ code: "SIGN_IN_FAILED", message: expect.stringContaining(message) });
  expect(inspect(error, { depth: null })).not.toContain("s3cret");
  expect([forms.length, agent.calls.length]).toEqual([1, 0]);
});

test.each(["deviceCode", "authorizationCode"])(
  "the tap sees the requests of %s, and none of its secrets",
  async (flow) => {
    const { url, oidc, issuer } = await guarded({ oidc: await startOidc({ lifetime: 100 }) });
    const events = [];
    const oauth = { ...SERVICE, ...person(oidc), issuer, flow };
    const client = await connected(url, { oauth, onWire: (event) => events.push(event) });
    await client.send("hi");
    later(80);
    await client.send("hi");
    expect(events).toContainEqual(expect.objectContaining({ method: "POST", url: oidc.tokenUrl }));
    const fields = ["access_token", "refresh_token", "code", "code_verifier", "device_code"];
    const secrets = ["s3cret", ...oidc.grants.flatMap((grant) => fields.flatMap((field) => grant[field] ?? []))];
    expect(secrets.length).toBeGreaterThan(5);
    expect(secrets.filter((secret) => JSON.stringify(events).includes(secret))).toEqual([]);
  },
);

test.each([
  [{ oauth: { clientId: " " } }, "oauth.clientId must not be empty"],
  [{ oauth: APP }, "needs a clientSecret, or onDeviceCode or onAuthorize"],
  [{ oauth: { ...APP, flow: "deviceCode" } }, "needs oauth.onDeviceCode"],
  [{ oauth: { ...SERVICE, issuer: "http://sso.example" } }, "oauth.issuer must be an https URL"],
  [{ oauth: { ...SERVICE, scopes: ["a b"] } }, "must be one scope"],
  [{ oauth: { ...SERVICE, store: {} } }, "get, set and delete"],
  [{ oauth: SERVICE, auth: "Bearer t" }, "leave one out"],
  [{ apiKey: "two\nlines" }, "apiKey must be ASCII on one line"],
])("%j is refused", async (options, message) => {
  const error = await failure(connected(cardAt((await anyAgent()).url), options));
  expect(error).toMatchObject({ code: "INVALID_OPTIONS", message: expect.stringContaining(message) });
});
