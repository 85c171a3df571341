import { ChatAnthropic } from "@langchain/anthropic";
import { tool } from "@langchain/core/tools";
import { interrupt } from "@langchain/langgraph";
import { createReactAgent } from "@langchain/langgraph/prebuilt";
import { ChatOpenAI } from "@langchain/openai";
import { fromLangGraph } from "errand/langgraph";
import { createAgent, humanInTheLoopMiddleware } from "langchain";
import { z } from "zod";
import { callShop } from "./shop.mjs";

const { PROVIDER, GRAPH, OPENAI_BASE_URL: baseURL, OPENAI_API_KEY: apiKey } = process.env;
const model =
  PROVIDER === "openai"
    ? new ChatOpenAI({ model: "gpt-5", apiKey, configuration: { baseURL } })
    : new ChatAnthropic({ model: "claude-haiku-4-5", apiKey, anthropicApiUrl: new URL(baseURL).origin });

const toolsWith = (refund) => [
  tool(callShop("look_up"), { name: "look_up", schema: z.object({ parcel: z.string() }) }),
  tool(refund, { name: "refund", schema: z.object({ amount: z.number() }) }),
];
const askFirst = (input) =>
  interrupt(`May I refund ${input.amount}?`, { responseSchema: z.boolean() }) ? callShop("refund")(input) : "Declined";

// createReactAgent runs parallel tools in one node, and createAgent gives each a node of its own.
const graph =
  GRAPH === "createReactAgent"
    ? createReactAgent({ llm: model, tools: toolsWith(askFirst) })
    : createAgent({
        model,
        tools: toolsWith(callShop("refund")),
        middleware: [humanInTheLoopMiddleware({ interruptOn: { refund: true } })],
      });

export default fromLangGraph(graph, { name: "Support", description: "Refunds parcels" });
