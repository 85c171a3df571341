/** One tool loop on a model that answers at once: as a durable agent, and on the bare AI SDK behind node:http. */
import { once } from "node:events";
import { createServer } from "node:http";
import { text as readText } from "node:stream/consumers";
import { stepCountIs, streamText, tool } from "ai";
import { z } from "zod";
import { serve } from "../../dist/index.js";
import { fromAiSdk } from "../../dist/integrations/ai-sdk/index.js";
import { textOf } from "../words.mjs";
import { reportToParent } from "./parent.mjs";

const usage = { inputTokens: { total: 100 }, outputTokens: { total: 10 } };

/** The message is the number of calls to make. Each but the last calls the tool. */
function* answer(prompt) {
  const call = (prompt.length + 1) / 2;
  const isLast = call >= Number(prompt[0].content[0].text);
  yield { type: "text-start", id: "t" };
  yield { type: "text-delta", id: "t", delta: `call ${call} ` };
  yield { type: "text-end", id: "t" };
  if (!isLast) yield { type: "tool-call", toolCallId: `c${call}`, toolName: "read", input: `{"page":${call}}` };
  yield { type: "finish", finishReason: { unified: isLast ? "stop" : "tool-calls" }, usage };
}

const settings = {
  model: {
    specificationVersion: "v3",
    provider: "bench",
    modelId: "instant",
    supportedUrls: {},
    doStream: async ({ prompt }) => ({ stream: ReadableStream.from(answer(prompt)) }),
  },
  tools: {
    read: tool({
      inputSchema: z.object({ page: z.number() }),
      execute: ({ page }) => textOf({ seed: page, tokens: 200 }),
    }),
  },
  stopWhen: stepCountIs(1000),
};

if (process.env.BARE) {
  const server = createServer({ noDelay: true }, async (request, response) => {
    const prompt = JSON.parse(await readText(request)).params.message.parts[0].text;
    for await (const text of streamText({ ...settings, prompt }).textStream) response.write(JSON.stringify({ text }));
    response.end();
  });
  await once(server.listen(0, "127.0.0.1"), "listening");
  reportToParent({ url: `http://127.0.0.1:${server.address().port}` }, () => server.close());
} else {
  const server = await serve(fromAiSdk({ name: "Loop", description: "Calls a tool", ...settings }), {
    port: 0,
    grpcPort: false,
  });
  reportToParent({ url: server.localUrl }, () => server.close());
}
