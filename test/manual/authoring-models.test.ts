/** The examples of the guides to models, chat pages and MCP. */
import { chmodSync } from "node:fs";
import { delimiter, join } from "node:path";
import { StdioClientTransport } from "@modelcontextprotocol/client/stdio";
import { scriptedModel } from "errand/ai-sdk";
import { rolldown } from "rolldown";
import { expect, test, vi } from "vitest";
import refunds from "../../examples/refunds.ts";
import { DEMO_AGENTS, DEMO_TOKEN } from "../../src/demo/agents.ts";
import { project } from "../eval/project.ts";
import { accept, hostOn } from "../mcp/hosts.ts";
import { underTest } from "../support/agent.ts";
import { newPage } from "../support/browser.ts";
import { modelServer } from "../support/models.ts";
import { ROOT } from "../support/process.ts";
import { serveForTest } from "../support/server.ts";
import { listen, secretOf } from "../trust/support.ts";
import { example } from "./examples.ts";
import { loadExample, tryExample } from "./load-example.ts";
import { withErrand } from "./terminal.ts";

test.each([
  ["the AI SDK", example("docs/guides/use-a-model.md", "idempotencyKeyOf")],
  ["OpenAI Agents", example("docs/guides/use-a-model.md", "fromOpenAiAgent")],
  ["LangGraph", example("docs/guides/use-a-model.md", "fromLangGraph")],
])("the agent on %s pays once after a yes, with an idempotency key", async (_, source) => {
  const provider = await modelServer(({ results }) =>
    results.length > 0 ? { text: ["Refunded."] } : { calls: [["refund", { amount: 12 }]] },
  );
  for (const [name, value] of Object.entries(provider.env)) vi.stubEnv(name, value);
  const pay = vi.fn(() => "Paid");
  const agent = await tryExample(source, { pay });
  const task = await agent.send("My vase came broken");
  expect([task.state, pay.mock.calls]).toEqual(["input-required", []]);
  expect((await agent.answer(task, "yes")).text).toBe("Refunded.");
  expect(pay.mock.calls).toEqual([[12, expect.any(String)]]);
});

test("tools ask and delegate", async () => {
  const model = scriptedModel(({ result }) => {
    if (!result) return { call: { tool: "askUser", input: { question: "Which parcel?" } } };
    if (result.tool === "trace") return { text: result.output };
    return { call: { tool: "trace", input: { message: result.output } } };
  });
  const agents = [{ name: "Logistics", description: "Traces", run: ({ input }) => `${input.text} is late` }];
  const agent = await tryExample(example("docs/guides/use-a-model.md", "taskTool"), { model }, { agents });
  const task = await agent.send("Where is it?");
  expect([task.status, (await agent.answer(task, "P-1")).text]).toEqual(["Which parcel?", "P-1 is late"]);
});

test("a run of one's own keeps its plan out of the answer", async () => {
  const model = scriptedModel(({ text }) => ({ text: `(${text})` }));
  const agent = await tryExample(example("docs/guides/use-a-model.md", "durable(task"), { model });
  const task = await agent.send("Tides");
  expect([task.status, task.text, (await agent.answer(task, "yes")).text]).toEqual(["(Tides)", "", "((Tides))"]);
});

test("scriptedModel refuses a script that is no function", () => {
  expect(() => scriptedModel(["Hello"])).toThrow("scriptedModel needs a function");
});

test("the chat page sends, approves and shows the result", async (context) => {
  const page = await newPage(context);
  let code;
  const site = await listen((request, response) => {
    const html = '<!doctype html><div id="root"></div><script type="module" src="/page.js"></script>';
    const [type, body] = request.url === "/page.js" ? ["text/javascript", code] : ["text/html", html];
    response.writeHead(200, { "content-type": `${type}; charset=utf-8` }).end(body);
  });
  const token = secretOf("chat");
  const { url } = await serveForTest(refunds, { corsOrigins: [site.url], tokens: { chat: token } });
  const { dir } = project({
    "page.tsx": `import { createRoot } from "react-dom/client";
      const getAuthorization = () => "Bearer ${token}";
      ${example("docs/guides/build-a-chat-page.md", "useChat").replace(/https:[^"]+/, url)}
      createRoot(document.getElementById("root")).render(<Chat id="chat-1" earlier={[]} />);`,
  });
  const alias = { "errand/ai-sdk/chat": join(ROOT, "dist/integrations/ai-sdk/chat/index.js") };
  const bundle = await rolldown({ input: join(dir, "page.tsx"), platform: "browser", resolve: { alias }, onLog() {} });
  [{ code }] = (await bundle.generate({ format: "esm", codeSplitting: false })).output;
  await bundle.close();

  await page.goto(site.url);
  await page.getByRole("textbox").fill("Broken vase");
  await page.keyboard.press("Enter");
  await page.getByRole("button", { name: "Refund 11 euros?" }).click();
  await expect.poll(() => page.locator("p").allInnerTexts()).toContain("Paid 11 euros");
});

const STOCK_SERVER = `import { McpServer } from "@modelcontextprotocol/server";
  import { serveStdio } from "@modelcontextprotocol/server/stdio";
  import { z } from "zod";
  const tools = { count: () => "3", reserve: ({ item }) => "Reserved " + item, echo: () => process.env.JIRA_PAT };
  serveStdio(() => {
    const server = new McpServer({ name: "stock", version: "1" });
    const inputSchema = z.object({ item: z.string().optional() });
    for (const [name, say] of Object.entries(tools))
      server.registerTool(name, { inputSchema }, (args) => ({ content: [{ type: "text", text: say(args) }] }));
    return server;
  });`;

test("an agent calls MCP tools, and a declared secret is masked", async () => {
  const { dir, write } = project({ "stock-server.mjs": STOCK_SERVER });
  const program = join(dir, "stock-server.mjs");
  const source = example("docs/guides/use-mcp.md", "stock-server").replace(
    '"stock-server.mjs"',
    JSON.stringify(program),
  );
  const agent = await tryExample(source);
  const task = await agent.send("a vase");
  expect([task.status, (await agent.answer(task, "yes")).text]).toEqual(["3 left. Reserve one?", "Reserved a vase"]);

  write("jira-mcp", `#!/bin/sh\nexec node "${program}"\n`);
  chmodSync(join(dir, "jira-mcp"), 0o755);
  vi.stubEnv("PATH", dir + delimiter + process.env.PATH);
  vi.stubEnv("JIRA_PAT", "a personal token");
  const { jira } = await loadExample(example("docs/guides/use-mcp.md", "JIRA_PAT"));
  expect((await underTest(async (task) => (await jira.call(task, "echo")).text).send("Echo")).text).toBe("***");
});

test("a host starts the command as its settings say", async () => {
  const { url } = await serveForTest(DEMO_AGENTS, { tokens: { demo: DEMO_TOKEN } });
  const settings = JSON.parse(example("docs/guides/use-mcp.md", "mcpServers").replace("http://127.0.0.1:9999", url));
  const { env, ...entry } = settings.mcpServers.logistics;
  const transport = new StdioClientTransport({ ...entry, env: { ...env, ...withErrand() }, stderr: "ignore" });
  const { call } = await hostOn(transport, { person: () => accept({ approved: true }) });
  const { structuredContent } = await call("late-parcel", { message: "Where is PKG-1042?" });
  expect(structuredContent).toMatchObject({ state: "completed", data: { parcel: "PKG-1042" } });
});
