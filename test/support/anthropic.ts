import { once } from "node:events";
import { createServer } from "node:http";
import { json } from "node:stream/consumers";

const KEY = "key-of-the-mock";

/** The events of a Messages stream, up to the last of these tokens. */
export const opening = (inputTokens, ...tokens) => [
  {
    type: "message_start",
    message: { id: "msg_1", model: "mock", role: "assistant", usage: { input_tokens: inputTokens, output_tokens: 1 } },
  },
  { type: "content_block_start", index: 0, content_block: { type: "text", text: "" } },
  ...tokens.map((text) => ({ type: "content_block_delta", index: 0, delta: { type: "text_delta", text } })),
];

export const closing = (outputTokens) => [
  { type: "content_block_stop", index: 0 },
  { type: "message_delta", delta: { stop_reason: "end_turn" }, usage: { output_tokens: outputTokens } },
  { type: "message_stop" },
];

export const OVERLOADED = { type: "error", error: { type: "overloaded_error", message: "Overloaded" } };
/** As the last event, it leaves the stream open. */
export const HANG = { type: "ping" };

/** Anthropic's Messages API on loopback. `env` points the AI SDK at it. */
export async function mockAnthropic() {
  let script = [];
  let requests = [];
  const server = createServer(async (request, response) => {
    const seen = { body: await json(request), closed: false };
    requests.push(seen);
    response.on("close", () => Object.assign(seen, { closed: true }));
    const isKnown = request.url === "/v1/messages" && request.headers["x-api-key"] === KEY;
    const reply = isKnown ? (script.shift() ?? 400) : 401;
    if (typeof reply === "number") {
      const body = { type: "error", error: { type: "api_error", message: "The provider's own words" } };
      return response.writeHead(reply, { "content-type": "application/json" }).end(JSON.stringify(body));
    }
    response.writeHead(200, { "content-type": "text/event-stream" });
    for (const event of reply) response.write(`event: ${event.type}\ndata: ${JSON.stringify(event)}\n\n`);
    if (reply.at(-1) !== HANG) response.end();
  });
  await once(server.listen(0, "127.0.0.1"), "listening");
  return {
    env: { ANTHROPIC_BASE_URL: `http://127.0.0.1:${server.address().port}/v1`, ANTHROPIC_API_KEY: KEY },
    /** Sets the next replies, each a list of events or an HTTP status. Returns the list that their requests go into. */
    willReply(...replies) {
      script = replies;
      requests = [];
      return requests;
    },
    close() {
      server.close();
      server.closeAllConnections();
    },
  };
}
