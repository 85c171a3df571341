import { readFileSync } from "node:fs";
import { expect, test } from "vitest";
import { guarded, WHO } from "../client/auth/support.ts";
import { agentMessage, chunk, mockServer, status, task } from "../client/support/mock.ts";
import { APP, SERVICE } from "../support/oidc.ts";
import { onDisk, openApp, workbenchForTest } from "./support.ts";

const LONG = { timeout: 180_000 };

test("a request is written, checked, sent and kept", LONG, async (context) => {
  const mock = await mockServer((call) => {
    if (call.method === "SendMessage")
      call.send(200, { jsonrpc: "2.0", id: null, error: { code: -32602, message: "No" } });
    else call.result({ id: "t1", status: { state: "done" }, note: "Still shown" });
  });
  const app = await openApp(context, await workbenchForTest());
  const { page, click, show, sees, field, choose, textIn, write } = app;
  const [response, alert] = [app.region("Response"), page.getByRole("alert")];
  const press = (key) => page.keyboard.press(key);

  await app.button("New request").waitFor();
  await press("n");
  expect([await field("Version").inputValue(), await field("Binding").inputValue()]).toEqual(["1.0", "JSONRPC"]);
  await click("Send");
  await sees(/There is no URL/, alert);
  await press("/");
  await page.keyboard.insertText(mock.url);

  // Nothing but "Replace request body" changes the draft.
  const draft = await textIn("Request body");
  await click("Generate request body");
  const [first, second] = [draft, await textIn("Generated body")].map((text) => JSON.parse(text));
  expect(new Set([first, second].flatMap(({ id, params }) => [id, params.message.messageId])).size).toBe(4);
  await click("Cancel");
  await choose("Method", "GetTask");
  await sees(/The body's method is the one that counts: SendMessage/);
  await choose("Version", "0.3");
  await click("Send");
  await sees(/SendMessage is a method of A2A 1.0/, alert);
  await choose("Binding", "GRPC");
  await click("Send raw");
  await sees(/0.3 is called on JSON-RPC only/, alert);
  await choose("Version", "1.0");
  await click("Send");
  await sees(/is a JSON-RPC envelope, but GRPC takes the bare request/, alert);
  await choose("Binding", "JSONRPC");
  expect([await textIn("Request body"), mock.calls]).toEqual([draft, []]);

  await click("Fresh ids");
  expect(JSON.parse(await textIn("Request body")).params.message.messageId).not.toBe(first.params.message.messageId);

  // The editor checks and completes.
  await write("Request body", '{"jsonrpc":"2.0","id":1,"method":"SendMessage","params":{"mesage":{}}}');
  await sees(/^"mesage"$/, page.locator(".cm-lintRange-error").last());
  await press("Control+Shift+Enter");
  await sees(/INVALID_PARAMS No/, alert);
  await sees(/^Error\s+HTTP 200/, field("Outcome"));
  expect(mock.calls).toMatchObject([{ params: { mesage: {} }, headers: { "a2a-version": "1.0" } }]);
  await choose("Binding", "HTTP+JSON");
  await write("Request body", '{"id":"a/b c",}');
  await press("ArrowLeft");
  await page.keyboard.insertText('"hist');
  await page.getByRole("option", { name: /historyLength/ }).click();
  await page.keyboard.type("2");

  // The preview is what the agent gets, and a breach hides nothing.
  await sees(`GET ${mock.url}/tasks/a%2Fb%20c?historyLength=2`, field("What will be sent"));
  await press("Control+Enter");
  await sees(/This breaks the rules\s+status.state must be.*Still shown/s, response);
  expect(mock.calls[1].method).toBe("GET /tasks/a%2Fb%20c?historyLength=2");
  await show("Response headers");
  await sees(/content-type\s+application\/json/, response);
  await show("Wire");
  await sees(/> GET http.*> a2a-version: 1.0.*< HTTP 200.*Still shown/s, response);

  await page.reload();
  expect(await textIn("Request body")).toBe('{"id":"a/b c","historyLength": 2}');
  await click("Resend SendMessage");
  await sees(/INVALID_PARAMS No/, alert);
  expect(mock.calls[2].params).toEqual({ mesage: {} });
  await app
    .region("History")
    .getByRole("button", { name: /^Error GetTask/ })
    .click();
  expect(await field("Binding").inputValue()).toBe("HTTP+JSON");
  await press("Shift+W");
  await press("[");
  await press("5");
  await sees(/No card yet/);
  expect(
    await page.locator(".open-tab [aria-current]").evaluateAll((all) => all.map((tab) => tab.ariaCurrent)),
  ).toEqual(["true", "false"]);
});

test("a stream is shown in order, with its breaches, however long it is", LONG, async (context) => {
  const mock = await mockServer(async (call) => {
    if (call.method === "CancelTask") return call.result(task("CANCELED"));
    call.events({ task: task("WORKING"), eventId: "1" });
    if (call.method === "SubscribeToTask") return call.events({ message: agentMessage("Out of place") });
    if (call.nth === 2) return call.end();
    if (call.nth === 1) return call.events({ ...chunk("North"), eventId: "2" });
    call.events(...Array.from({ length: 49_998 }, (_, index) => chunk(`${index} `)), status("COMPLETED")).end();
  });
  const app = await openApp(context, await workbenchForTest());
  const { page, click, sees, field } = app;
  const rows = field("Events").getByRole("option");
  await click("New request");
  await field("URL").fill(mock.url);
  await app.generate("SendStreamingMessage", (body) => body.replace('"message"', '"tenant": "acme", "message"'));

  await click("Send");
  await sees(/North/, app.region("The task"));
  await click("Stop");
  await expect.poll(() => mock.calls[0].closed).toBe(true);
  await click("Resubscribe");
  await click("1 event breaks the rules: show the next");
  await sees(/Event 4.*Message inside a task's stream.*Out of place/s, page.locator(".event-detail"));
  await click("Stop");
  await click("Cancel task");
  await sees(/canceled/, app.region("The task"));
  expect(mock.calls.slice(1)).toMatchObject([
    { method: "SubscribeToTask", params: { id: "t1", tenant: "acme" }, headers: { "last-event-id": "2" } },
    { method: "CancelTask", params: { id: "t1", tenant: "acme" } },
  ]);

  await click("Send");
  await sees(/Error\s+1 breach.*closed with the task still working/s, app.region("Response"));

  await click("Send");
  await page.getByRole("tab", { name: "Events 50,000" }).waitFor({ timeout: 120_000 });
  await sees(/^50000\s+status\s+completed/, rows.last());
  expect(await rows.count()).toBeLessThan(60);
  await field("Events").press("Home");
  await sees(/^1\s+task\s+working/, rows.first());
  const { path } = await app.download("Download");
  expect(readFileSync(path, "utf8")).toBe(Array.from({ length: 49_998 }, (_, index) => `${index} `).join(""));
});

test("each kind of auth works, and no secret is saved or downloaded", LONG, async (context) => {
  const [token, key] = ["token", "key"].map((word) => `${word}-sesame-`.padEnd(32, "7"));
  const server = await guarded({ agent: WHO, flows: true, tokens: { ann: token }, apiKeys: { bob: key } });
  const workbench = await workbenchForTest();
  const app = await openApp(context, workbench);
  const { page, click, show, sees, field } = app;
  const downloads = [];
  const download = async (name) => downloads.push(readFileSync((await app.download(name)).path, "utf8"));
  const answers = async (who) => {
    await sees(new RegExp(`result\\s+${who}`), app.region("The task"));
    await download("Download the traffic");
  };
  const signIn = async (user) => server.oidc.signIn(await app.dialog.getByRole("link").getAttribute("href"), { user });

  await app.useCard(server.url);
  await click("No auth");
  await click("Send");
  await sees(/UNAUTHENTICATED/, app.region("Response"));

  await click("Bearer token");
  await field("Token").fill("{{mine}}");
  await click("Send");
  await sees(/The variable mine has no value/);
  await click("Edit environments");
  const file = JSON.stringify({ name: "Staging", variables: [{ name: "mine", value: token }] });
  await field("Import").setInputFiles({ name: "a.json", mimeType: "application/json", buffer: Buffer.from(file) });
  await download("Export");
  await click("Done");
  await click("Send");
  await answers("ann");

  await page.getByRole("button", { name: /^API key in the header/ }).click();
  await field("Key").fill(key);
  expect(await field("Key").getAttribute("type")).toBe("password");
  await click("Send");
  await answers("bob");

  await click("OAuth 2.0, device code");
  await field("Client id").fill(APP.clientId);
  await click("Send");
  await sees(/Your code is/, app.dialog);
  await signIn("cat");
  await answers("cat");

  await click("Forget tokens");
  await sees(/has been forgotten/);
  await click("OAuth 2.0, authorization code");
  await field("Client id").fill(APP.clientId);
  await click("Sign in");
  await signIn("dan");
  await sees(/Signed in/);
  await click("Send");
  await answers("dan");

  await click("OAuth 2.0, client credentials");
  await field("Client id").fill(SERVICE.clientId);
  await field("Client secret").fill(SERVICE.clientSecret);
  await field("Issuer").fill(server.issuer);
  await click("Send");
  await answers("service");

  // A reload keeps the secrets, and another browser tab has all but those.
  await page.reload();
  expect(await field("Client secret").inputValue()).toBe(SERVICE.clientSecret);
  await page.getByRole("button", { name: "Resend SendMessage" }).first().click();
  await answers("service");
  await expect.poll(() => onDisk(workbench, page)).toContain(server.issuer);
  const stored = await onDisk(workbench, page);
  const granted = server.oidc.grants.flatMap(({ access_token, refresh_token = [] }) => [access_token, refresh_token]);
  for (const secret of ["sesame", "service-0123", workbench.link.split("=")[1], ...granted.flat()]) {
    expect([stored, ...downloads].filter((text) => text.includes(secret))).toEqual([]);
  }
  await page.evaluate(() => addEventListener("pagehide", () => sessionStorage.clear()));
  await page.reload();
  await sees(/Open the link that the command printed/);
  await page.goto(workbench.launchLink);
  await show("Auth");
  expect([await field("Client id").inputValue(), await field("Client secret").inputValue()]).toEqual(["service", ""]);
  expect(page.url()).not.toContain("#");
});
