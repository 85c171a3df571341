import { expect, test, vi } from "vitest";
import { operatorApi } from "../../src/server/operator/api.ts";
import { resolveSettings } from "../../src/server/settings.ts";
import { listen } from "../client/support/sockets.ts";
import { SERVICE } from "../support/oidc.ts";
import { errand, tempDir } from "../support/process.ts";
import { newLocation, ON_POSTGRES } from "../support/stores.ts";
import { ANA, CONSOLE, withPeople } from "./people.ts";
import { agentOf, bearer, operated, operatorAt } from "./support.ts";

const desk = agentOf("Desk", async (task) => {
  if (task.input.text === "fail") throw new Error("Out of stock");
  await task.approve("pay", "Pay?");
});

const withToken = ({ consoleUrl }, token, headers = {}) => operatorAt(consoleUrl, { ...bearer(token), ...headers });

/** Does what the console's page does. `finishAt` is the server that gets the second half. */
async function signIn(oidc, server, user, { finishAt = server, alter = (body) => body } = {}) {
  const page = `${server.consoleUrl}/`;
  const { url, verifier } = await withToken(server, "").call("sign-in/start", { page });
  const answer = (await oidc.signIn(url, { user })).url.search;
  return (await withToken(finishAt, "").call("sign-in/finish", alter({ page, verifier, answer }))).token;
}

test("an admin acts under a verified name, which no header changes and the admin token cannot claim", async () => {
  const { options, tokenOf } = await withPeople();
  const { server, ann, audit, call, until } = await operated(desk, options);
  const ana = withToken(server, await tokenOf("ana"), { "errand-operator": "someone" });
  const [asking, other, failed] = [await ann.send("go"), await ann.send("go"), await ann.send("fail")];
  expect((await ana.call("server")).operator).toEqual({ role: "admin", name: "ana@example.com", verified: true });

  const [{ id: questionId }] = (await ana.call(`tasks/${asking.id}`)).questions;
  await ana.call(`tasks/${asking.id}/answer`, { questionId, data: { approved: true } });
  await until(asking.id, "COMPLETED");
  await ana.call(`tasks/${asking.id}/content`);
  const job = await ana.call("bulk", { action: "resume", filter: {} });
  await expect.poll(() => call(`bulk/${job.id}`)).toMatchObject({ state: "done", done: 1, by: "ana@example.com" });
  const byOf = async ({ id }, wanted) => (await audit(id)).find(({ event }) => event === wanted).by;
  expect([await byOf(asking, "answered"), await byOf(asking, "content-read"), await byOf(failed, "resumed")]).toEqual([
    ANA,
    ANA,
    ANA,
  ]);
  await ana.call("erase", { taskId: asking.id });
  expect(await byOf(asking, "erased")).toEqual(ANA);

  const typed = operatorAt(server.consoleUrl, { "errand-operator": "ana@example.com" });
  await typed.call(`tasks/${other.id}/cancel`, { reason: "No" });
  expect(await byOf(other, "canceled")).toEqual({ ...ANA, verified: undefined });
});

