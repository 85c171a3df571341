import { readdirSync, readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { agentMessage, mockServer } from "../client/support/mock.ts";
import { tempDir } from "../support/process.ts";
import { onDisk, openApp, openBeside, workbenchForTest } from "./support.ts";

const LONG = { timeout: 180_000 };
const SECRET = "open-sesame-42";
const KEY = `sk-${"a1".repeat(12)}`;

const holds = (app, label, value) => expect.poll(() => app.field(label).inputValue()).toBe(value);
const isSaved = (workbench, app, text) => expect.poll(() => onDisk(workbench, app.page)).toContain(text);
const portOf = ({ link }) => Number(new URL(link).port);
const say = (text) => ({ message: { messageId: "m1", role: "ROLE_USER", parts: [{ text }] } });

test("work outlives a second tab, a deletion, a stopped process and another port", LONG, async (context) => {
  const mock = await mockServer((call) => call.result({ message: agentMessage("It is in Oslo") }));
  const workbench = await workbenchForTest();
  const { folder } = workbench;
  const first = await openApp(context, workbench);
  await first.click("New request");
  await first.field("URL").fill(mock.url);
  await first.choose("Binding", "HTTP+JSON");
  await first.write("Request body", say("Where is my parcel?"));
  await first.show("Auth");
  await first.choose("Kind of auth", "bearer");
  await first.field("Token").fill(SECRET);
  await first.click("Send");
  await first.sees(/It is in Oslo/, first.region("Response"));
  await first.page.keyboard.press("r");
  await first.field("Tab name").waitFor();
  await first.page.keyboard.type("Parcels");
  await first.page.keyboard.press("Enter");
  await isSaved(workbench, first, "Parcels");

  // Each browser tab has the other's edits, and its own pane and secrets.
  const second = await openBeside(first, workbench);
  await holds(second, "Token", "");
  await second.show("Headers");
  await second.field("Header 1 name").fill("X-Team");
  await first.click("Edit environments");
  await first.click("New environment");
  await first.field("Variable 1 name").fill("author");
  await first.field("Variable 1 value").fill("Jane Austen");
  await second.show("Body");
  await first.click("Remove variable 1");
  await first.dialog.getByRole("button", { name: "Undo" }).click();
  await first.click("Delete");
  await first.dialog.getByRole("button", { name: "Undo" }).click();
  await holds(first, "Variable 1 value", "Jane Austen");
  await first.click("Done");
  await first.page.getByRole("tab", { name: "Headers 1", exact: true }).waitFor();
  await holds(first, "Token", SECRET);
  await second.sees(/Environment 1/, second.field("Environment"));
  await second.page.close();

  await first.click("Clear the history");
  await first.click("Close Parcels");
  await first.button("New request").waitFor();
  await first.page.keyboard.press("u");
  await holds(first, "Token", SECRET);
  await first.page.keyboard.press("u");
  await first.sees(/Where is my parcel/, first.region("History"));

  // What is typed while the process is down waits in the browser, though its page is closed.
  await workbench.close();
  await first.field("URL").fill(`${mock.url}/typed-later`);
  await first.sees(/Your last changes wait in this browser/);
  await isSaved(workbench, first, "typed-later");
  await first.page.close();
  const restarted = await workbenchForTest({ folder, port: portOf(workbench) });
  const third = await openBeside(first, restarted);
  await holds(third, "URL", `${mock.url}/typed-later`);
  await expect.poll(() => third.page.evaluate(() => localStorage.length)).toBe(0);
  await third.page.close();

  const moved = await openBeside(first, await workbenchForTest({ folder }));
  await holds(moved, "URL", `${mock.url}/typed-later`);
  await moved.button("Close Parcels").waitFor();
  await moved.sees(/SendMessage\s+Where is my parcel\?\s+127\.0\.0\.1:\d+\s+OK/, moved.region("History"));
  await moved.page.getByRole("button", { name: /^OK SendMessage/ }).click();
  await holds(moved, "URL", mock.url);
  await moved.sees(/OK.*HTTP 200.*It is in Oslo/s, moved.region("Response"));
  expect(mock.calls).toHaveLength(1);
  const stored = await onDisk(workbench, moved.page);
  expect([stored.includes("Jane Austen"), stored.includes(SECRET)]).toEqual([true, false]);
});

test("a credential that was never sent stays off the disk after it is replaced", LONG, async (context) => {
  const workbench = await workbenchForTest();
  const app = await openApp(context, workbench);
  const [token, header, variable] = ["password-of-the-day", "header-value-77", "variable value 88"];
  await app.click("New request");
  await app.show("Auth");
  await app.choose("Kind of auth", "bearer");
  await app.field("Token").pressSequentially(token);
  await app.show("Headers");
  await app.field("Header 1 name").fill("X-Api-Key");
  await app.field("Header 1 value").fill(header);
  await app.field("Header 2 name").fill("X-Auth-Realm");
  await app.field("Header 2 value").fill("not-a-secret-99");
  await app.field("Secret").nth(1).uncheck();
  await app.click("Edit environments");
  await app.click("New environment");
  await app.field("Variable 1 name").fill("secret");
  await app.field("Variable 1 value").fill(variable);
  await app.click("Done");
  await app.show("Conversation");
  const message = `My password is ${token}, or ${header}, or ${variable}, in not-a-secret-99`;
  await app.field("Message").fill(message);

  await app.click("Edit environments");
  await app.click("Delete");
  await app.click("Done");
  await app.show("Request");
  await app.click("Remove header 2");
  await app.click("Remove header 1");
  await app.show("Auth");
  await app.field("Token").fill("another-token-1");
  await app.field("URL").fill("https://before.example");
  await isSaved(workbench, app, "before.example");
  await app.page.reload();
  await app.field("URL").fill("https://after.example");
  await isSaved(workbench, app, "after.example");

  const stored = await onDisk(workbench, app.page);
  expect([token, header, variable].filter((secret) => stored.includes(secret))).toEqual([]);
  // The start of a token that was typed key by key is no secret, and nor is a value that was unmarked.
  expect(stored).toMatch(/My password is \{\{unsaved-secret\}\}, or .*, in not-a-secret-99/);
  await app.show("Conversation");
  await holds(app, "Message", message);
});

test("a button keeps the keyboard focus while it is busy, and acts once", LONG, async (context) => {
  const creates = [];
  const mock = await mockServer((call) =>
    call.method.startsWith("Create") ? creates.push(call) : call.result({ configs: creates.map((one) => one.params) }),
  );
  const app = await openApp(context, await workbenchForTest());
  await app.click("New request");
  await app.field("URL").fill(mock.url);
  await app.show("Push");
  await app.field("Task").fill("t1");
  await app.choose("Notify", "other");
  await app.field("Webhook URL").fill("https://hook.example");
  const add = app.button("Add config");
  await add.press("Enter");
  await expect.poll(() => creates.length).toBe(1);
  await expect.poll(() => add.isDisabled()).toBe(true);
  await app.page.keyboard.press("Enter");
  await app.page.evaluate(() => new Promise((resolve) => requestAnimationFrame(() => requestAnimationFrame(resolve))));
  creates[0].result(creates[0].params);
  await app.sees(/no id\s+https:\/\/hook.example/);
  await expect.poll(() => add.evaluate((button) => button.matches(":focus:enabled"))).toBe(true);
  expect(creates).toHaveLength(1);
});

test("what Errand 0.1 left in the browser is brought over", LONG, async (context) => {
  const folder = tempDir();
  const extension = { version: "1.0", binding: "HTTP+JSON", endpoint: "https://a.example", method: "GetTask" };
  const post = { summary: "Ask", "x-protocol": "a2a", "x-a2a": { ...extension, example: { id: "t1" } } };
  const document = { openapi: "3.1.0", info: { title: "A", version: "1" }, paths: { "/ask": { post } } };
  writeFileSync(join(folder, "openapi.yaml"), JSON.stringify(document));
  const old = JSON.parse(readFileSync(new URL("first-release.json", import.meta.url), "utf8"));
  old.saved[0].document = join(folder, "openapi.yaml");
  const workbench = await workbenchForTest({ folder });
  const localStorage = [{ name: "errand.workspace.1", value: JSON.stringify(old) }];
  const storageState = { cookies: [], origins: [{ origin: new URL(workbench.link).origin, localStorage }] };
  const first = await openApp(context, workbench, { storageState });
  await holds(first, "Header 1 value", "blue");
  await expect.poll(() => first.page.evaluate(() => window.localStorage.length)).toBe(0);
  await first.page.close();

  const app = await openBeside(first, await workbenchForTest({ folder }));
  await app.sees("GET https://staging.example/rest/tasks/old%20draft", app.field("What will be sent"));
  await app.sees(/ListTasks\s+https:\/\/old.example\s+OK/, app.region("History"));
  await app.page.locator("html[data-theme=dark]").waitFor();
  expect(await app.button("Undo").count()).toBe(0);
  await app.show("Conversation");
  await holds(app, "Message", "An unsent message");
  await app.page.getByRole("button", { name: /^Ask HTTP/ }).click();
  await app.sees(/saved draft/, app.field("Request body"));
  await app.sees(/Unsaved changes/, app.region("Operation"));
});

test("a draft and its document agree, or the tab says that they do not", LONG, async (context) => {
  const workbench = await workbenchForTest();
  const { folder } = workbench;
  const file = join(folder, "openapi.yaml");
  let app = await openApp(context, workbench);
  const confirm = async (name) => {
    await app.dialog.getByRole("button", { name }).click();
    await app.dialog.waitFor({ state: "detached" });
  };
  const isUnsaved = (count) => expect.poll(() => app.field("Unsaved changes").count()).toBe(count);
  const open = () => app.page.getByRole("button", { name: /^Ask HTTP/ }).click();
  const body = (text) => JSON.stringify(say(text)).replace(/}$/, ',"metadata":{"order":1234567890123456789}}');
  await app.click("New request");
  await app.field("URL").fill("https://agent.example/rest");
  await app.choose("Binding", "HTTP+JSON");
  await app.write("Request body", body("first"));
  await app.show("Auth");
  await app.choose("Kind of auth", "apiKey");
  await app.field("Key").fill(SECRET);
  await app.show("Body");

  await app.click("Save to spec");
  await app.field("Summary").fill("Ask");
  await app.field("Description").fill(`Use ${SECRET} or ${KEY}.`);
  await app.click("Show the difference");
  await confirm("Add the operation");
  expect(readFileSync(file, "utf8")).toMatch(/Use \*\*\* or \*\*\*\..*order: 1234567890123456789\n/s);
  await app.click("Copy for LLM");
  await expect.poll(() => app.page.evaluate(() => navigator.clipboard.readText())).toContain("X-API-Key: $A2A_TOKEN");
  await isUnsaved(0);

  await app.write("Request body", body("second"));
  await isUnsaved(1);
  await app.click("Discard the changes");
  await isUnsaved(0);
  await app.click("Undo");
  await app.generate("SendMessage");
  await app.write("Request body", body("typed after that"));
  await app.click("Undo");
  await app.sees(/edits that you made after that were replaced/);
  await app.sees(/second/, app.field("Request body"));
  await app.click("Update spec");
  await confirm("Update spec");
  await isUnsaved(0);
  await app.click("Undo");
  await isUnsaved(1);
  await expect.poll(() => readFileSync(file, "utf8")).toContain("text: first");
  await app.click("Update spec");
  await confirm("Update spec");
  await app.click("Close Ask");
  await open();
  await app.sees(/second/, app.field("Request body"));

  await app.click("Edit documentation");
  await app.field("Description").fill("Half a sentence");
  await app.page.keyboard.press("Escape");
  await app.dialog.waitFor({ state: "detached" });
  await isSaved(workbench, app, "Half a sentence");
  expect(await onDisk(workbench, app.page)).not.toMatch(/sesame|sk-a1/);
  await app.page.close();
  await workbench.close();

  // After a restart the document is open, and a draft with no changes follows it.
  writeFileSync(file, readFileSync(file, "utf8").replace("second", "third"));
  app = await openBeside(app, await workbenchForTest({ folder }));
  await app.sees(/third.*1234567890123456789/s, app.field("Request body"));
  await app.click("Edit documentation");
  await holds(app, "Description", "Half a sentence");
  await app.click("Cancel");
  await app.write("Request body", body("mine"));
  await isUnsaved(1);
  writeFileSync(file, readFileSync(file, "utf8").replace("third", "fourth"));
  await app.sees(/has also changed in the document/);
  expect(await app.textIn("Request body")).toBe(body("mine"));

  await app.click("Open a new request");
  await app.field("URL").fill("https://agent.example/rpc");
  await app.click("Save to spec");
  await app.click("Show the difference");
  await confirm("Add the operation");
  expect(readdirSync(folder).sort()).toEqual([".errand", "openapi.yaml"]);
});
