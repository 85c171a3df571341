/** The card and the task list, and on the way every screen and dialog under axe, in both themes. */
import { expect, test } from "vitest";
import { DEMO_AGENTS } from "../../src/demo/agents.ts";
import { newDemoKey } from "../../src/demo/signing-key.ts";
import { cardAt, mockServer } from "../client/support/mock.ts";
import { violations } from "../support/browser.ts";
import { APP, startOidc } from "../support/oidc.ts";
import { openApp, serveBeside, workbenchForTest } from "./support.ts";

const LONG = { timeout: 240_000 };

async function audited(context, workbench) {
  const app = await openApp(context, workbench, { colorScheme: "light" });
  async function audit(screen) {
    for (const colorScheme of ["dark", "light"]) {
      await app.page.emulateMedia({ colorScheme });
      // The themes differ only in their colours.
      const rules = colorScheme === "dark" ? ["color-contrast", "link-in-text-block"] : undefined;
      expect.soft(await violations(app.page, undefined, rules), `${screen}, ${colorScheme}`).toEqual([]);
    }
  }
  return { ...app, audit };
}

test("the demo's screens are accessible, wide and narrow", LONG, async (context) => {
  const workbench = await workbenchForTest();
  await serveBeside(workbench, DEMO_AGENTS);
  const app = await audited(context, workbench);
  const { page, click, show, sees, field, audit } = app;
  await app.button("Logistics").waitFor();
  await audit("welcome");
  await click("Logistics");
  for (let count = 0; count < 5; count++) {
    await app.say("PKG-9");
    await sees(/rejected/, page.locator(".round").nth(count));
  }
  await click("New conversation");
  await click("Where is PKG-1042?");
  await app.button("Approve").waitFor();
  await audit("approval");

  await show("Tasks");
  await app.choose("Page size", "5");
  await click("List tasks");
  await click("Next");
  await sees(/Page 2 · 6 tasks in all/);
  expect(await field("Tasks").getByRole("button").count()).toBe(1);
  await app.choose("State", "input-required");
  await click("List tasks");
  await sees(/Page 1 · 1 task in all/);
  await audit("tasks");
  await show("Push");
  await click("Add config");
  await app.button("Delete the config workbench").waitFor();
  await show("Tasks");
  await field("Tasks")
    .getByRole("row", { name: /input-required/ })
    .getByRole("button")
    .click();
  await click("Reject");
  await field("Answer").waitFor();
  await audit("form");
  await show("Push");
  await page.getByText("Verified").first().click();
  await audit("push");
  await click("Delete the config workbench");
  await sees(/The task has no push config/);

  await show("Request");
  await click("Send");
  await app.button("Resubscribe").waitFor();
  await field("Events").press("End");
  await audit("stream");
  await show("Protocol");
  await show("Wire");
  await audit("wire");
  await show("Headers");
  await show("Response headers");
  await audit("headers");
  for (const opener of ["Generate request body", "Keyboard shortcuts", "Edit environments"]) {
    await click(opener);
    if (opener === "Edit environments") await click("New environment");
    await audit(opener);
    await page.keyboard.press("Escape");
    await expect.poll(() => app.button(opener).evaluate((button) => button === document.activeElement)).toBe(true);
  }

  await page.setViewportSize({ width: 360, height: 740 });
  for (const view of ["Request", "Tasks", "Push", "Agent Card", "Conversation"]) {
    await show(view);
    const overflows = (all) => all.filter((box) => box.scrollWidth > box.clientWidth + 1).length;
    expect(await page.locator("html, .top-bar, .pane").evaluateAll(overflows), view).toBe(0);
  }
  await click("Sidebar");
  await audit("narrow");
  await click("Theme: system. Switch to light");
  await click("Theme: light. Switch to dark");
  await page.reload();
  await app.button("Theme: dark. Switch to system").waitFor();
  expect(await page.evaluate(() => getComputedStyle(document.documentElement).colorScheme)).toBe("dark");
});

test("a card is fetched, checked and verified, and changes the request only when told to", LONG, async (context) => {
  const workbench = await workbenchForTest();
  const { jwk } = newDemoKey();
  const server = await serveBeside(workbench, DEMO_AGENTS, { signingKey: jwk });
  const { issuer, discoveryUrl: openIdConnectUrl } = await startOidc();
  const securitySchemes = { oidc: { openIdConnectSecurityScheme: { openIdConnectUrl } } };
  const mock = await mockServer((call) =>
    call.headers.authorization ? call.send(200, cardAt(call.origin, { securitySchemes })) : call.send(403),
  );
  const app = await audited(context, workbench);
  const { page, click, show, sees, field, audit } = app;
  const fetchCard = async (url) => {
    await field("Agent Card URL").fill(url);
    await click("Fetch public Agent Card");
  };
  const verify = async ({ d: _, ...key }) => {
    await field("Public keys (JWKS)").fill(JSON.stringify({ keys: [key] }));
    await click("Verify");
  };

  await click("New request");
  await click("No auth");
  await app.choose("Kind of auth", "bearer");
  await field("Token").fill("abc");
  await show("Agent Card");
  await fetchCard(mock.url);
  await sees(/The Agent Card is not public/);
  await audit("guarded");
  await click("Fetch it with the request's auth");
  await sees(/Mock\s+version 1.0.0\s+Unsigned/);
  expect(mock.calls.flatMap(({ headers }) => headers.authorization ?? [])).toEqual(["Bearer abc"]);
  expect(await field("URL").inputValue()).toBe("");
  await page.getByRole("group", { name: "HTTP+JSON 1.0" }).getByRole("button").click();
  expect([await field("URL").inputValue(), await field("Binding").inputValue()]).toEqual([
    `${mock.url}/rest`,
    "HTTP+JSON",
  ]);
  await show("Findings");
  await sees(/error\s+skills: It is required/);
  await audit("findings");

  await click("Bearer token");
  await click("OpenID Connect");
  await field("Client id").fill(APP.clientId);
  await field("Issuer").fill(issuer);
  await audit("oauth");
  await click("Sign in");
  await app.dialog.waitFor();
  await audit("sign-in");
  await click("Cancel");
  await sees(/The sign-in was canceled/);

  await click("Calculator");
  await show("Agent Card");
  await sees(/Signed, not verified.*Streaming.*Bearer token.*Sum/s);
  await audit("card");
  await click("Verify signature");
  await verify(newDemoKey().jwk);
  await sees(/Signature invalid/);
  await audit("signature");
  await verify(jwk);
  await sees(/Signature valid/);
  await click("Close");
  await show("Findings");
  await click("Probe the interfaces");
  await sees(/[1-9]\d* probes passed/);
  await page.reload();
  await sees(/Signed, not verified/);

  // The server is started again with other code, as under errand dev.
  await server.close();
  const changed = [{ ...DEMO_AGENTS[0], description: "Now subtracts" }];
  await serveBeside(workbench, changed, { port: Number(new URL(server.url).port) });
  await sees(/Now subtracts/);
  workbench.showProblem("Cannot load agent.ts");
  await sees(/not being served\s+Cannot load agent.ts/);
  await workbench.close();
  await sees(/process does not answer/);
});
