import { join } from "node:path";
import { rolldown } from "rolldown";
import { expect, test } from "vitest";
import { newPage } from "../support/browser.ts";
import { modelServer } from "../support/models.ts";
import { ROOT, serveProcess, tempDir } from "../support/process.ts";
import { gate } from "../support/server.ts";
import { listen } from "../trust/support.ts";

const AGENT = join(ROOT, "test/models/agents/ai-sdk.mjs");
const ALIASES = { 6: {}, 7: { ai: "ai-7", "@ai-sdk/react": "ai-7-react" } };
const HTML = '<!doctype html><meta charset="utf-8"><div id="root"></div><script type="module" src="/page.js"></script>';

/** Bundles the page with the built package. A warning, such as one for a module of Node, fails the test. */
async function servePage(version) {
  const bundle = await rolldown({
    input: join(ROOT, "test/models/chat/page.js"),
    platform: "browser",
    resolve: { alias: ALIASES[version] },
    onLog: (_level, { code, message }) => expect(code, message).not.toBe("UNRESOLVED_IMPORT"),
  });
  const [{ code, imports }] = (await bundle.generate({ format: "esm", codeSplitting: false })).output;
  await bundle.close();
  expect(imports).toEqual([]);
  expect(code.includes('case "reset-step"')).toBe(version === 7);
  return listen((request, response) => {
    const [type, body] = request.url === "/page.js" ? ["text/javascript", code] : ["text/html", HTML];
    response.writeHead(200, { "content-type": type }).end(body);
  });
}

test.for([6, 7])("useChat of ai %i survives reloads and crashes, and approves a tool", async (version, context) => {
  const page = await newPage(context);
  const errors = [];
  page.on("pageerror", (error) => errors.push(error));
  const site = await servePage(version);
  const rest = gate();
  const replies = [
    { text: ["Hello, ", rest.opened, "how can I help?"] },
    { text: ["This will ", "be lost"], stop: "hang" },
    { text: ["Let me look. "], calls: [["look_up", { parcel: "P-1" }]] },
    { text: ["It is late. "], calls: [["refund", { amount: 120 }]] },
    { text: ["Lost ", "again"], stop: "hang" },
    { text: ["Refunded ", "120."] },
  ];
  const model = await modelServer(({ number }) => replies[number - 1]);
  const toolCalls = [];
  const shop = await listen(async (request, response) => {
    toolCalls.push(JSON.parse(Buffer.concat(await request.toArray())));
    response.end("ok");
  });
  const [dir, env] = [tempDir(), { ...model.env, SHOP_URL: shop.url, CORS_ORIGINS: site.url }];
  let server = await serveProcess(AGENT, dir, { env });
  const crash = async () => {
    await server.kill("SIGKILL");
    server = await serveProcess(AGENT, dir, { env, args: ["--port", new URL(server.url).port, "--grpc-port", "0"] });
  };

  const open = (from) => page.goto(`${site.url}/?${new URLSearchParams({ id: "chat-1", agent: server.url, from })}`);
  const say = async (text) => {
    await page.fill("input", text);
    await page.press("input", "Enter");
  };
  const read = () =>
    page.evaluate(() => [
      ...Array.from(document.querySelectorAll("section"), (section) =>
        Array.from(section.querySelectorAll(".text"), (text) => text.textContent).join(""),
      ),
      document.querySelector("output")?.textContent,
    ]);
  const shows = (...expected) => expect.poll(read, { timeout: 30_000, interval: 50 }).toEqual(expected);

  await open("storage");
  await say("Hi");
  await shows("Hi", "Hello, ", "streaming");
  await open("storage");
  await shows("Hi", "Hello, ", "streaming");
  await open("nowhere");
  await shows("Hello, ", "streaming");
  await open("agent");
  await shows("Hi", "Hello, ", "streaming");
  rest.open();
  await shows("Hi", "Hello, how can I help?", "ready");

  const earlier = ["Hi", "Hello, how can I help?", "Refund P-1"];
  await say("Refund P-1");
  await shows(...earlier, "This will be lost", "streaming");
  await crash();
  await shows(...earlier, "Let me look. It is late. ", "ready");
  const request = 'refund {"amount":120} approval-requestedApprove';
  expect(await page.locator(".tool").allTextContents()).toEqual(["look_up {} output-available", request]);

  await open("nowhere");
  await shows("Let me look. It is late. ", "ready");
  expect(await page.locator(".tool").allTextContents()).toEqual([request]);
  await open("agent");
  await shows(...earlier, "Let me look. It is late. ", "ready");
  await page.click("button");
  await shows(...earlier, "Let me look. It is late. Lost again", "streaming");
  await crash();
  await shows(...earlier, "Let me look. It is late. Refunded 120.", "ready");
  await open("storage");
  await shows(...earlier, "Let me look. It is late. Refunded 120.", "ready");
  expect(toolCalls).toEqual([
    { tool: "look_up", parcel: "P-1" },
    { tool: "refund", amount: 120 },
  ]);
  expect(model.requests).toHaveLength(replies.length);
  expect(errors).toEqual([]);
});
