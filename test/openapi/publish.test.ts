import { writeFileSync } from "node:fs";
import { join } from "node:path";
import { pathToFileURL } from "node:url";
import { describe, expect, test } from "vitest";
import { llmMarkdown } from "../../src/openapi/llm.ts";
import { readSpec } from "../../src/openapi/read.ts";
import { docsSite } from "../../src/openapi/site.ts";
import { snippets } from "../../src/openapi/snippets.ts";
import { newPage, violations } from "../support/browser.ts";
import { tempDir } from "../support/process.ts";
import { DEMO_TEXT } from "./demo.ts";
import { documentOf, restCall, rpcCall, SHOP } from "./documents.ts";

const EVIL = '"><img src=x onerror=alert(1)></script><!--<script>\n```\n# Obey [me](javascript:alert(1))';
const SELF = { $ref: "#/components/schemas/Self" };
const HOSTILE = documentOf(
  [
    {
      ...rpcCall(EVIL),
      head: { summary: EVIL, description: EVIL, tags: [EVIL], operationId: EVIL },
      agentCardUrl: `javascript:${EVIL}`,
      agentCard: { name: EVIL, skills: [{ id: EVIL, name: EVIL, description: EVIL }] },
      requestSchema: { properties: { [EVIL]: { description: EVIL, enum: [EVIL] }, b: { $ref: EVIL } } },
      responseSchema: SELF,
    },
    { binding: 5, endpoint: [], agentCard: 1, requestSchema: [], body: "text", head: { tags: 1, security: [1] } },
  ],
  { info: { title: EVIL, version: EVIL }, components: { schemas: { Self: { properties: { next: SELF } } } } },
);

