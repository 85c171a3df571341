import { Gemini, InMemoryRunner, LlmAgent, LongRunningFunctionTool, RemoteA2AAgent, toA2a } from "@google/adk";
import { z } from "zod";
import { ABOUT, ERRAND_URL, listen, MODEL_URL, report, SCRIPT } from "./peer.mjs";

process.env.GOOGLE_GEMINI_BASE_URL = MODEL_URL;
const ask = new LongRunningFunctionTool({
  name: "ask",
  description: "Asks the caller",
  parameters: z.object({ message: z.string() }),
  execute: () => undefined,
});
const agent = new LlmAgent({ ...ABOUT, model: new Gemini({ model: "gemini-scripted", apiKey: "none" }), tools: [ask] });
const { app, port, url } = await listen();
await toA2a(agent, { app, host: "127.0.0.1", port, allowUnauthenticated: true });

await report(url, async (name) => {
  const runner = new InMemoryRunner({ agent: new RemoteA2AAgent({ name: "errand", agentCard: ERRAND_URL }) });
  const { id: sessionId } = await runner.sessionService.createSession({ appName: runner.appName, userId: "user" });
  const turn = async (text) => {
    const seen = { text: "", chunks: 0 };
    const newMessage = { role: "user", parts: [{ text }] };
    for await (const { content, partial, errorMessage } of runner.runAsync({ userId: "user", sessionId, newMessage })) {
      if (errorMessage) seen.error = errorMessage;
      if (partial) seen.chunks++;
      else if (content?.role === "model") seen.text += content.parts.map(({ text = "" }) => text).join("");
    }
    return seen;
  };
  const first = await turn(name);
  return name === "question" ? { ...(await turn(SCRIPT.REPLY)), question: first.text } : first;
});
