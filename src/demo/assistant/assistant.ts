/** A tool loop on the AI SDK. */
import { type LanguageModel, tool } from "ai";
import { z } from "zod";
import type { Agent } from "../../agent/definition.ts";
import { fromAiSdk } from "../../integrations/ai-sdk/index.ts";
import { PARCELS } from "../parcels.ts";

const trace = tool({
  description: "Finds a parcel by its id",
  inputSchema: z.object({ id: z.string() }),
  execute({ id }) {
    const parcel = PARCELS.find((one) => one.id === id);
    if (!parcel) throw new Error(`There is no parcel ${id}.`);
    return parcel;
  },
});

const refund = tool({
  description: "Refunds part of a late parcel's price",
  inputSchema: z.object({ id: z.string(), euros: z.number().positive() }),
  needsApproval: true,
  execute: ({ id, euros }) => ({ id, refunded: euros }),
});

/** `modelName` tells the reader of the card which model answers. */
export function assistantOn(model: LanguageModel, modelName: string): Agent {
  const description = `Traces a late parcel and refunds it once you approve. It is a tool loop on ${modelName}.`;
  return fromAiSdk({
    name: "Assistant",
    description,
    skills: [{ id: "refund", description, tags: ["tool loop"], examples: ["Where is PKG-1042?"] }],
    model,
    instructions:
      "You help a shop's customers. Trace a late parcel, and refund 5 euros for each day that it is late. Be brief.",
    tools: { trace, refund },
    budget: { tokens: 50_000 },
  });
}
