/** Whatever a file holds, its reader names the line of what is wrong. Nothing that a file names is called. */
// biome-ignore-all lint/suspicious/noTemplateCurlyInString: they are the file's variables
import { readFileSync } from "node:fs";
import { join } from "node:path";
import fc from "fast-check";
import { expect, test } from "vitest";
import { parse } from "yaml";
import { parseFile } from "../../src/integrations/gateway/file.ts";
import { Source } from "../../src/integrations/gateway/source.ts";
import { formatSpec, updateDocumentation } from "../../src/openapi/edit.ts";
import { documentFromCard } from "../../src/openapi/import.ts";
import { llmMarkdown } from "../../src/openapi/llm.ts";
import { isA2A } from "../../src/openapi/model.ts";
import { readSpec, skimSpec } from "../../src/openapi/read.ts";
import { docsSite } from "../../src/openapi/site.ts";
import { formatDuration, parseDuration, readDuration } from "../../src/protocol/duration.ts";
import { documentOf, restCall, rpcCall, SHOP } from "../openapi/documents.ts";
import { ROOT } from "../support/process.ts";
import { CARDS } from "./support/cards.ts";
import { mutatedJson, mutatedText, spliced } from "./support/mutations.ts";
import { fuzz, orRefused } from "./support/runs.ts";
import { hostileJson, oddText } from "./support/values.ts";

const yamlPiece = fc.oneof(
  oddText,
  fc.constantFrom(
    ...[
      "\n",
      "\n  ",
      "\t",
      "\r",
      ": ",
      "- ",
      "? ",
      "[",
      "]",
      "{",
      "}",
      ", ",
      "|\n",
      ">-\n",
      "---\n",
      "%YAML 1.1\n---\n",
    ],
    ...[" &a ", " *a ", " &a [*a] ", "\n<<: *a\n", " !!binary ", " !!set ", " !!timestamp ", " !x ", " ~ ", " .inf "],
    ...["${A}", "${", "${constructor}", "[".repeat(3000)],
  ),
);

const answer = { type: "object", required: ["a"], properties: { a: { $ref: "#/components/schemas/A" } } };
const COMPONENTS = {
  security: [{ key: [] }],
  components: {
    schemas: {
      A: {
        oneOf: [
          { type: "array", items: answer },
          { enum: ["a"], pattern: "^a", nullable: true },
        ],
      },
    },
    securitySchemes: { key: { type: "apiKey", in: "header", name: "X-Key" } },
  },
};
const DOCUMENTS = [
  { ...rpcCall(), requestSchema: answer, agentCardUrl: "https://agent.invalid/card.json" },
  { ...restCall(), responseSchema: answer, head: { summary: "Ask", tags: ["a"], operationId: "ask" } },
  { ...restCall(), method: "GetTask", body: { id: "t", historyLength: 1 } },
  {
    ...restCall(),
    binding: "GRPC",
    endpoint: "https://agent.invalid:443",
    agentCard: { name: "A", skills: [{ id: "a" }] },
  },
].map((operation) => JSON.parse(documentOf([operation], COMPONENTS)));

test.each([
  ["JSON", mutatedText(DOCUMENTS), "a.json"],
  ["YAML", spliced(fc.constant(SHOP), yamlPiece), "a.yaml"],
])("an x-a2a document in %s is read, published and edited", async (_, texts, name) => {
  await fuzz(texts, { runs: 50, reaches: ["sound", "faulty"] }, async (text) => {
    const spec = readSpec(text, name);
    expect(spec.findings.filter(({ line, message }) => !(line >= 1 && message))).toEqual([]);
    if (spec.document) expect([docsSite(spec), llmMarkdown(spec)]).not.toContain("");
    const { id } = spec.operations.find(isA2A) ?? {};
    const edited = id && (await orRefused(() => updateDocumentation(text, id, { summary: "Edited" })));
    if (edited && edited !== "refused")
      expect(skimSpec(edited, name).operations.find((one) => one.id === id).summary).toBe("Edited");
    return spec.findings.some(({ severity }) => severity === "error") ? "faulty" : "sound";
  });
});

test("the document that is imported from any card can be read", async () => {
  const cards = mutatedJson(CARDS).filter((text) => text.startsWith("{") && !/\[{200}|(\{"a":){200}/.test(text));
  await fuzz(cards, { runs: 8, reaches: ["imported"] }, (text) =>
    orRefused(() => {
      const spec = skimSpec(formatSpec(documentFromCard(JSON.parse(text)), "a.yaml"), "a.yaml");
      expect(spec.findings.filter(({ rule }) => rule === "syntax")).toEqual([]);
      return "imported";
    }),
  );
});

test("a gateway's file is taken, or refused with its line", async () => {
  const [, manual] = /## The file\s+```yaml\n(.*?)```/s.exec(
    readFileSync(join(ROOT, "docs/reference/gateway.md"), "utf8"),
  );
  const names = ["A", "REFUNDS_TOKEN", "SHOP_TOKEN", "DANA_TOKEN"];
  const env = Object.fromEntries(names.map((name) => [name, name.padEnd(32, "x")]));
  const texts = fc.oneof(mutatedJson([parse(manual)]), spliced(fc.constant(manual), yamlPiece));
  await fuzz(texts, { runs: 150, reaches: ["taken", "refused"] }, (text) => {
    try {
      parseFile(new Source("gateway.yaml", text), env);
      return "taken";
    } catch (error) {
      if (error.code !== "INVALID_OPTIONS") throw error;
      expect(error.message).toMatch(/^gateway\.yaml:\d+: /);
      for (const secret of Object.values(env)) expect(error.message).not.toContain(secret);
      return "refused";
    }
  });
});

test("a duration is a whole number of milliseconds that is written back the same, or is refused", async () => {
  const pieces = fc.oneof(oddText, fc.stringMatching(/^[0-9.]{0,20} ?(ms|[smhdSw])?$/));
  const texts = spliced(fc.constantFrom("250", "1.5m", "1h30m", "36500d"), pieces);
  await fuzz(fc.oneof(texts, fc.double(), hostileJson), { runs: 1000, reaches: ["read", "refused"] }, (given) =>
    orRefused(() => {
      const ms = parseDuration(given, "It");
      expect(Number.isSafeInteger(ms) && ms >= 0).toBe(true);
      expect(new Date(Date.now() + ms).getTime()).not.toBeNaN();
      expect(readDuration(formatDuration(ms))).toBe(Math.abs(ms));
      return "read";
    }),
  );
});
