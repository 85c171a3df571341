import { request } from "node:http";
import { text as readText } from "node:stream/consumers";
import { describe, expect, test } from "vitest";
import { DEMO_TOKEN } from "../../src/demo/agents.ts";
import { bodyFor } from "../../src/protocol/calls/call.ts";
import { CARD_PATH, cardAt, mockServer } from "../client/support/mock.ts";
import { apiOf, NOBODY } from "./api.ts";
import { serveBeside, workbenchForTest } from "./support.ts";

/** `fetch` would tidy the path and refuse the Host. */
function ask(origin, path, headers = {}, method = "GET") {
  return new Promise((resolve, reject) => {
    request(origin, { path, headers, method }, async (response) =>
      resolve({ status: response.statusCode, headers: response.headers, text: await readText(response) }),
    )
      .on("error", reject)
      .end();
  });
}

describe("the guards", () => {
  test("let in only the workbench's own page, with the token", async () => {
    const { origin, authorization } = apiOf(await workbenchForTest());
    const { port } = new URL(origin);
    const statusOf = async (headers, path = "/api/updates") => (await ask(origin, path, headers)).status;

    expect(origin).toMatch(/^http:\/\/127\.0\.0\.1:/);
    expect(await statusOf({ authorization, origin })).toBe(200);
    expect(await statusOf({ authorization, host: `localhost:${port}` })).toBe(200);
    expect(await statusOf({})).toBe(401);
    expect(await statusOf({ authorization: `${authorization}x` })).toBe(401);
    for (const host of ["site.example", `127.0.0.1.site.example:${port}`]) {
      expect([await statusOf({ authorization, host }), await statusOf({ host }, "/")]).toEqual([403, 403]);
    }
    for (const other of ["https://site.example", "null", "http://127.0.0.1:1"]) {
      expect(await statusOf({ authorization, origin: other })).toBe(403);
    }
    const preflight = await ask(origin, "/api/send", { origin: "https://site.example" }, "OPTIONS");
    expect(preflight.headers["access-control-allow-origin"]).toBeUndefined();
  });

  test("trade the launch code for the token once", async () => {
    const { link, launchLink } = await workbenchForTest();
    const [origin, code] = launchLink.split("/#launch=");
    const trade = (given) => ask(origin, `/launch/${given}`, {}, "POST");
    expect((await trade(`${code}x`)).status).toBe(401);
    expect(link).toBe(`${origin}/#token=${JSON.parse((await trade(code)).text).token}`);
    expect((await trade(code)).status).toBe(401);
  });

  test("serve the page under a strict policy, and no file beside its assets", async () => {
    const { origin, authorization } = apiOf(await workbenchForTest());
    const [page, again] = [await ask(origin, "/"), await ask(origin, "/")];
    const policy = page.headers["content-security-policy"];
    expect(policy).toMatch(/^default-src 'none'; .*script-src 'self';/);
    expect(policy).toContain("frame-ancestors 'none'");
    expect(policy).not.toMatch(/unsafe|\*|http/);
    expect(policy).not.toBe(again.headers["content-security-policy"]);
    expect(page.text).not.toContain(authorization.slice(7));

    expect((await ask(origin, /\/assets\/[^"]+\.js/.exec(page.text)[0])).status).toBe(200);
    for (const up of ["../", "%2e%2e/", "..%2f", "..%5c", "..\\", "%252e%252e/"]) {
      for (const path of [`${up}licenses.md`, `${up}${up}index.js`]) {
        expect((await ask(origin, `/assets/${path}`)).status, path).toBeOneOf([400, 404]);
      }
    }
  });

  test("name what is wrong with a request", async () => {
    const { json } = apiOf(await workbenchForTest());
    expect((await json("send", { version: "2.0" })).error.message).toMatch(/^The request is not valid: version/);
    expect((await json("card", { url: "file:///card.json" })).error.message).toMatch(/starts with http/);
  });

  test("give the served token to that server alone, and never to the page", async () => {
    const workbench = await workbenchForTest();
    const { url } = await serveBeside(workbench);
    const other = await mockServer((call) => call.send(200, cardAt(call.origin)));
    const { send, json } = apiOf(workbench);
    const caller = { ...NOBODY, auth: { kind: "served" } };

    const own = await send({ endpoint: `${url}/rpc` }, "ListTasks", { caller });
    expect(own.value.totalSize).toBe(0);
    expect(JSON.stringify([own.all, await json("updates")])).not.toContain(DEMO_TOKEN);
    expect((await send({ endpoint: other.url }, "ListTasks", { caller })).failure).toMatch(/token is not for/);
    for (const binding of ["JSONRPC", "GRPC"]) {
      const as = { endpoint: url, binding, caller };
      expect((await json("card", { url: other.url, as, guarded: true })).error.message).toMatch(/is (not )?for/);
    }
    expect(other.calls).toEqual([]);
  });
});

describe("a card", () => {
  const fetchFrom = async (handle) => {
    const mock = await mockServer(handle);
    const { json } = apiOf(await workbenchForTest());
    return { mock, json, result: await json("card", { url: mock.url + CARD_PATH }) };
  };

  test("is not followed through a redirect", async () => {
    const { result, mock } = await fetchFrom((call) => call.send(302, "", { location: "/card.json" }));
    expect([result.error.message, mock.calls.length]).toEqual([expect.stringMatching(/not followed/), 1]);
  });

  test("is at most 1 MiB", async () => {
    const { result } = await fetchFrom((call) => call.send(200, cardAt(call.origin, { name: "x".repeat(2 ** 20) })));
    expect(result.error.message).toMatch(/over the limit of 1 MiB/);
  });

  test("gets the request's auth only at the request's origin", async () => {
    const { mock, json } = await fetchFrom((call) => call.send(200, cardAt(call.origin)));
    const agent = await mockServer(() => {});
    const caller = { ...NOBODY, auth: { kind: "bearer", token: "abc" } };
    const as = { endpoint: agent.url, binding: "JSONRPC", caller };
    expect((await json("card", { url: mock.url, as, guarded: true })).error.code).toBe("ORIGIN_NOT_ALLOWED");
    expect((await json("card", { url: mock.url.replace("//", "//ann:abc@") })).error).toBeDefined();
    expect(mock.calls.map(({ headers }) => headers.authorization)).toEqual([undefined]);
  });
});

test("the receiver tells a signed notification from one with a token only, and from a forged one", async () => {
  const workbench = await workbenchForTest();
  const { url } = await serveBeside(workbench);
  const { send, json, origin } = apiOf(workbench);
  const verdicts = async () => (await json("updates?after=0")).notifications.map(({ verdict }) => verdict);
  const post = async (to, token) => {
    const headers = { "content-type": "application/json", "x-a2a-notification-token": token };
    const body = JSON.stringify({ task: { id: "t1", status: { state: "TASK_STATE_COMPLETED" } }, token });
    return (await fetch(to, { method: "POST", headers, body })).status;
  };
  const signed = await json("receivers", { card: (await json("card", { url })).json });
  const unsigned = await json("receivers", { card: cardAt(url) });

  expect(await post(unsigned.url, unsigned.token)).toBe(200);
  expect(await post(unsigned.url, "a guess")).toBe(401);
  expect(await post(signed.url, signed.token)).toBe(401);
  expect(await post(`${origin}/hooks/unknown`, signed.token)).toBe(404);
  expect(await verdicts()).toEqual(["token", "refused", "refused"]);
  expect(JSON.stringify(await json("updates?after=0"))).not.toContain(unsigned.token);

  const target = { version: "1.0", binding: "JSONRPC", endpoint: `${url}/agents/logistics/rpc` };
  const message = { messageId: "m1", role: "ROLE_USER", parts: [{ text: "PKG-9" }] };
  const body = bodyFor(target, "SendMessage", { message, configuration: { taskPushNotificationConfig: signed } }, 1);
  await send(target, "SendMessage", { body, caller: { auth: { kind: "served" } } });
  await expect.poll(async () => (await verdicts())[3]).toBe("signed");
});