test("a valid token of the provider does not make an operator", async () => {
  const { oidc, options, tokenOf } = await withPeople();
  const { server } = await operated(desk, options);
  const stranger = await withPeople();
  const admin = { groups: ["Site reliability"] };
  const cases = [
    [tokenOf("cal"), 403, /"cal@example.com" is not an operator.* the token's "groups" claim/],
    [tokenOf("nobody"), 403, /has no "groups" claim/],
    [tokenOf("cal", { claims: { groups: "Former Site reliability" } }), 403, /not an operator/],
    [tokenOf("cal", { scopes: ["support", "admin"] }), 403, /not an operator/],
    [tokenOf("ana", { act: { sub: "gateway" } }), 403, /another party/],
    [tokenOf("ana", { audience: oidc.audience }), 401, /is not for the audience "errand-console"/],
    [tokenOf("ana", { lifetime: -60 }), 401, /has expired/],
    [tokenOf("ana", { scopes: [], claims: { ...admin, nonce: "n" } }), 401, /an ID token/],
    [stranger.tokenOf("ana"), 401, /is not valid/],
    [`session.${await tokenOf("ana")}`, 401, /Sign in again/],
  ];
  for (const [token, status, message] of cases) {
    const refusal = { status, message: expect.stringMatching(message) };
    await expect(withToken(server, await token).call("tasks"), String(message)).rejects.toMatchObject(refusal);
  }
  await expect(signIn(oidc, server, "cal")).rejects.toMatchObject({ status: 403 });

  const { server: plain } = await operated(desk, { oauth: options.oauth });
  const { server: browsersOnly } = await operated(desk, {
    ...options,
    operators: { ...options.operators, audience: undefined },
  });
  for (const one of [plain, browsersOnly]) {
    for (const audience of [CONSOLE, oidc.audience])
      await expect(withToken(one, await tokenOf("ana", { audience })).call("tasks")).rejects.toMatchObject({
        status: 401,
      });
  }
});

test("an address counts only if it is verified, and a role only in the operators' tenant", async () => {
  const { options, tokenOf } = await withPeople({ claim: "email", admins: ["ana@example.com"], tenant: "acme" });
  const { server } = await operated(desk, { ...options, oauth: { ...options.oauth, tenantClaim: "tenant" } });
  const ask = async (...given) => withToken(server, await tokenOf(...given)).call("server");
  expect(await ask("ana")).toMatchObject({ operator: { role: "admin" } });
  await expect(ask("ana", { tenant: "other" })).rejects.toThrow(/not of the tenant/);
  await expect(ask("cal", { claims: { email: "ana@example.com" } })).rejects.toThrow(/^"cal" .* no verified "email"/);
});

test("a reader reads everything, and is refused on every route that changes something", async () => {
  const { options, tokenOf } = await withPeople({ claim: undefined, admins: [], readers: ["rui"] });
  const { server, ann, audit } = await operated(desk, options);
  const { id } = await ann.send("go");
  const headers = bearer(await tokenOf("rui"));
  const send = (method, path) => fetch(`${server.consoleUrl}/api${path.replace(":id", id)}`, { method, headers });
  const { routes } = operatorApi({ tasks: {}, env: { store: {} } });
  const changing = routes.filter(({ method }) => method !== "GET" && method !== "ALL");
  expect(changing.length).toBeGreaterThan(10);
  const later = ["POST", "PUT", "PATCH", "DELETE"].map((method) => ({ method, path: "/tasks/:id/added-later" }));
  for (const { method, path } of [...changing, ...later]) {
    const response = await send(method, path);
    expect([response.status, (await response.json()).error.message], path).toEqual([
      403,
      expect.stringMatching(/only read/),
    ]);
  }
  for (const path of ["/tasks", "/inbox", "/failures", "/statistics", "/audit", "/tasks/:id", "/tasks/:id/steps"])
    expect((await send("GET", path)).status, path).toBe(200);
  expect(await ann.state(id)).toBe("TASK_STATE_INPUT_REQUIRED");
  expect((await audit(id)).at(-1)).toMatchObject({
    event: "content-read",
    by: { subject: "operator:rui@example.com" },
  });
});

test("a sign-in holds on another replica and after a restart, until it expires or its role is taken away", async () => {
  const { oidc, options } = await withPeople(SERVICE);
  const store = newLocation({ lasts: true });
  const serve = async (operators = {}) =>
    (
      await operated(desk, {
        ...options,
        store,
        adminToken: undefined,
        operators: { ...options.operators, ...operators },
      })
    ).server;
  const first = await serve();
  const replica = ON_POSTGRES ? await serve() : first;
  const [ana, rui] = [await signIn(oidc, first, "ana", { finishAt: replica }), await signIn(oidc, first, "rui")];
  const roleAt = async (server, token) => (await withToken(server, token).call("server")).operator.role;
  expect([await roleAt(first, ana), await roleAt(replica, rui)]).toEqual(["admin", "reader"]);
  await expect(roleAt((await operated(desk, options)).server, ana)).rejects.toMatchObject({ status: 401 });
  expect(JSON.stringify(first.logs)).not.toMatch(/session\.|s3cret/);

  await first.close();
  const next = await serve({ admins: [], readers: ["Site reliability"] });
  expect(await roleAt(next, ana)).toBe("reader");
  await expect(roleAt(next, rui)).rejects.toMatchObject({ status: 401 });
  vi.spyOn(Date, "now").mockReturnValue(Date.now() - 3_602_000);
  const old = await signIn(oidc, next, "ana").finally(() => vi.restoreAllMocks());
  await expect(roleAt(next, old)).rejects.toThrow(/Your sign-in has ended/);
});

test("a sign-in is refused if its halves do not belong together, and says what is wrong", async () => {
  const { oidc, options } = await withPeople();
  const { server } = await operated(desk, options);
  const altered = (alter) => signIn(oidc, server, "ana", { alter });
  await expect(altered((body) => ({ ...body, verifier: "v".repeat(43) }))).rejects.toThrow(/"state"/);
  let used;
  await altered((body) => (used = body));
  await expect(altered(() => used)).rejects.toThrow(/refused the sign-in with "invalid_grant"/);
  await expect(withToken(server, "").call("sign-in/start", { page: "http://console.example.com/" })).rejects.toThrow(
    /https/,
  );

  const wrong = await operated(desk, {
    ...options,
    operators: { ...options.operators, ...SERVICE, clientSecret: "wrong" },
  });
  await expect(signIn(oidc, wrong.server, "ana")).rejects.toThrow(
    /Check operators.clientId and operators.clientSecret/,
  );
  const lost = await operated(desk, { ...options, oauth: { ...options.oauth, issuer: `${oidc.issuer}/none` } });
  await expect(signIn(oidc, lost.server, "ana")).rejects.toMatchObject({ status: 503 });
  expect(await lost.call("server")).toMatchObject({ operator: { role: "admin" } });
});

test("the log names the cause of each refusal and of each wrong setting", async () => {
  const { oidc, options, tokenOf } = await withPeople();
  const lastLogOf = async (changes, use = (server) => signIn(oidc, server, "ana")) => {
    const { server } = await operated(desk, { ...options, ...changes });
    await use(server).catch(() => {});
    return server.logs.at(-1);
  };
  const issuedBy = (issuer) => ({ oauth: { ...options.oauth, issuer } });

  expect(await lastLogOf({ operators: { ...options.operators, ...SERVICE, clientSecret: "wrong" } })).toMatchObject({
    message: "An operator was refused",
    reason: expect.stringContaining("Check operators.clientId and operators.clientSecret"),
  });
  expect((await lastLogOf(issuedBy(`${oidc.issuer}/none`))).reason).toBe(
    `${oidc.issuer}/none/.well-known/openid-configuration answered HTTP 404. Check oauth.issuer.`,
  );
  const { url: alias } = await listen((_, response) =>
    response.setHeader("content-type", "application/json").end(JSON.stringify({ issuer: oidc.issuer })),
  );
  expect((await lastLogOf(issuedBy(alias))).reason).toContain(`gives the issuer as "${oidc.issuer}". Set oauth.issuer`);
  const erasing = async (server) => withToken(server, await tokenOf("rui")).call("erase", { caller: "ann" });
  expect(await lastLogOf({}, erasing)).toMatchObject({ code: "PERMISSION_DENIED", operator: "rui@example.com" });
  expect(await lastLogOf({ consolePort: undefined }, async () => {})).toMatchObject({
    level: "warn",
    message: expect.stringContaining("--console-port"),
  });
});

test("settings that would let the wrong people in, or nobody, are refused", () => {
  const oauth = { issuer: "https://login.example.com", audience: "agents" };
  const operators = { clientId: "console", admins: ["ana"] };
  const cases = [
    [{ operators }, /it has none/],
    [{ oauth, operators: { clientId: "console", admins: [] } }, /names nobody/],
    [{ oauth, operators: { admins: ["ana"] } }, /no way to sign in/],
    [{ oauth, operators: { ...operators, audience: "agents" } }, /a value of its own/],
    [{ oauth, operators: { ...operators, claim: "scope" } }, /a client chooses for itself/],
    [{ oauth: { ...oauth, tenantClaim: "tid" }, operators }, /Set operators.tenant/],
    [{ oauth, operators: { ...operators, tenant: "acme" } }, /Set oauth.tenantClaim/],
    [{ oauth, consolePort: 0 }, /needs a token of its own/],
  ];
  for (const [options, message] of cases) expect(() => resolveSettings(options, {})).toThrow(message);
  const env = { ERRAND_OPERATOR_ADMINS: "Site reliability, ops", ERRAND_OPERATOR_CLIENT_SECRET: "s" };
  expect(resolveSettings({ oauth, operators: { clientId: "console" } }, env).operators).toEqual({
    clientId: "console",
    clientSecret: "s",
    admins: ["Site reliability", "ops"],
  });
});

test("`errand admin` takes a person's access token", async () => {
  const { options, tokenOf } = await withPeople();
  const { server, ann, audit } = await operated(desk, options);
  const { id } = await ann.send("go");
  const admin = async (token, ...args) =>
    errand(["admin", ...args, "--url", server.consoleUrl], { cwd: tempDir(), env: { ERRAND_ADMIN_TOKEN: await token } })
      .exited;
  const cancel = ["cancel", "--all", "--reason", "Old", "--yes"];
  const [listed, refused, expired, unfiltered, misnamed] = await Promise.all([
    admin(tokenOf("rui"), "tasks"),
    admin(tokenOf("rui"), ...cancel),
    admin(tokenOf("ana", { lifetime: -60 }), "tasks"),
    admin(tokenOf("ana"), "cancel", "--reason", "Old", "--yes"),
    admin(tokenOf("ana"), "resume", "--agent", "Desk"),
  ]);
  expect([listed.stdout, refused.stderr, expired.stderr, unfiltered.stderr, misnamed.stderr]).toEqual(
    [id, "can only read", "has expired", "add --all", "It has: desk."].map((text) => expect.stringContaining(text)),
  );
  expect(await admin(tokenOf("ana"), ...cancel)).toMatchObject({ code: 0 });
  expect(await audit(id)).toContainEqual(expect.objectContaining({ event: "canceled", by: ANA }));
});
