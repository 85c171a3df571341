import { Agent, tool } from "@strands-agents/sdk";
import { A2AAgent } from "@strands-agents/sdk/a2a";
import { A2AExpressServer } from "@strands-agents/sdk/a2a/express";
import { OpenAIModel } from "@strands-agents/sdk/models/openai";
import { z } from "zod";
import { ABOUT, ERRAND_URL, listen, MODEL_URL, report, SCRIPT } from "./peer.mjs";

const model = new OpenAIModel({
  api: "chat",
  modelId: "scripted",
  apiKey: "none",
  clientConfig: { baseURL: MODEL_URL },
});
const ask = tool({
  name: "ask",
  description: "Asks the caller",
  inputSchema: z.object({ message: z.string() }),
  callback: ({ message }, context) => context.interrupt({ name: "ask", reason: message }),
});
const { app, url } = await listen();
const agentFactory = () => new Agent({ model, tools: [ask], printer: false });
app.use(new A2AExpressServer({ ...ABOUT, httpUrl: url, agentFactory }).createMiddleware());

await report(url, async (name) => {
  const remote = new A2AAgent({ url: ERRAND_URL });
  const turn = async (text) => {
    const seen = { chunks: 0 };
    for await (const { event, result } of remote.stream(text)) {
      if (event?.kind === "artifact-update") seen.chunks++;
      if (result) seen.text = result.toString();
    }
    return seen;
  };
  const first = await turn(name);
  // Its result has no state, so a failure's reason comes as the text.
  if (name === "failure") return { error: first.text };
  return name === "question" ? { ...(await turn(SCRIPT.REPLY)), question: first.text } : first;
});
