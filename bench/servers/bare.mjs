// The floor: node:http alone parses the request and answers with a finished task, or a stream of tokens.
// It checks nothing and keeps nothing.
import { randomUUID } from "node:crypto";
import { once } from "node:events";
import { createServer } from "node:http";
import { generateTokens } from "../words.mjs";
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

async function stream({ id, params: { message } }, response) {
  const [taskId, contextId, artifactId] = [randomUUID(), randomUUID(), randomUUID()];
  const send = (result) => response.write(`data: ${JSON.stringify({ jsonrpc: "2.0", id, result })}\n\n`);
  response.setHeader("content-type", "text/event-stream");
  send({ task: { id: taskId, contextId, status: { state: "TASK_STATE_WORKING" } } });
  let append = false;
  for await (const text of generateTokens(message.parts[0].data)) {
    send({ artifactUpdate: { taskId, contextId, artifact: { artifactId, parts: [{ text }] }, append } });
    append = true;
  }
  send({ statusUpdate: { taskId, contextId, status: { state: "TASK_STATE_COMPLETED" } } });
  response.end();
}

const server = createServer((request, response) => {
  if (request.method !== "POST") return response.end();
  const chunks = [];
  request.on("data", (chunk) => chunks.push(chunk));
  request.on("end", () => {
    const call = JSON.parse(Buffer.concat(chunks));
    if (call.method === "SendStreamingMessage") stream(call, response);
    else response.setHeader("content-type", "application/json").end(answer(call));
  });
});
await once(server.listen(0, "127.0.0.1"), "listening");
reportToParent({ url: `http://127.0.0.1:${server.address().port}` });
