/** The agent, its test and its packages, for each kind of project. `name` is the agent's, as a JSON string. */

export interface Template {
  agent(name: string): string;
  test: string;
  /** Their versions are those that Errand is tested with. */
  packages: string[];
  /** What to say to the agent, and the variable that its model needs. */
  say: string;
  key?: string;
}

const RECORDED = "// Each model call and each tool call is recorded, so a restart repeats none that has finished.";

const CARD = (name: string): string => `  name: ${name},
  description: "Refunds an order once someone has approved it",`;

const MODEL_TEST = `import { once } from "node:events";
import { createServer } from "node:http";
import type { AddressInfo } from "node:net";
import { json } from "node:stream/consumers";
import { testAgent } from "errand/testing";
import { afterAll, expect, test } from "vitest";

// Stands in for the provider's Chat Completions, so the test needs no key. It calls the tool, and then answers.
const provider = createServer(async (request, response) => {
  const { messages } = (await json(request)) as { messages: { role: string }[] };
  const call = { index: 0, id: "1", type: "function", function: { name: "refund", arguments: '{"euros":12}' } };
  const [delta, reason] = messages.at(-1)?.role === "tool" ? [{ content: "Refunded." }, "stop"] : [{ tool_calls: [call] }, "tool_calls"];
  const chunk = { id: \`\${messages.length}\`, choices: [{ index: 0, delta: { role: "assistant", ...delta }, finish_reason: reason }] };
  response.setHeader("content-type", "text/event-stream").end(\`data: \${JSON.stringify(chunk)}\\n\\ndata: [DONE]\\n\\n\`);
}).listen(0, "127.0.0.1");
await once(provider, "listening");
afterAll(() => void provider.close());
process.env.OPENAI_BASE_URL = \`http://127.0.0.1:\${(provider.address() as AddressInfo).port}/v1\`;
process.env.OPENAI_API_KEY = "for the test";
const { default: definition } = await import("./agent.ts");

test("refunds after a yes, however often it crashes", async () => {
  const agent = testAgent(definition, { crashAfterEachOperation: true });
  const task = await agent.send("My vase came broken");
  expect(task.status).toContain('"euros": 12');
  expect((await agent.answer(task, "yes")).text).toBe("Refunded.");
});
`;

const MODEL_DRIVEN = { test: MODEL_TEST, say: "ask for a refund", key: "OPENAI_API_KEY" };

export const TEMPLATES = {
  steps: {
    agent: (name) => `import { defineAgent } from "errand";

export default defineAgent({
  name: ${name},
  description: "Drafts a greeting, and sends it once someone has approved it",
  async run(task) {
    // After a pause or a crash, run starts again from the top, and each finished step gives its recorded result.
    const draft = await task.step("draft", () => \`Hello, \${task.input.text.trim()}!\`);
    const { approved } = await task.approve("send", \`Send "\${draft}"?\`, { timeout: "1d" });
    if (!approved) return "Nothing was sent";
    await task.step("deliver", ({ idempotencyKey }) => console.log("Sending", draft, idempotencyKey));
    return \`Sent: \${draft}\`;
  },
});
`,
    test: `import { testAgent } from "errand/testing";
import { expect, test } from "vitest";
import definition from "./agent.ts";

test("sends after a yes, however often it crashes", async () => {
  const agent = testAgent(definition, { crashAfterEachOperation: true });
  const task = await agent.send("Ada");
  expect(task.status).toBe('Send "Hello, Ada!"?');
  expect((await agent.answer(task, "yes")).text).toBe("Sent: Hello, Ada!");
});

test("fails when nobody answers for a day", async () => {
  const agent = testAgent(definition);
  const task = await agent.send("Ada");
  await agent.advance("1d");
  expect((await agent.get(task)).state).toBe("failed");
});
`,
    packages: [],
    say: "say a name",
  },

  "ai-sdk": {
    ...MODEL_DRIVEN,
    agent: (name) => `import { openai } from "@ai-sdk/openai";
import { tool } from "ai";
import { fromAiSdk } from "errand/ai-sdk";
import { z } from "zod";

const refund = tool({
  description: "Refunds an order",
  inputSchema: z.object({ euros: z.number() }),
  needsApproval: true,
  execute: ({ euros }) => \`Refunded \${euros} euros\`,
});

${RECORDED}
export default fromAiSdk({
${CARD(name)}
  model: openai.chat("gpt-5-mini"),
  instructions: "Be brief.",
  tools: { refund },
});
`,
    packages: ["@ai-sdk/openai", "ai", "zod"],
  },

  "openai-agents": {
    ...MODEL_DRIVEN,
    agent: (name) => `import { Agent, OpenAIProvider, tool } from "@openai/agents";
import { fromOpenAiAgent } from "errand/openai-agents";
import { z } from "zod";

const refund = tool({
  name: "refund",
  description: "Refunds an order",
  parameters: z.object({ euros: z.number() }),
  needsApproval: true,
  execute: ({ euros }) => \`Refunded \${euros} euros\`,
});

const agent = new Agent({ name: "Support", model: "gpt-5-mini", instructions: "Be brief.", tools: [refund] });

${RECORDED}
export default fromOpenAiAgent(agent, {
${CARD(name)}
  modelProvider: new OpenAIProvider({ useResponses: false }),
});
`,
    packages: ["@openai/agents", "zod"],
  },

  langgraph: {
    ...MODEL_DRIVEN,
    agent: (name) => `import { ChatOpenAI } from "@langchain/openai";
import { fromLangGraph } from "errand/langgraph";
import { createAgent, humanInTheLoopMiddleware, tool } from "langchain";
import { z } from "zod";

const refund = tool(({ euros }) => \`Refunded \${euros} euros\`, {
  name: "refund",
  description: "Refunds an order",
  schema: z.object({ euros: z.number() }),
});

const graph = createAgent({
  model: new ChatOpenAI({ model: "gpt-5-mini" }),
  systemPrompt: "Be brief.",
  tools: [refund],
  middleware: [humanInTheLoopMiddleware({ interruptOn: { refund: true } })],
});

${RECORDED}
export default fromLangGraph(graph, {
${CARD(name)}
});
`,
    packages: ["@langchain/core", "@langchain/langgraph", "@langchain/openai", "langchain", "zod"],
  },
} satisfies Record<string, Template>;
