/** A stand-in for model providers, on loopback. It speaks Anthropic's Messages, and OpenAI's Responses and Chat Completions. */
import { json } from "node:stream/consumers";
import { listen } from "../trust/support.ts";
import { FORMATS } from "./model-formats.ts";

export const API_KEY = "key-of-the-stand-in";

/**
 * `script(request)` gives each reply. A request is `{ number, format, body, system, said, results, hasFile }`: `said` has the
 * texts of the user and the assistant, and `results` those of the tools' results.
 *
 * A reply is `{ status, headers }`, or `{ reasoning, text, calls, finish, usage, stop }`. `text` is a list of tokens, and
 * `calls` one of `[name, arguments]`. `finish` is "length" or "filter". `stop` ends it before its finish: "hang", "close",
 * "reset" or "error". A token that is a promise is awaited, and not sent.
 */
export async function modelServer(script) {
  const requests = [];
  const { url } = await listen(async (incoming, response) => {
    const format = Object.keys(FORMATS).find((name) => incoming.url.split("?")[0] === `/v1/${name}`);
    const body = await json(incoming);
    const key = incoming.headers["x-api-key"] ?? incoming.headers.authorization?.replace("Bearer ", "");
    const refuse = (status, headers = {}) =>
      response
        .writeHead(status, { "content-type": "application/json", ...headers })
        .end(JSON.stringify({ type: "error", error: { type: "api_error", message: "The provider's own words" } }));
    if (!format || key !== API_KEY) return refuse(format ? 401 : 404);
    const { read, events, whole, error } = FORMATS[format];
    const request = { number: requests.length + 1, format, body, ...read(body), closed: false };
    requests.push(request);
    response.on("close", () => Object.assign(request, { closed: true }));
    const given = await script(request);
    if (given.status) return refuse(given.status, given.headers);

    const calls = (given.calls ?? []).map(([name, input], index) => ({
      id: `call_${request.number}_${index}`,
      name,
      input,
    }));
    const reply = { text: [], usage: [100, 10], ...given, calls, id: request.number };
    if (!body.stream && reply.stop) return reply.stop === "hang" || response.destroy();
    if (!body.stream)
      return response.writeHead(200, { "content-type": "application/json" }).end(JSON.stringify(whole(reply)));
    response.writeHead(200, { "content-type": "text/event-stream" });
    const send = (event) =>
      new Promise((sent) =>
        response.write(
          `${event.type ? `event: ${event.type}\n` : ""}data: ${typeof event === "string" ? event : JSON.stringify(event)}\n\n`,
          sent,
        ),
      );
    for (const event of events(reply)) await (event instanceof Promise ? event : send(event));
    if (reply.stop === "error") await send(error);
    if (reply.stop === "reset") response.destroy();
    else if (reply.stop !== "hang") response.end();
  });
  const baseURL = `${url}/v1`;
  return {
    requests,
    settings: { baseURL, apiKey: API_KEY },
    env: {
      OPENAI_BASE_URL: baseURL,
      OPENAI_API_KEY: API_KEY,
      ANTHROPIC_BASE_URL: baseURL,
      ANTHROPIC_API_KEY: API_KEY,
      OPENAI_AGENTS_DISABLE_TRACING: "1",
      LANGSMITH_TRACING: "false",
    },
  };
}
