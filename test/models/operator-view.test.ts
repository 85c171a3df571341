import { createOpenAI } from "@ai-sdk/openai";
import { tool as graphTool } from "@langchain/core/tools";
import { ChatOpenAI } from "@langchain/openai";
import { Agent, tool as agentsTool, OpenAIProvider, setTraceProcessors } from "@openai/agents";
import { tool } from "ai";
import { fromAiSdk } from "errand/ai-sdk";
import { fromLangGraph } from "errand/langgraph";
import { fromOpenAiAgent } from "errand/openai-agents";
import { createAgent } from "langchain";
import { expect, test, vi } from "vitest";
import { z } from "zod";
import { operated } from "../operator/support.ts";
import { modelServer } from "../support/models.ts";
import { textOf } from "../support/rpc.ts";

vi.hoisted(() => {
  process.env.OPENAI_AGENTS_DISABLE_TRACING = "1";
  for (const name of ["LANGSMITH_TRACING", "LANGSMITH_TRACING_V2", "LANGCHAIN_TRACING", "LANGCHAIN_TRACING_V2"])
    delete process.env[name];
});
setTraceProcessors([]);

const CARD = { name: "Desk", description: "Finds parcels", prices: { currency: "USD", input: 1000, output: 10_000 } };
const schema = z.object({ parcel: z.string() });
const execute = () => "In Rome";

const FRAMEWORKS = {
  "AI SDK": (settings) =>
    fromAiSdk({
      ...CARD,
      model: createOpenAI(settings).chat("gpt-5"),
      tools: { look: tool({ inputSchema: schema, execute }) },
    }),
  "OpenAI Agents": (settings) => {
    const tools = [agentsTool({ name: "look", description: "", parameters: schema, execute })];
    const modelProvider = new OpenAIProvider({ ...settings, useResponses: false });
    return fromOpenAiAgent(new Agent({ name: "Desk", model: "gpt-5", tools }), { ...CARD, modelProvider });
  },
  LangGraph: ({ baseURL, apiKey }) => {
    const model = new ChatOpenAI({ model: "gpt-5", apiKey, useResponsesApi: false, configuration: { baseURL } });
    const tools = [graphTool(execute, { name: "look", description: "Looks", schema })];
    return fromLangGraph(createAgent({ model, tools }), CARD);
  },
};

test.each(Object.entries(FRAMEWORKS))(
  "%s: a later turn of a chat is run again from its tool call",
  async (name, define) => {
    let answers = 0;
    const { settings, requests } = await modelServer(({ number }) =>
      number === 2 ? { text: ["Looking."], calls: [["look", { parcel: "P1" }]] } : { text: [`Answer ${++answers}`] },
    );
    const { ann, call, until } = await operated(define(settings));
    const { contextId } = await ann.send("Hello");
    const { id } = await ann.send("Where is P1?", { contextId });
    const { steps } = await call(`tasks/${id}/steps`);
    const again = async (step) => {
      const { confirm } = await call(`tasks/${id}/rerun`, { step, dryRun: true });
      const { task } = await call(`tasks/${id}/rerun`, { step, confirm });
      await until(task.id, "COMPLETED");
      return textOf((await ann.get(task.id)).artifacts[0]);
    };
    if (name === "LangGraph") {
      await expect(again("look")).rejects.toThrow(/checkpoints cannot be turned back.*step "begin turn"/);
      expect(await again(steps[0].key)).toBe("Answer 3");
    } else {
      expect(await again("look")).toBe("Looking.\n\nAnswer 3");
      expect([requests.length, requests[3].body]).toEqual([4, requests[2].body]);
    }
  },
);

test.each(Object.entries(FRAMEWORKS))(
  "%s: a model call has its messages, tool calls, tokens and price",
  async (_, define) => {
    const { settings } = await modelServer(({ number }) =>
      number === 1 ? { calls: [["look", { parcel: "P1" }]] } : { text: ["It is ", "in Rome"] },
    );
    const { ann, call } = await operated(define(settings));
    const { id } = await ann.send(`Where is P1? My key is sk-${"a1".repeat(16)}`);
    const calls = (await call(`tasks/${id}/steps`)).steps.filter(({ name }) => name === "model");
    const usage = { model: "gpt-5", tokens: { input: 100, output: 10 }, cost: { tokens: 110, USD: 0.2 } };
    expect(calls).toMatchObject([
      {
        toolCalls: [{ name: "look", input: '{"parcel":"P1"}' }],
        attempts: [{ model: { ...usage, messages: [{ content: "Where is P1? My key is ***" }] } }],
      },
      {
        toolCalls: [],
        attempts: [
          { model: { ...usage, text: "It is in Rome", messages: [{ content: expect.stringContaining("In Rome") }] } },
        ],
      },
    ]);
  },
);
