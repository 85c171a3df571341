import { readdirSync, readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { diffLines } from "diff";
import { strFromU8, unzipSync } from "fflate";
import { expect, test } from "vitest";
import { parse } from "yaml";
import { DEMO_TOKEN } from "../../src/demo/agents.ts";
import { DocumentStore } from "../../src/workbench/documents/document-store.ts";
import { violations } from "../support/browser.ts";
import { tempDir } from "../support/process.ts";
import { onDisk, openApp, serveBeside, workbenchForTest } from "./support.ts";

const JOURNEY = { timeout: 120_000 };
const SECRET = "planted-secret-0123456789";

/** As a Windows editor saves it. */
const documentAt = (url) =>
  `\uFEFF# Owned by the shop team
openapi: 3.2.0
info: { title: "Shop <img src=x>", version: "1" }
servers: [{ url: "https://never.example" }]
paths:
  /health:
    get:
      summary: Is it up?   # plain HTTP
      responses: { "200": { description: Yes it is } }
  /tools:
    post:
      summary: Tools
      x-protocol: mcp
      responses: { "200": { description: Done } }
  /sum:
    post:
      summary: Add numbers
      x-protocol: a2a
      x-a2a:
        version: 1.0
        binding: HTTP+JSON
        endpoint: ${url}/rest
        method: SendMessage
        agentCardUrl: ${url}/.well-known/agent-card.json
        responseSchema: { $ref: "#/components/schemas/Sum" }
        example:
          message: { messageId: m-1, role: ROLE_USER, parts: [{ text: "[1,2]" }] }
      responses: { "200": { description: The sum } }
components:
  schemas:
    Sum: { type: object, required: [message] }
`.replaceAll("\n", "\r\n");

const sum = (text) => ({ message: { messageId: "m-1", role: "ROLE_USER", parts: [{ text }] } });
const changed = (before, after) =>
  diffLines(before, after)
    .filter(({ added, removed }) => added || removed)
    .map(({ added, value }) => (added ? "+" : "-") + value.trim());

async function bench(context, file = undefined) {
  const folder = tempDir();
  // The document names the server's address, so the server comes first.
  const shown = [];
  const server = await serveBeside({ show: (neighbour) => shown.push(neighbour) });
  if (file) writeFileSync(join(folder, file), documentAt(server.url));
  const workbench = await workbenchForTest({ folder, file });
  workbench.show(shown[0]);
  const app = await openApp(context, workbench);
  const accessible = async () => {
    for (const colorScheme of ["dark", "light"]) {
      await app.page.emulateMedia({ colorScheme });
      expect(await violations(app.page)).toEqual([]);
    }
  };
  return {
    ...app,
    folder,
    workbench,
    server,
    accessible,
    read: (name = file) => readFileSync(join(folder, name), "utf8"),
  };
}

test(
  "an operation is sent, kept as a draft, and changed in the file only by its own lines",
  JOURNEY,
  async (context) => {
    const {
      page,
      click,
      show,
      write,
      textIn,
      field,
      sees,
      dialog,
      region,
      read,
      folder,
      workbench,
      server,
      accessible,
    } = await bench(context, "api.yaml");
    const original = read();
    const open = () => page.getByRole("button", { name: /^Add numbers HTTP/ }).click();
    await sees(
      /Shop <img src=x>.*Is it up\?\s+HTTP · GET \/health.*Tools\s+MCP · POST \/tools.*Add numbers/s,
      region("Document"),
    );
    await click("1 finding");
    await sees(/Line 20: .*in quotes/, dialog);
    await click("Close");

    await open();
    expect(await field("URL").inputValue()).toBe(`${server.url}/rest`);
    await click("Send");
    await sees(/Fits responseSchema.*Sum: 3/s, region("Response"));
    // A rejection is a task, and the document promises a message.
    await write("Request body", sum("no numbers"));
    await click("Send");
    await sees(/Against responseSchema: it must have required property 'message'.*rejected/s, region("Response"));

    await write("Request body", sum("[20,22]"));
    await show("Auth");
    await field("Kind of auth").selectOption("bearer");
    await field("Token").fill(SECRET);
    await click("Close Add numbers");
    await page.reload();
    await open();
    expect(JSON.parse(await textIn("Request body"))).toEqual(sum("[20,22]"));
    expect(read()).toBe(original);
    await expect.poll(() => onDisk(workbench, page)).toContain('"kind":"bearer"');
    expect(await onDisk(workbench, page)).not.toContain(SECRET);

    await click("Update spec");
    await sees(/^-.*\[1,2\].*\n+\+.*\[20,22\]/m, region("Difference"));
    await accessible();
    const edited = original.replace("Owned by", "Kept by");
    writeFileSync(join(folder, "api.yaml"), edited);
    await click("Update spec");
    await sees(/has changed on disk/, dialog);
    expect(read()).toBe(edited);
    await click("Show the difference");
    await dialog.getByRole("button", { name: "Update spec" }).click();
    await dialog.waitFor({ state: "detached" });
    expect(read()).toBe(edited.replace("[1,2]", "[20,22]"));

    let before = read();
    await click("Edit documentation");
    await field("Summary").fill("Add up");
    await write("requestSchema", "{ nope");
    await click("Show the difference");
    await sees(/requestSchema is not JSON/, dialog);
    await accessible();
    await write("requestSchema", { type: "object" });
    await click("Show the difference");
    await dialog.getByRole("button", { name: "Update spec" }).click();
    await sees(/Add up/, region("Document"));
    expect(changed(before, read())).toEqual([
      "-summary: Add numbers",
      "+summary: Add up",
      expect.stringMatching(/^\+requestSchema:\s+type: object$/),
    ]);

    before = read();
    await show("Agent Card");
    await click("Fetch public Agent Card");
    await click("Save card to spec");
    await sees(/Whether you trust it is not stored.*"127\.0\.0\.1" is not a public host/s, dialog);
    await click("Save the snapshot");
    await dialog.waitFor({ state: "detached" });
    expect(changed(before, read())).toEqual([expect.stringMatching(/^\+agentCard:/)]);
    expect(parse(read()).paths["/sum"].post["x-a2a"].agentCard.name).toBe("Calculator");
    expect(read()).not.toMatch(/planted|[^\r]\n/);

    await click("Copy for LLM");
    await expect.poll(() => page.evaluate(() => navigator.clipboard.readText())).toMatch(/Add up.*HTTP\+JSON/s);
    await click("Close Add numbers");
    await page.getByRole("button", { name: /^Add up HTTP/ }).click();
    await show("Agent Card");
    await sees(/A snapshot from the document/);
  },
);

test(
  "a quick request starts a document, an import is a copy, and no export has a credential",
  JOURNEY,
  async (context) => {
    const {
      page,
      click,
      show,
      write,
      textIn,
      field,
      sees,
      dialog,
      region,
      read,
      folder,
      server,
      download,
      accessible,
    } = await bench(context);
    await click("Calculator");
    await show("Request");
    await show("Auth");
    await field("Kind of auth").selectOption("bearer");
    await field("Token").fill(DEMO_TOKEN);
    await show("Body");
    const configuration = { taskPushNotificationConfig: { url: "https://hook.example/", token: SECRET } };
    await write("Request body", {
      jsonrpc: "2.0",
      id: 1,
      method: "SendMessage",
      params: { ...sum(`It's ${DEMO_TOKEN}`), configuration },
    });
    const leak = new RegExp(`${SECRET}|${DEMO_TOKEN}`);

    await click("Code");
    const code = await textIn("curl code");
    expect(code).toMatch(/^curl .*A2A_TOKEN/s);
    expect(code).not.toMatch(leak);
    await accessible();
    await click("Close");

    await click("Save to spec");
    await field("Summary").fill("Sum it");
    await click("Show the difference");
    await sees(/This creates openapi\.yaml.*The credential in .*token is left out/s, dialog);
    expect(readdirSync(folder).filter((name) => name !== ".errand")).toEqual([]);
    await click("Add the operation");
    await sees(/Sum it\s+POST \/a2a\/sum-it/, region("Operation"));
    expect(parse(read("openapi.yaml")).paths["/a2a/sum-it"].post).toMatchObject({
      "x-protocol": "a2a",
      "x-a2a": {
        version: "1.0",
        binding: "JSONRPC",
        endpoint: `${server.url}/agents/calculator/rpc`,
        method: "SendMessage",
      },
    });
    expect(read("openapi.yaml")).not.toMatch(leak);

    const choose = (name, text) =>
      field("Import an OpenAPI document").setInputFiles({ name, mimeType: "text/yaml", buffer: Buffer.from(text) });
    await choose("twice.yaml", "openapi: 3.2.0\ninfo: {}\ninfo: {}\n");
    await sees(/twice\.yaml:3: .*Sum it/s, region("Document"));
    await choose("shop.yaml", documentAt(server.url));
    await sees(/imported.shop\.yaml.*Add numbers/s, region("Document"));
    expect(readFileSync((await download("Download the document")).path, "utf8")).toBe(documentAt(server.url));
    expect(readFileSync((await download("Download the docs site")).path, "utf8")).toContain("Shop &#60;img");

    await click("Download server project");
    await page.getByLabel(/^Start from the card of Calculator/).check();
    await accessible();
    page.setDefaultTimeout(60_000);
    const files = Object.entries(unzipSync(readFileSync((await download("Download")).path)));
    const sources = files.filter(([name]) => !name.endsWith(".tgz")).map(([, bytes]) => strFromU8(bytes));
    expect(files.map(([name]) => name)).toEqual(expect.arrayContaining(["README.md", "package.json"]));
    expect(sources.join()).toContain("Adds up a list of numbers");
    expect(sources.join()).not.toMatch(leak);
  },
);

test("no import or new document takes the place of a file", async () => {
  const folder = tempDir();
  const text = documentAt("http://127.0.0.1:1");
  const nameAfter = async (name, content) => {
    const desk = new DocumentStore(folder);
    await desk.import(name, content);
    return (await desk.outline()).name;
  };
  const imported = (name) => join(".errand", "imported", name);
  expect(await nameAfter("api.yaml", text)).toBe(imported("api.yaml"));
  expect(await nameAfter("api.yaml", text)).toBe(imported("api.yaml"));
  expect(await nameAfter("api.yaml", `${text}# more`)).toBe(imported("api-2.yaml"));
  writeFileSync(join(folder, imported("latin1.yaml")), Buffer.from("# é", "latin1"));
  expect(await nameAfter("latin1.yaml", text)).toBe(imported("latin1-2.yaml"));
  expect(await nameAfter("../../out.yaml", text)).toMatch(/^\.errand.imported.[^/\\]+$/);

  writeFileSync(join(folder, "openapi.yaml"), "mine");
  const call = {
    version: "1.0",
    binding: "GRPC",
    endpoint: "http://127.0.0.1:1",
    method: "SendMessage",
    body: sum(""),
  };
  const { outline } = await new DocumentStore(folder).apply({ kind: "add", call, documentation: {} }, undefined);
  expect([outline.name, readFileSync(join(folder, "openapi.yaml"), "utf8")]).toEqual(["openapi-2.yaml", "mine"]);
  await expect(new DocumentStore(folder).open("openapi.yaml")).rejects.toThrow(/^openapi\.yaml:1: /);
});
