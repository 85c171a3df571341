import { Agent, OpenAIProvider, tool } from "@openai/agents";
import { fromOpenAiAgent } from "errand/openai-agents";
import { z } from "zod";
import { callShop } from "./shop.mjs";

const shopTool = (name, shape, needsApproval) =>
  tool({ name, description: name, parameters: z.object(shape), needsApproval, execute: callShop(name) });

const support = new Agent({
  name: "Support",
  model: "gpt-5",
  instructions: "Be brief.",
  tools: [shopTool("look_up", { parcel: z.string() }, false), shopTool("refund", { amount: z.number() }, true)],
});

export default fromOpenAiAgent(support, {
  description: "Refunds parcels",
  modelProvider: new OpenAIProvider({
    baseURL: process.env.OPENAI_BASE_URL,
    apiKey: process.env.OPENAI_API_KEY,
    useResponses: process.env.API === "Responses",
  }),
});
