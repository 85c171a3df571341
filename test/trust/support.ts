import { once } from "node:events";
import { createServer } from "node:http";
import { text } from "node:stream/consumers";
import { defineAgent } from "errand";
import { decodeJwt } from "jose";
import { onTestFinished, poll } from "../support/current-test.ts";

export const LOOPBACK = { allowOutbound: ["127.0.0.1"] };
export const secretOf = (name) => name.padEnd(32, "-");

export const agentOf = (definition) =>
  defineAgent({
    name: "Desk",
    description: "An agent under test",
    ...(typeof definition === "function" ? { run: definition } : definition),
  });

/** A server on loopback until the test ends. */
export async function listen(handler, port = 0) {
  const server = createServer(handler);
  await once(server.listen(port, "127.0.0.1"), "listening");
  const close = () => {
    server.close();
    server.closeAllConnections();
  };
  onTestFinished(close);
  return { url: `http://127.0.0.1:${server.address().port}`, port: server.address().port, close };
}

/** A webhook that keeps what it is sent. `answer` gives each POST's status, or its status and headers. */
export async function webhook(answer = () => 200, port = 0) {
  const attempts = [];
  const server = await listen(async (request, response) => {
    const raw = await text(request);
    const jwt = request.headers["errand-notification-signature"];
    const { headers, method, url } = request;
    const attempt = { method, url, headers, raw, jwt, body: raw && JSON.parse(raw), claims: jwt && decodeJwt(jwt) };
    attempts.push(attempt);
    const [status, responseHeaders, body] = [await answer(attempt, attempts.length)].flat();
    attempt.status = status;
    response.writeHead(status, responseHeaders).end(body);
  }, port);
  const taken = () => attempts.filter(({ method, status }) => method === "POST" && status < 300);
  const outline = () => taken().map(({ body }) => outlineOf(body));
  return {
    ...server,
    url: `${server.url}/hook`,
    attempts,
    taken,
    outline,
    until: (last) => poll(outline).toContain(last),
  };
}

function outlineOf({ task, statusUpdate, artifactUpdate, status }) {
  if (artifactUpdate) return `artifact ${artifactUpdate.artifact.parts.map(({ text }) => text).join("")}`;
  return (status ?? (task ?? statusUpdate).status).state.replace("TASK_STATE_", "");
}
