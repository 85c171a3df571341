import { A2AAgent } from "@mastra/core/a2a";
import { Agent } from "@mastra/core/agent";
import { Mastra } from "@mastra/core/mastra";
import { InMemoryStore } from "@mastra/core/storage";
import { createTool } from "@mastra/core/tools";
import { MastraServer } from "@mastra/express";
import { InMemoryTaskStore } from "@mastra/server/a2a/store";
import express from "express";
import { z } from "zod";
import { ABOUT, CARD_PATH, ERRAND_URL, listen, MODEL_URL, report, SCRIPT } from "./peer.mjs";

const ask = createTool({
  id: "ask",
  description: "Asks the caller",
  inputSchema: z.object({ message: z.string() }),
  execute: ({ message }, { agent }) => (agent.resumeData ? { answer: agent.resumeData } : agent.suspend({ message })),
});
const model = { id: "local/scripted", url: MODEL_URL, apiKey: "none" };
const tides = new Agent({ ...ABOUT, id: "tides", instructions: "Be brief.", model, tools: { ask } });
const { app, url } = await listen();
app.use(express.json());
const mastra = new Mastra({ agents: { tides }, storage: new InMemoryStore(), logger: false });
await new MastraServer({ app, mastra, taskStore: new InMemoryTaskStore() }).init();

await report(`${url}/api/.well-known/tides/agent-card.json`, async (name) => {
  const remote = new A2AAgent({ url: ERRAND_URL + CARD_PATH });
  const runId = crypto.randomUUID();
  if (name === "stream") {
    const output = await remote.stream(name);
    let chunks = 0;
    for await (const { type } of output.fullStream) if (type === "text-delta") chunks++;
    return { text: await output.text, chunks };
  }
  const { text, task } = await remote.generate(name, { runId });
  const words = task?.status.message?.parts[0].text;
  if (task?.status.state === "failed") return { error: words };
  if (task?.status.state !== "input-required") return { text };
  return { question: words, text: (await remote.resumeGenerate(SCRIPT.REPLY, { runId })).text };
});
