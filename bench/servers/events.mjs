// An agent that answers every request with a stream of EVENTS events, each chunk in an event of its own.
import { once } from "node:events";
import { createServer } from "node:http";
import { json } from "node:stream/consumers";
import { reportToParent } from "./parent.mjs";

const ids = { taskId: "t1", contextId: "c1" };

function* events(count) {
  yield { task: { id: "t1", contextId: "c1", status: { state: "TASK_STATE_WORKING" } } };
  for (let index = 0; index < count - 2; index++) {
    const artifact = { artifactId: "numbers", parts: [{ text: `${index} ` }] };
    yield { artifactUpdate: { ...ids, artifact, append: index > 0 } };
  }
  yield { statusUpdate: { ...ids, status: { state: "TASK_STATE_COMPLETED" } } };
}

const server = createServer(async (request, response) => {
  const { id } = await json(request);
  response.writeHead(200, { "content-type": "text/event-stream" });
  for (const result of events(Number(process.env.EVENTS))) {
    if (!response.write(`data: ${JSON.stringify({ jsonrpc: "2.0", id, result })}\n\n`)) await once(response, "drain");
  }
  response.end();
});
await once(server.listen(0, "127.0.0.1"), "listening");
reportToParent({ url: `http://127.0.0.1:${server.address().port}` });
