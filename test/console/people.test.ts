import { expect, test } from "vitest";
import { listen } from "../client/support/sockets.ts";
import { ANA, withPeople } from "../operator/people.ts";
import { operated } from "../operator/support.ts";
import { violations } from "../support/browser.ts";
import { userMessage } from "../support/rpc.ts";
import { openApp } from "../workbench/support.ts";
import { agentOf, consoleIn } from "./support.ts";

let stepName = "look";
const desk = agentOf("Desk", async (task) => {
  if (task.input.text === "fail") throw new Error("Out of stock");
  await task.step(stepName, () => 1);
  await task.approve("pay", "Pay 40?");
});

/** The console of a server whose operators are people. `enter` signs one in at the provider. */
async function openAs(context, operators = {}, more = {}) {
  const { oidc, options } = await withPeople(operators);
  const backEnd = await operated(desk, { ...options, ...more });
  const app = consoleIn(await openApp(context, { link: backEnd.server.consoleUrl, alsoAt: () => oidc.issuer }));
  const enter = async (user, headers = {}) => {
    await app.page.setExtraHTTPHeaders({ "x-user": user, ...headers });
    await app.button("Sign in with your account").press("Enter");
  };
  return { ...backEnd, ...app, enter };
}

test("a person signs in at the provider, comes back to the same place, and approves under a verified name", async (context) => {
  const { server, ann, page, enter, go, sees, click, show, audit, until } = await openAs(context);
  const { id } = await ann.send("go");
  await go(`#/tasks/${id}`);
  await enter("ana", { "x-deny": "true" });
  await sees(/refused the sign-in with "access_denied"/);
  await enter("cal");
  await sees(/"cal@example.com" is not an operator of this server/);
  expect(await violations(page)).toEqual([]);

  await page.context().clearCookies();
  await enter("ana");
  await click("Approve");
  await until(id, "COMPLETED");
  expect(page.url()).toBe(`${server.consoleUrl}/#/tasks/${id}`);
  expect(await audit(id)).toContainEqual(expect.objectContaining({ event: "answered", by: ANA }));
  await page.reload();
  await show("Audit");
  await sees(/Approved by ana@example.com \(verified operator\)/);
  await click("Sign out ana@example.com");
  await click("Use the admin token");
  await sees(/ERRAND_ADMIN_TOKEN/);

  await page.goto(`${server.consoleUrl}/?code=someone-elses&state=x`);
  await sees(/did not begin in this tab/);
}, 120_000);

test("a reader sees everything, and no control that changes something", async (context) => {
  const app = await openAs(context, {}, { adminToken: undefined, push: { retries: 0 } });
  const { ann, page, enter, go, follow, sees } = app;
  const { url } = await listen((_, response) => response.writeHead(500).end());
  const hooked = { message: userMessage("fail"), configuration: { taskPushNotificationConfig: { url } } };
  const [{ task: failed }] = [
    await ann.call("SendMessage", hooked),
    await ann.call("SendMessage", { ...hooked, message: userMessage("fail") }),
  ];
  const [asking, ...held] = [await ann.send("go"), await ann.send("go"), await ann.send("go")];
  stepName = "peek";
  context.onTestFinished(() => {
    stepName = "look";
  });
  for (const { id } of held) await ann.start("yes", { taskId: id });

  await sees(/^Errand console\s+Sign in with your account$/);
  await enter("rui");
  await sees(/rui@example.com\s+read only/);
  const changing = /…|^(Approve|Reject|Answer|Decline|Retry|Stop)/;
  const controls = page.getByRole("button", { name: changing }).or(page.locator(".pick input, textarea"));
  const screens = [
    ["#/tasks", /Out of stock/],
    ["#/tasks?view=causes", /Out of stock\s+2\s+2/],
    ["#/inbox", /Pay 40\?.*Held tasks.*2 in all.*Dead webhooks.*2 in all/s],
    [`#/tasks/${failed.id}`, /was given up/],
    [`#/tasks/${asking.id}`, /Approval needed/],
    [`#/tasks/${held[0].id}/audit`, /Held for an operator.*shown the start of its input to rui@example.com/s],
  ];
  for (const [address, text] of screens) {
    await go(address);
    await sees(text);
    expect(await controls.allInnerTexts(), address).toEqual([]);
  }
  await follow("Charts");
  await sees(/desk\s+Desk\s+2\s+–\s+–\s+–\s+100%/, page.getByRole("table", { name: "Success by skill" }));
}, 120_000);

test("when a sign-in expires the console asks for another, and goes on where it was", async (context) => {
  const { page, enter, go, sees } = await openAs(context, { sessionLifetime: "1s" });
  await go("#/inbox");
  await enter("ana");
  await sees(/Your sign-in has ended/);
  expect(await page.evaluate(() => [location.hash, sessionStorage.getItem("errand.console.token")])).toEqual([
    "#/inbox",
    null,
  ]);
});

test("after a sign-out the provider asks who is there, also after a reload, and only until someone is in", async (context) => {
  const { page, enter, click, sees } = await openAs(context);
  const prompts = [];
  page.on("request", (request) => {
    const { pathname, searchParams } = new URL(request.url());
    if (pathname === "/auth") prompts.push(searchParams.get("prompt"));
  });
  await enter("ana");
  await click("Sign out ana@example.com");
  await page.reload();
  await enter("ana");
  await sees(/ana@example.com/);
  await page.evaluate(() => sessionStorage.clear());
  await page.reload();
  await enter("ana");
  await sees(/ana@example.com/);
  expect(prompts).toEqual([null, "login", null]);
}, 120_000);

test("a server that only scripts can get into says so, and asks for no admin token", async (context) => {
  const { page, sees } = await openAs(context, { clientId: undefined }, { adminToken: undefined });
  await sees(/no sign-in for browsers.*ERRAND_OPERATOR_CLIENT_ID/s);
  expect(await page.locator("input").count()).toBe(0);
});
