// A scripted model on loopback, with the chat API of OpenAI and the API of Gemini.
import { once } from "node:events";
import { createServer } from "node:http";
import { json } from "node:stream/consumers";
import { setTimeout as sleep } from "node:timers/promises";
import { AFTER_REPLY, CHUNKS, QUESTION, REASON, REPLY, THOUGHT } from "./script.mjs";

/** The model's turn, as pieces: `{ thought }`, `{ text }` or `{ call }`. `undefined` is a failure. */
function turnFor(conversation) {
  const said = JSON.stringify(conversation);
  if (said.includes(REPLY)) return [{ text: AFTER_REPLY }];
  if (said.includes('"failure"')) return undefined;
  if (said.includes('"question"')) return [{ call: { name: "ask", args: { message: QUESTION } } }];
  const texts = said.includes('"stream"') ? CHUNKS : [CHUNKS.join("")];
  return [{ thought: THOUGHT }, ...texts.map((text) => ({ text }))];
}

function gemini(pieces) {
  return pieces.map(({ thought, text, call }, at) => {
    const part = call ? { functionCall: call } : thought ? { text: thought, thought: true } : { text };
    const finishReason = at === pieces.length - 1 ? "STOP" : undefined;
    return { candidates: [{ content: { role: "model", parts: [part] }, finishReason }] };
  });
}

function deltaOf({ thought, text, call }) {
  const fields = call && { name: call.name, arguments: JSON.stringify(call.args) };
  const tool_calls = call && [{ index: 0, id: "call_1", type: "function", function: fields }];
  return { role: "assistant", reasoning_content: thought, content: text, tool_calls };
}

function openAi(pieces, streams) {
  const head = { id: "chat_1", created: 1, model: "scripted" };
  const finish_reason = pieces[0].call ? "tool_calls" : "stop";
  if (!streams) {
    const whole = Object.assign({}, ...pieces, { text: pieces.map(({ text = "" }) => text).join("") });
    return [{ ...head, choices: [{ index: 0, message: deltaOf(whole), finish_reason }] }];
  }
  const choices = [...pieces.map((piece) => ({ delta: deltaOf(piece) })), { delta: {}, finish_reason }];
  return choices.map((choice) => ({ ...head, choices: [{ index: 0, ...choice }] }));
}

export async function serveModel() {
  const server = createServer(async (request, response) => {
    const { contents, messages, stream = request.url.includes("alt=sse") } = await json(request);
    const pieces = turnFor(contents ?? messages);
    response.writeHead(pieces ? 200 : 400, {
      "content-type": pieces && stream ? "text/event-stream" : "application/json",
    });
    if (!pieces) return response.end(JSON.stringify({ error: { code: 400, message: REASON } }));
    const events = contents ? gemini(pieces) : openAi(pieces, stream);
    if (!stream) return response.end(JSON.stringify(events.at(-1)));
    for (const event of events) {
      response.write(`data: ${JSON.stringify(event)}\n\n`);
      await sleep(50);
    }
    response.end(contents ? "" : "data: [DONE]\n\n");
  });
  await once(server.listen(0, "127.0.0.1"), "listening");
  return { url: `http://127.0.0.1:${server.address().port}`, close: () => server.close() };
}
