import { mkdirSync, writeFileSync } from "node:fs";
import { dirname, join } from "node:path";
import { afterEach, describe, expect, test, vi } from "vitest";
import { stringify } from "yaml";
import { tempDir } from "../support/process.ts";
import { connected, failure } from "./support/clients.ts";
import { cardAt, mockServer, task } from "./support/mock.ts";

afterEach(() => vi.unstubAllEnvs());

function write(name, content, dir = tempDir()) {
  const path = join(dir, name);
  mkdirSync(dirname(path), { recursive: true });
  writeFileSync(path, content);
  return path;
}

const agent = () =>
  mockServer((call) =>
    call.method.includes("well-known") ? call.send(200, cardAt(call.origin)) : call.result(task("WORKING")),
  );

/** Ways to save a file that do not change what it says. */
const SAVED = [
  ["as it is", (text) => text],
  ["with a byte-order mark", (text) => `\ufeff${text}`],
  ["with CRLF", (text) => text.replaceAll("\n", "\r\n")],
  ["with CR", (text) => text.replaceAll("\n", "\r")],
  ["between blank lines", (text) => `\n\n${text}\n\n`],
];

describe("a card file", () => {
  test.each(SAVED)("is read in JSON and in YAML, saved %s", async (_, save) => {
    const { url } = await agent();
    const card = cardAt(url, { name: "Marées" });
    for (const [name, text] of [
      ["card.json", JSON.stringify(card, null, "\t")],
      ["card.yaml", stringify(card)],
    ]) {
      expect((await connected(write(name, save(text)))).card).toMatchObject(card);
    }
  });

  test.each([
    ["is empty", "", "it is empty"],
    ["is a list", "[]", "is not an Agent Card"],
    ["is in a Markdown fence", '```json\n{"skills": []}\n```', "not valid JSON (Unexpected token '`')"],
    ["has a trailing comma", '{"skills": [],}', "not valid JSON"],
    ["is cut short", '{"name": "Mock", "skills": [', "Unexpected end of JSON"],
    ["has a key twice", '{"skills": [], "skills": []}', "unique"],
    ["is in UTF-16", Buffer.from('\ufeff{"skills": []}', "utf16le"), "UTF-8"],
    ["is in Latin-1", Buffer.from('{"name": "Marées", "skills": []}', "latin1"), "UTF-8"],
    ["is over 1 MiB", JSON.stringify({ skills: [], name: "x".repeat(2 ** 20) }), "1 MiB"],
  ])("that %s is refused", async (_, content, words) => {
    const error = await failure(connected(write("card.json", content)));
    expect(error).toMatchObject({ code: "INVALID_CARD", message: expect.stringContaining(words) });
  });

  test("that is missing is not taken for a host", async () => {
    expect((await failure(connected(join(tempDir(), "card.json")))).message).toContain("is not a URL, nor a file");
  });
});

describe("a registry", () => {
  const variable = (name) => `\${${name}}`;

  test.each(SAVED)("gives an agent's card and credentials, saved %s", async (_, save) => {
    const { url, calls } = await agent();
    vi.stubEnv("BILLING_TOKEN", "from-the-environment");
    const text = `# Ours
agents:
  Billing:
    card: ${url}
    transport: REST
    a2aVersion: 1.0
    auth: Bearer ${variable("BILLING_TOKEN")}
  other:
    card: ${variable("UNSET_IN_THIS_TEST")}
`;
    await (await connected("billing", { registry: write("agents.yaml", save(text)) })).getTask({ id: "t1" });
    expect(calls.at(-1)).toMatchObject({
      method: "GET /rest/tasks/t1",
      headers: { authorization: "Bearer from-the-environment" },
    });
  });

  test("names card files beside itself, and gives way to the caller's options", async () => {
    const { url, calls } = await agent();
    const dir = tempDir();
    write("cards/a.json", JSON.stringify(cardAt(url)), dir);
    const agents = { short: "cards/a.json", long: { card: "cards/a.json", auth: "Bearer listed" } };
    const registry = write("agents.json", JSON.stringify({ agents }), dir);
    for (const [name, auth] of [["short"], ["long"], ["long", "Bearer mine"], [url]]) {
      await (await connected(name, { registry, auth })).getTask({ id: "t1" });
    }
    const sent = calls.filter(({ method }) => method === "GetTask").map(({ headers }) => headers.authorization);
    expect(sent).toEqual([undefined, "Bearer listed", "Bearer mine", undefined]);
  });

  test("does not advise authenticateCard for an API key, which only the card can place", async () => {
    const { url } = await mockServer((call) => call.send(401));
    const registry = write("agents.json", JSON.stringify({ agents: { one: { card: url, apiKey: "hush-hush" } } }));
    expect((await failure(connected("one", { registry }))).message).toContain("Give it as a file");
  });

  test.each([
    ["agents: { other: a.json }", "nor one of the names in"],
    ["agents: { One: a.json, ONE: a.json }", '"One" and "ONE"'],
    ["agents: { one: { card: a.json, token: hush-hush } }", 'has no option "token"'],
    ["agents: { one: { card: a.json, auth: hush-hush } }", "must start with its scheme"],
    [`agents: { one: "${variable("UNSET_IN_THIS_TEST")}" }`, "needs the variable UNSET_IN_THIS_TEST"],
    ["agents: { one: { card: a.json, tls: { ca: none.pem } } }", "cannot read tls.ca"],
    ["agents: { one: { auth: Bearer hush-hush }", "Cannot read the registry"],
    ["agents: { one: { card: a.json, auth: Bearer\u00a0hush-hush } }", "must be ASCII"],
    ["agents:\n\tone: a.json", "Tabs are not allowed"],
    ["one: a.json", "agents is required"],
    ["", "agents is required"],
  ])("%j is refused with its cause, and no secret", async (text, words) => {
    const error = await failure(connected("one", { registry: write("agents.yaml", text) }));
    expect(error).toMatchObject({ code: "INVALID_OPTIONS", message: expect.stringContaining(words) });
    expect(error.message).not.toContain("hush");
  });
});