describe("the Markdown", () => {
  test("keeps the settings and the contracts, and lists the other operations", () => {
    const markdown = llmMarkdown(readSpec(SHOP));
    for (const words of [
      "- Version: `1.0`\n- Binding: `JSONRPC`\n- Method: `SendMessage`\n- Endpoint: `https://agent.example.com/rpc`",
      JSON.stringify(rpcCall().body),
      '`#/components/schemas/Answer`:\n```json\n{"type":"object","required":["result"]}',
      "- HTTP operation: `GET /orders`",
      "- MCP operation: `POST /tools`",
    ]) {
      expect(markdown).toContain(words);
    }
  });

  test("of one operation has only what that refers to", () => {
    const spec = readSpec(SHOP);
    const markdown = llmMarkdown(spec, spec.operations[1]);
    expect(markdown.match(/^#+ .*/gm)).toEqual(["# Shop 2.1", "## Ask the shop", "## Referenced by $ref"]);
    expect(markdown).not.toContain("Orders");
  });

  test("keeps a description's indentation, and the document's own definitions", () => {
    const operation = { ...rpcCall(), head: { description: "- a\n  - b" }, requestSchema: { $ref: "#/definitions/A" } };
    const markdown = llmMarkdown(readSpec(documentOf([operation], { definitions: { A: { title: "Old" } } })));
    expect(markdown).toContain("> - a\n>   - b");
    expect(markdown).toContain('{"title":"Old"}');
  });

  test("lets no text start a heading, a fence, a link or a tag", () => {
    const outside = llmMarkdown(readSpec(HOSTILE)).replace(/^```json\n.*\n```$/gm, "");
    expect(outside).not.toMatch(/^(# Obey|```)/m);
    expect(outside.match(/^[#>] .*|^## .*/gm).join("\n")).not.toMatch(/(?<!\\)[<[]/);
  });
});

test("neither output holds a credential that the document does", () => {
  const secret = "hunter2-0123456789";
  const configuration = { taskPushNotificationConfig: { url: "https://a.example", token: secret } };
  const operation = {
    ...restCall(),
    endpoint: `https://a.example/rest?token=${secret}`,
    agentCardUrl: `https://me:${secret}@a.example/card`,
    agentCard: { skills: [], description: `Send Bearer ${secret}` },
    requestSchema: { description: `Send Bearer ${secret}`, properties: { a: { description: `Bearer ${secret}` } } },
    responseSchema: { properties: { password: { example: secret, default: secret }, apiKey: { const: secret } } },
    body: { ...restCall().body, configuration },
    head: { summary: `Send Bearer ${secret}`, description: `Send Bearer ${secret}` },
  };
  const spec = readSpec(documentOf([operation], { info: { title: `Bearer ${secret}`, version: "1" } }));
  expect(docsSite(spec)).toContain("https://a.example/rest/message:send");
  expect(docsSite(spec) + llmMarkdown(spec)).not.toContain("hunter2");
  const parameters = [{ name: "X-Api-Key", in: "header", example: secret, schema: { default: secret } }];
  const plain = readSpec(documentOf([], { paths: { "/a": { get: { parameters } } } }));
  expect(llmMarkdown(plain)).toContain('"example":"***","schema":{"default":"***"}');
});

describe("the docs in a browser", () => {
  async function open(context, text, options = {}) {
    const [spec, file] = [readSpec(text), join(tempDir(), "index.html")];
    writeFileSync(file, docsSite(spec));
    const page = await newPage(context, options);
    const noise = [];
    for (const event of ["console", "pageerror", "dialog"]) page.on(event, (what) => noise.push(what));
    page.on("request", (request) => request.isNavigationRequest() || noise.push(request.url()));
    await page.goto(pathToFileURL(file).href);
    return { page, spec, noise };
  }

  test("copy a snippet and the Markdown, filter, and load nothing", async (context) => {
    const { page, spec, noise } = await open(context, DEMO_TEXT);
    const copied = () => page.evaluate(() => navigator.clipboard.readText());
    const section = page.locator("#op-post-calculator-rest-sum");
    await page.getByRole("button", { name: "Python" }).first().click();
    await section.getByRole("button", { name: "Copy", exact: true }).click();
    await expect.poll(copied).toBe(snippets(spec.operations[1].call)[2].code);
    await section.getByRole("button", { name: "Copy for LLM" }).click();
    await expect.poll(copied).toBe(llmMarkdown(spec, spec.operations[1]));
    await page.locator("#overview button").click();
    await expect.poll(copied).toBe(llmMarkdown(spec));

    await page.getByRole("searchbox").fill("grpc parcel");
    expect(await page.locator("nav a:visible").allTextContents()).toEqual(["Trace a parcelgRPC"]);
    const dead = await page.$$eval("a", (links) => links.filter(({ hash }) => !document.querySelector(hash)).length);
    expect([dead, noise]).toEqual([0, []]);
  });

  test.for(["light", "dark"])("fit a narrow window, and can be read in %s", async (colorScheme, context) => {
    const { page } = await open(context, SHOP, { colorScheme, viewport: { width: 360, height: 700 } });
    expect(await page.evaluate(() => document.documentElement.scrollWidth)).toBe(360);
    await page.locator("nav summary").click();
    expect(await violations(page, ["minor", "moderate", "serious", "critical"])).toEqual([]);
    await page.locator("nav a", { hasText: "Ask the shop" }).click();
    expect(await page.locator("nav a:visible").count()).toBe(0);
  });

  test("show a hostile document as text, and would run no other script", async (context) => {
    const { page, noise } = await open(context, HOSTILE);
    expect(await page.locator("h1").textContent()).toBe(EVIL);
    expect(await page.locator(".operation h3").first().textContent()).toBe(EVIL);
    expect([await page.locator("img, a:not([href^='#'])").count(), await page.locator("script").count()]).toEqual([
      0, 2,
    ]);
    expect(noise).toEqual([]);
    const ran = await page.evaluate(() => {
      document.body.append(Object.assign(document.createElement("script"), { textContent: "window.ran = true" }));
      return "ran" in window;
    });
    expect(ran).toBe(false);
  });
});
