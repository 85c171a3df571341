import { writeFileSync } from "node:fs";
import { dirname, isAbsolute, join } from "node:path";
import { expect, test } from "vitest";
import { tempDir } from "../../test/support/process.ts";
import { readConfigFile } from "./config-file.ts";

const TOKEN = "secret".padEnd(32, "x");
const YAML = `# For the café\nport: 8080\nretention: 90s\ntokens:\n  zoé: ${TOKEN}\n`;
const JSON_TEXT = JSON.stringify({ port: 8080, retention: "90s", tokens: { zoé: TOKEN } }, null, "\t");

function read(content) {
  const path = join(tempDir(), "errand.yaml");
  writeFileSync(path, content);
  return readConfigFile(path);
}

test.each([
  ["YAML", YAML],
  ["a byte-order mark", `\ufeff${YAML}`],
  ["CRLF", YAML.replaceAll("\n", "\r\n")],
  ["CR", YAML.replaceAll("\n", "\r")],
  ["JSON with tabs", JSON_TEXT],
  ["JSON with CR", JSON_TEXT.replaceAll("\n", "\r")],
])("%s gives the same settings", async (_, content) => {
  const tokens = { zoé: { secret: [TOKEN], tenant: "default", scopes: [] } };
  expect(await read(content)).toEqual({ port: 8080, retention: 90_000, tokens });
});

test("the store and its files are found from the file's folder, and a URL stays as it is", async () => {
  const { store, files } = await read("store: data/errand.db\nfiles: data/files");
  expect([isAbsolute(store), files]).toEqual([true, join(dirname(store), "files")]);
  const remote = { store: "postgres://db.example.com/errand", files: "s3://reports/errand" };
  expect(await read(JSON.stringify(remote))).toEqual(remote);
});

test("a file of comments alone is refused, as it would start a server with no auth", async () => {
  await expect(read("# Nothing yet\n")).rejects.toThrow(/has no settings/);
});

test.each([
  ["Latin-1", Buffer.from(YAML, "latin1"), /utf-8/],
  ["UTF-16", Buffer.from(`\ufeff${YAML}`, "utf16le"), /utf-8/],
  ["a tab for indentation", YAML.replace("  zoé", "\tzoé"), /Tabs .* line 5/],
  ["a key given twice", `${YAML}port: 1\n`, /unique at line 6/],
  ["a quoted number", 'port: "8080"', /port must be a number/],
  ["a misspelt key", "prot: 8080", /no option "prot"/],
  ["an option for programs", "listen: false", /no option "listen"/],
  ["a tag", "store: !env STORE", /Unresolved tag at line 1/],
  ["a token that reads as an alias", YAML.replace(TOKEN, `*${TOKEN}`), /Unresolved alias/],
  ["a token that reads as a block", YAML.replace(TOKEN, `|${TOKEN}`), /line 5/],
  ["a token with no space before it", `tokens: { ann:${TOKEN} }`, /tokens entry 1/],
])("%s is refused with the cause, and no token is repeated", async (_, content, cause) => {
  const { code, message } = await read(content).catch((error) => error);
  expect([code, message]).toEqual(["INVALID_OPTIONS", expect.stringMatching(cause)]);
  expect(message).toContain("errand.yaml");
  expect(message).not.toContain("secret");
});
