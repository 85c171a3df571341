import { readFileSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { guarded, WHO } from "../client/auth/support.ts";
import { cardAt, mockServer, task } from "../client/support/mock.ts";
import { SERVICE } from "../support/oidc.ts";
import { apiOf, NOBODY } from "./api.ts";
import { onDisk, openApp, openBeside, workbenchForTest } from "./support.ts";

test("the built-in receiver goes on after a restart, at its port or another", { timeout: 180_000 }, async (context) => {
  let config: Record<string, string> | undefined;
  const mock = await mockServer((call) => {
    if (call.method.startsWith("GET")) return call.send(200, cardAt(call.origin));
    if (call.method === "ListTaskPushNotificationConfigs") return call.result({ configs: config ? [config] : [] });
    config = call.method.startsWith("Create") ? call.params : undefined;
    call.result(config ?? {});
  });
  const notify = async (state, token = config.token) => {
    const headers = { "content-type": "application/json", "x-a2a-notification-token": token, connection: "close" };
    return (await fetch(config.url, { method: "POST", headers, body: JSON.stringify({ task: task(state) }) })).status;
  };
  const workbench = await workbenchForTest();
  const { folder } = workbench;
  const app = await openApp(context, workbench);
  await app.useCard(mock.url);
  await app.show("Push");
  await app.field("Task").fill("t1");
  await app.click("Add config");
  await app.click("Delete the config workbench");
  await app.sees(/The task has no push config/);
  await app.click("Undo");
  await app.button("Delete the config workbench").waitFor();
  expect(await notify("SUBMITTED")).toBe(200);
  await app.sees(/Token only\s+submitted/, app.region("Notifications"));
  await workbench.close();

  const restarted = await workbenchForTest({ folder, port: Number(new URL(workbench.link).port) });
  await app.page.goto(restarted.link);
  expect([await notify("FAILED", "a guess"), await notify("WORKING")]).toEqual([401, 200]);
  await app.sees(/Token only\s+working/, app.region("Notifications"));
  await expect.poll(() => app.page.evaluate(() => localStorage.length)).toBe(0);
  await expect.poll(() => onDisk(workbench, app.page)).toContain('"taskId":"t1","url"');
  expect(readFileSync(join(folder, ".errand/workbench/workspace.db"), "utf8")).not.toContain(config.token);
  await app.page.close();

  const moved = await workbenchForTest({ folder });
  await restarted.close();
  const later = await openBeside(app, moved);
  await expect.poll(() => new URL(config.url).port).toBe(new URL(moved.link).port);
  expect(await notify("COMPLETED")).toBe(200);
  await later.sees(/Token only\s+completed/, later.region("Notifications"));
});

test("a token is used only with the credentials that got it, and Sign in always asks the provider", async () => {
  const server = await guarded({ agent: WHO, flows: true });
  const { json, send, origin, authorization } = apiOf(await workbenchForTest());
  const card = await json("card", { url: server.url });
  const target = { version: "1.0", binding: "JSONRPC", endpoint: `${server.url}/rpc` };
  const callerWith = (clientSecret) => {
    const auth = { kind: "oauth", flow: "clientCredentials", clientId: SERVICE.clientId, issuer: server.issuer };
    return { ...NOBODY, auth: { ...auth, clientSecret, scopes: "" }, card };
  };
  const signIn = async (secret) => {
    const body = JSON.stringify({ ...target, method: "", body: "", raw: false, caller: callerWith(secret) });
    const response = await fetch(`${origin}/api/sign-in`, { method: "POST", headers: { authorization }, body });
    return JSON.parse(/\{"end":.*/.exec(await response.text())[0]).end.failure;
  };
  const failureWith = async (secret) => (await send(target, "ListTasks", { caller: callerWith(secret) })).failure;

  expect([await signIn(SERVICE.clientSecret), await signIn(SERVICE.clientSecret)]).toEqual([undefined, undefined]);
  expect(await signIn("a-wrong-secret")).toMatch(/invalid_client/);
  expect(await failureWith("a-wrong-secret")).toMatch(/invalid_client/);
  expect(await failureWith(SERVICE.clientSecret)).toBeUndefined();
  expect(server.oidc.grants).toHaveLength(2);
});
