import { anthropic } from "@ai-sdk/anthropic";
import { openai } from "@ai-sdk/openai";
import { tool } from "ai";
import { fromAiSdk } from "errand/ai-sdk";
import { z } from "zod";
import { callShop } from "./shop.mjs";

const refund = { inputSchema: z.object({ amount: z.number() }), execute: callShop("refund") };
const bySetting = process.env.APPROVAL === "toolApproval";

export default fromAiSdk({
  name: "Support",
  description: "Refunds parcels",
  model: process.env.PROVIDER === "openai" ? openai("gpt-5") : anthropic("claude-haiku-4-5"),
  instructions: "Be brief.",
  tools: {
    look_up: tool({ inputSchema: z.object({ parcel: z.string() }), execute: callShop("look_up") }),
    refund: tool({ ...refund, needsApproval: !bySetting }),
  },
  ...(bySetting && { toolApproval: { refund: ({ amount }) => (amount > 100 ? "user-approval" : "approved") } }),
});
