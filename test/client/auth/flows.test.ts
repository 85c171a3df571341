import { describe, expect, test, vi } from "vitest";
import { APP, SERVICE, startOidc } from "../../support/oidc.ts";
import { gate } from "../../support/server.ts";
import { connected, failure } from "../support/clients.ts";
import { listen } from "../support/sockets.ts";
import { guarded, person, ROUTES } from "./support.ts";

test.each(ROUTES)("with %o, one token is fetched when it is first needed, for all calls", async (route) => {
  const { url, issuer, grantTypes } = await guarded();
  const client = await connected(url, { ...route, oauth: { ...SERVICE, issuer } });
  expect(grantTypes()).toEqual([]);
  const results = await Promise.all([1, 2, 3].map(() => client.send("hi")));
  expect(results.map(({ text }) => text)).toEqual(Array(3).fill("service tasks:read"));
  expect(grantTypes()).toEqual(["client_credentials"]);
});

describe.for([
  { flows: false, pinned: false },
  { flows: false, pinned: true },
  { flows: true, pinned: false },
  { flows: true, pinned: true },
])("with %o", ({ flows, pinned }) => {
  test.each([
    ["deviceCode", "device_code"],
    ["authorizationCode", "authorization_code"],
  ])("a person signs in by %s", async (flow, grantType) => {
    const { url, oidc, issuer, grantTypes } = await guarded({ flows });
    const client = await connected(url, { oauth: { ...APP, ...person(oidc), flow, ...(pinned && { issuer }) } });
    expect((await client.send("hi")).text).toBe("alice tasks:read");
    expect(grantTypes()).toEqual([grantType]);
  });
});

test.each(["onDeviceCode", "onAuthorize"])(
  "%s alone chooses its flow, where the card requires no scope",
  async (name) => {
    const { url, oidc } = await guarded({ oauth: { scopes: [] } });
    const client = await connected(url, { oauth: { ...APP, [name]: person(oidc)[name] } });
    expect((await client.send("hi")).text).toBe("alice");
  },
);

test("a card of 0.3 gives the flow and its scopes", async () => {
  const { url, oidc } = await guarded();
  const { authorizationUrl, tokenUrl } = oidc;
  const card = {
    name: "Old",
    protocolVersion: "0.3.0",
    url: `${url}/rpc`,
    securitySchemes: { sso: { type: "oauth2", flows: { authorizationCode: { authorizationUrl, tokenUrl } } } },
    security: [{ sso: ["tasks:read", "tasks:write"] }],
  };
  const client = await connected(card, { oauth: { ...APP, ...person(oidc) } });
  expect((await client.send("hi")).text).toBe("alice tasks:read tasks:write");
});

test("a card that asks only for a bearer token needs the issuer", async () => {
  const oidc = await startOidc();
  const { url, issuer } = await guarded({ oidc, oauth: { jwksUrl: oidc.jwksUrl } });
  expect((await failure(connected(url, { oauth: SERVICE }))).message).toContain("names no OAuth provider");
  const client = await connected(url, { oauth: { ...SERVICE, issuer, scopes: ["tasks:read"] } });
  expect((await client.send("hi")).text).toBe("service tasks:read");
});

test.each(["clientCredentials", "deviceCode", "authorizationCode"])("%s asks for the resource", async (flow) => {
  const resource = "https://other.example/";
  const { url, oidc, issuer } = await guarded({ oauth: { audience: resource } });
  const oauth = { ...SERVICE, ...person(oidc), issuer, flow };
  expect((await failure((await connected(url, { oauth })).send("hi"))).code).toBe("UNAUTHENTICATED");
  // A token that is refused when it is brand new is not followed by a second sign-in.
  expect(oidc.grants).toHaveLength(1);
  expect((await (await connected(url, { oauth: { ...oauth, resource } })).send("hi")).state).toBe("completed");
});

test.each(ROUTES)("with %o, a skill's scope is asked for once the agent finds it missing", async (route) => {
  const { url, issuer, oidc } = await guarded();
  const client = await connected(url, { ...route, oauth: { ...SERVICE, issuer } });
  expect((await client.send("hi", { skill: "write" })).text).toBe("service tasks:read tasks:write");
  await client.send("hi", { skill: "write" });
  expect(oidc.grants.map(({ scope }) => scope)).toEqual(["tasks:read", "tasks:read tasks:write"]);
});

