import { chmodSync, lstatSync, readdirSync, readFileSync, statSync, symlinkSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { describe, expect, test } from "vitest";
import { parse, stringify } from "yaml";
import { credentialsIn } from "../../src/openapi/credentials.ts";
import { addOperation, newSpec, storeCard, updateCall, updateDocumentation } from "../../src/openapi/edit.ts";
import { openSpec, saveSpec } from "../../src/openapi/file.ts";
import { findPrivateMetadata } from "../../src/openapi/private-metadata.ts";
import { readSpec } from "../../src/openapi/read.ts";
import { tempDir } from "../support/process.ts";
import { changedLines, documentOf, message, restCall, rpcCall, SHOP } from "./documents.ts";

const ASK = "POST /ask";
const CARD = { name: "Shop", supportedInterfaces: [], skills: [{ id: "ask" }] };
const operationOf = (text, id) => readSpec(text).operations.find((one) => one.id === id);
const windows = (text) => `\uFEFF${text.replaceAll("\n", "\r\n")}`;

const STYLES = {
  "block YAML": SHOP,
  "flow YAML": stringify(parse(SHOP), { collectionStyle: "flow", lineWidth: 30, minContentWidth: 0 }),
  JSON: `${JSON.stringify(parse(SHOP), undefined, 4)}\n`,
};
const DOCUMENTS = Object.entries(STYLES).flatMap(([name, text]) => [
  [name, text],
  [`${name} with a BOM and CRLF`, windows(text)],
]);

describe.each(DOCUMENTS)("in %s", (_, text) => {
  const isWindows = text.startsWith("\uFEFF");
  function expectSound(edited) {
    expect(readSpec(edited).findings).toEqual([]);
    expect(edited.startsWith("\uFEFF")).toBe(isWindows);
    expect(edited).not.toMatch(isWindows ? /[^\r]\n|\r[^\n]/ : /\r/);
  }

  test("opening, editing nothing and saving changes no byte", async () => {
    const path = join(tempDir(), "api");
    writeFileSync(path, text);
    const file = await openSpec(path);
    const { call, summary, description, responseSchema } = operationOf(file.text, ASK);
    const same = updateDocumentation(updateCall(file.text, ASK, call), ASK, { summary, description, responseSchema });
    expect(await saveSpec(path, same, file.revision)).toEqual(file);
    expect(readFileSync(path).equals(Buffer.from(text))).toBe(true);
  });

  test("a changed word changes only that word", () => {
    expect(updateCall(text, ASK, rpcCall("Goodbye"))).toBe(text.replace("Hello", "Goodbye"));
    expect(updateDocumentation(text, ASK, { summary: "Ask" })).toBe(text.replace(/Ask\s+the\s+shop/, "Ask"));
  });

  test("what is added leaves every old line, but for a comma", () => {
    const added = addOperation(text, restCall("Two\nlines", "SendStreamingMessage"), { summary: "Watch: it" });
    const edited = storeCard(updateDocumentation(added.text, ASK, { description: "a\n\n# b" }), ASK, CARD);
    expectSound(edited);
    const lines = changedLines(text.replace(/,(?=\r?\n)/g, ""), edited.replace(/,(?=\r?\n)/g, ""));
    expect(lines.filter((line) => line.startsWith("-"))).toEqual([]);
    expect(operationOf(edited, ASK)).toMatchObject({ description: "a\n\n# b", agentCard: CARD, call: rpcCall() });
    expect(added.id).toBe("POST /a2a/watch-it");
    expect(operationOf(edited, added.id).call).toEqual(restCall("Two\nlines", "SendStreamingMessage"));
  });

  test("another binding, and a schema taken away, change only their operation", () => {
    const edited = updateDocumentation(updateCall(text, ASK, restCall()), ASK, { responseSchema: null });
    expectSound(edited);
    expect(operationOf(edited, ASK).call).toEqual(restCall());
    expect(edited.split("binding")[0]).toBe(text.split("binding")[0]);
    expect(edited.split("The answer")[1]).toBe(text.split("The answer")[1]);
    expect(edited).not.toContain("responseSchema");
  });
});

test("settings that mean the same keep their spelling", () => {
  const text = SHOP.replace("'1.0'", "1.0").replace("JSONRPC", "jsonrpc").replace("'2.0'", "2.0");
  const edited = updateCall(text, ASK, { ...rpcCall(), agentCardUrl: "https://agent.example.com/card" });
  expect(changedLines(text, edited)).toEqual(["+ agentCardUrl: https://agent.example.com/card"]);
  expect(updateCall(edited, ASK, rpcCall())).toBe(edited);
  expect(updateCall(edited, ASK, { ...rpcCall(), agentCardUrl: "" })).toBe(text);
});

test.each(["api.yaml", "API.JSON"])("a new %s takes operations, each at a free path", (name) => {
  const first = addOperation(newSpec(name), rpcCall());
  const second = addOperation(first.text, rpcCall());
  expect([first.id, second.id]).toEqual(["POST /a2a/send-message", "POST /a2a/send-message-2"]);
  expect(readSpec(second.text, name)).toMatchObject({
    findings: [],
    operations: [{ id: first.id }, { id: second.id }],
  });
  expect(second.text.startsWith("{")).toBe(name === "API.JSON");
});

test.each(["3.2.0", "3.1.0", "3.0.3"])("an operation that comes to stream says so, in valid OpenAPI %s", (version) => {
  const { text, id } = addOperation(newSpec("a.yaml").replace("3.2.0", version), rpcCall());
  const edited = updateCall(text, id, rpcCall("Hello", "SendStreamingMessage"));
  expect(readSpec(edited).findings).toEqual([]);
  expect(edited).toMatch(version === "3.2.0" ? /text\/event-stream:\s+itemSchema/ : /text\/event-stream:\s+schema/);
});

test.each([
  ["a body of the wrong shape", () => addOperation(SHOP, { ...rpcCall(), body: message("Hi") }), /bare request/],
  ["a plain operation", () => updateCall(SHOP, "GET /orders", rpcCall()), /no A2A operation "GET \/orders"/],
  ["a schema that is none", () => updateDocumentation(SHOP, ASK, { requestSchema: [1] }), /must be a JSON Schema/],
  ["a broken document", () => addOperation(`${SHOP}paths: {}`, rpcCall()), /Line 56: The key "paths"/],
])("an edit with %s is refused", (_, edit, words) => {
  expect(edit).toThrow(words);
});

describe("what operations share", () => {
  const anchored = SHOP.replace("x-a2a:", "x-a2a: &ask");
  const withTwin = (text, twin) => text.replace("  /tools:", `  /twin:\n    ${twin}\n  /tools:`);
  const post = (extension) => `post:\n      x-protocol: a2a\n      x-a2a:${extension}`;
  const TWINS = {
    "an alias": withTwin(anchored, post(" *ask")),
    "a merge": withTwin(anchored, post("\n        <<: *ask")),
    "a $ref": withTwin(SHOP, post("\n        $ref: '#/paths/~1ask/post/x-a2a'")),
  };

  test.each(Object.keys(TWINS))("through %s is edited locally, and refused at its source", (name) => {
    const edited = updateCall(TWINS[name], "POST /twin", rpcCall("Mine"));
    expect([operationOf(edited, "POST /twin").call, operationOf(edited, ASK).call]).toEqual([
      rpcCall("Mine"),
      rpcCall(),
    ]);
    expect(edited.split("/twin")[0]).toBe(TWINS[name].split("/twin")[0]);
    expect(() => updateCall(TWINS[name], ASK, rpcCall("Both"))).toThrow(/\/twin.* would change too/);
    expect(updateDocumentation(TWINS[name], ASK, { summary: "Ask" })).toContain("summary: Ask   #");
  });

  test("as a whole path item is refused from both sides", () => {
    const text = withTwin(SHOP, "$ref: '#/paths/~1ask'");
    for (const id of [ASK, "POST /twin"]) expect(() => storeCard(text, id, CARD)).toThrow(/through a \$ref/);
  });

  test("as a schema stays when one of them gets its own", () => {
    expect(changedLines(SHOP, updateDocumentation(SHOP, ASK, { responseSchema: { type: "object" } }))).toEqual([
      "- $ref: '#/components/schemas/Answer'",
      "+ type: object",
    ]);
  });
});

describe("credentials are never written", () => {
  const url = "https://hook:hunter2@hooks.example.com/in?team=a&access_token=hunter2";
  const webhook = { url, token: "hunter2", authentication: { scheme: "Bearer", credentials: "hunter2" } };
  const old = { ...webhook, authentication: { schemes: ["Bearer"], credentials: "hunter2" } };
  const set = "tasks/pushNotificationConfig/set";
  const envelope = (method, params) => ({ ...rpcCall(), method, body: { jsonrpc: "2.0", id: 1, method, params } });

  test.each([
    ["a send", { ...restCall(), body: { ...message("Hi"), configuration: { taskPushNotificationConfig: webhook } } }],
    ["a config", { ...restCall("", "CreateTaskPushNotificationConfig"), body: { taskId: "t", ...webhook } }],
    ["an envelope", envelope("CreateTaskPushNotificationConfig", { taskId: "t", ...webhook })],
    ["0.3", { ...envelope(set, { taskId: "t", pushNotificationConfig: old }), version: "0.3" }],
  ])("from the webhook of %s, or from a URL", (_, given) => {
    const call = { ...given, endpoint: "https://me:hunter2@a.example/x?api_key=hunter2", agentCardUrl: url };
    for (const text of [addOperation(SHOP, call).text, updateCall(SHOP, ASK, call)]) {
      expect(text).not.toContain("hunter2");
      expect(text).toContain("url: https://hooks.example.com/in?team=a\n");
      expect(readSpec(text).findings).toEqual([]);
    }
    const fields = credentialsIn(call).map((path) => path.split(".").at(-1));
    expect(fields).toEqual(["endpoint", "url", "token", "credentials"]);
    expect(readSpec(documentOf([given])).findings.map(({ rule }) => rule)).toEqual(Array(3).fill("credential"));
  });

  test("from a card, whose private parts are listed", () => {
    const card = {
      ...CARD,
      description: "See http://wiki.corp/shop and https://example.com.",
      supportedInterfaces: [{ url: "10.1.2.3:443" }, { url: "http://[::1]:9/rpc" }, { url: "https://8.8.8.8" }],
      skills: [{ id: "ask" }, { id: "refund" }],
      apiKey: "key-0123456789",
    };
    expect(storeCard(SHOP, ASK, card)).not.toContain("0123456789");
    expect(findPrivateMetadata(card, CARD).map(({ kind, where }) => [kind, where])).toEqual([
      ["credential", "apiKey"],
      ["internal-host", "supportedInterfaces[0].url"],
      ["internal-host", "supportedInterfaces[1].url"],
      ["internal-host", "description"],
      ["extended-skill", "skills[1]"],
    ]);
    expect(findPrivateMetadata(CARD)).toEqual([]);
  });
});

describe("a file", () => {
  async function opened() {
    const dir = tempDir();
    const path = join(dir, "api.yaml");
    return { dir, path, ...(await saveSpec(path, SHOP, undefined)) };
  }

  test("that changed on disk, or that exists unexpectedly, is never overwritten", async () => {
    const { dir, path, revision } = await opened();
    writeFileSync(path, "theirs");
    await expect(saveSpec(path, "mine", revision)).rejects.toMatchObject({ code: "SPEC_CHANGED" });
    await expect(saveSpec(path, "mine", undefined)).rejects.toThrow(/exists already/);
    await expect(saveSpec(join(dir, "gone"), "mine", revision)).rejects.toMatchObject({ code: "SPEC_CHANGED" });
    expect([readFileSync(path, "utf8"), readdirSync(dir)]).toEqual(["theirs", ["api.yaml"]]);
  });

  test("takes one of two saves of the same revision", async () => {
    const { path, revision } = await opened();
    const saves = await Promise.allSettled(["one", "two"].map((text) => saveSpec(path, text, revision)));
    expect(saves.flatMap(({ value }) => value ?? [])).toEqual([await openSpec(path)]);
  });

  test.skipIf(process.platform === "win32")("is replaced in one step, and keeps its mode and its link", async () => {
    const { dir, path, revision } = await opened();
    chmodSync(path, 0o640);
    symlinkSync(path, join(dir, "link"));
    const before = statSync(path);
    await saveSpec(join(dir, "link"), "new", revision);
    expect([statSync(path).mode, statSync(path).ino === before.ino]).toEqual([before.mode, false]);
    expect([readFileSync(path, "utf8"), lstatSync(join(dir, "link")).isSymbolicLink()]).toEqual(["new", true]);
    expect(readdirSync(dir)).toEqual(["api.yaml", "link"]);
  });

  test("that cannot be read says why", async () => {
    const { dir, path } = await opened();
    writeFileSync(path, Buffer.from("\uFEFFopenapi", "utf16le"));
    await expect(openSpec(path)).rejects.toThrow(/not UTF-8/);
    await expect(openSpec(dir)).rejects.toThrow(/is a folder/);
    await expect(openSpec(join(dir, "none"))).rejects.toThrow(/no such file/);
  });
});
