// The floor: node:http alone parses the request and answers with a finished task. It checks nothing and keeps nothing.
import { randomUUID } from "node:crypto";
import { once } from "node:events";
import { createServer } from "node:http";
import { reportToParent } from "./parent.mjs";

function answer({ id, params: { message } }) {
  const task = {
    id: randomUUID(),
    contextId: randomUUID(),
    status: { state: "TASK_STATE_COMPLETED", timestamp: new Date().toISOString() },
    artifacts: [{ artifactId: randomUUID(), name: "result", parts: message.parts }],
    history: [message],
  };
  return JSON.stringify({ jsonrpc: "2.0", id, result: { task } });
}

const server = createServer((request, response) => {
  if (request.method !== "POST") return response.end();
  const chunks = [];
  request.on("data", (chunk) => chunks.push(chunk));
  request.on("end", () => {
    response.setHeader("content-type", "application/json").end(answer(JSON.parse(Buffer.concat(chunks))));
  });
});
await once(server.listen(0, "127.0.0.1"), "listening");
reportToParent({ url: `http://127.0.0.1:${server.address().port}` });