test("scopes that the user has chosen are never widened", async () => {
  const { url, issuer, oidc } = await guarded();
  const client = await connected(url, { oauth: { ...SERVICE, issuer, scopes: ["tasks:read"] } });
  expect(await failure(client.send("hi", { skill: "write" }))).toMatchObject({ code: "PERMISSION_DENIED" });
  expect(oidc.grants).toHaveLength(1);
});

test("a person who declines a further scope keeps the ones they have", async () => {
  const { url, oidc } = await guarded();
  const choice = { deny: false };
  const client = await connected(url, { oauth: { ...APP, ...person(oidc, choice) } });
  await client.send("hi");
  choice.deny = true;
  const error = await failure(client.send("hi", { skill: "write" }));
  expect(error).toMatchObject({ code: "PERMISSION_DENIED", message: expect.stringContaining("declined") });
  expect((await client.send("hi")).text).toBe("alice tasks:read");
});

describe.for(["deviceCode", "authorizationCode"])("%s", (flow) => {
  const both = (callback) => ({ ...APP, flow, onDeviceCode: callback, onAuthorize: callback });

  test("fails when the person declines, or the callback throws", async () => {
    const { url, oidc } = await guarded();
    const declining = await connected(url, { oauth: { ...APP, ...person(oidc, { deny: true }), flow } });
    const error = await failure(declining.send("hi"));
    expect(error).toMatchObject({ code: "SIGN_IN_FAILED", message: expect.stringContaining("access_denied") });
    const broken = await connected(url, { oauth: both(() => Promise.reject(new Error("No screen"))) });
    expect((await failure(broken.send("hi"))).message).toBe("No screen");
  });

  test("goes on while one call waits for it, and stops with the last", async () => {
    const { url } = await guarded();
    const shown = gate();
    const client = await connected(url, { oauth: both(shown.open) });
    const stops = [new AbortController(), new AbortController()];
    const calls = stops.map(({ signal }) => failure(client.listTasks({}, { signal })));
    const { signal } = await shown.opened;
    stops[0].abort();
    await calls[0];
    expect(signal.aborted).toBe(false);
    stops[1].abort();
    await calls[1];
    expect(signal.aborted).toBe(true);
  });
});

test("the listener waits on through a request that is not its sign-in's, and then closes", async () => {
  const { url, oidc } = await guarded();
  let callback;
  const onAuthorize = async (prompt) => {
    callback = new URL(prompt.url).searchParams.get("redirect_uri");
    expect((await fetch(`${callback}?code=other&state=other`)).status).toBe(404);
    await oidc.signIn(prompt.url);
  };
  expect((await (await connected(url, { oauth: { ...APP, onAuthorize } })).send("hi")).state).toBe("completed");
  expect((await failure(fetch(callback))).cause.code).toBe("ECONNREFUSED");
});

test("a redirect's port that is taken is named", async () => {
  const [{ url }, taken] = [await guarded(), await listen(() => {})];
  const client = await connected(url, {
    oauth: { ...APP, onAuthorize: vi.fn(), redirectUri: `${taken.url}/callback` },
  });
  expect((await failure(client.send("hi"))).message).toContain(`Cannot listen at ${taken.url}`);
});

test("the browser's client takes the redirect from onAuthorize, and checks its state", async () => {
  const { connect } = await import("../../../src/client/browser.ts");
  const [{ url, oidc }, app] = [await guarded(), await listen((_, response) => response.end())];
  const send = async (change) => {
    const onAuthorize = async (prompt) => change((await oidc.signIn(prompt.url)).url.href);
    return (await connect(url, { oauth: { ...APP, onAuthorize, redirectUri: `${app.url}/callback` } })).send("hi");
  };
  expect((await send((back) => back)).text).toBe("alice tasks:read");
  expect((await failure(send((back) => back.replace("state=", "state=x")))).message).toContain('"state"');
  expect((await failure(send(() => undefined))).message).toContain("onAuthorize must give the URL");
});
