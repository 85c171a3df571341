import { once } from "node:events";
import { createServer } from "node:http";
import { json } from "node:stream/consumers";
import { onTestFinished } from "vitest";
import { gate, serveForTest } from "../../support/server.ts";

/** A real server for an agent, from its `run` alone or from more of a definition. */
export function served(definition, options = {}) {
  const given = typeof definition === "function" ? { run: definition } : definition;
  return serveForTest({ name: "Test", description: "An agent under test", ...given }, options);
}

export async function asker(task) {
  await task.artifact("plan", `Plan for ${task.input.text}\n`);
  const { text } = await task.ask("depot", "Which depot?");
  return `Sent to ${text}`;
}

/** A server whose tasks stream "North", and then "wind" once the test has called `finish`. */
export async function slow() {
  const { open, opened } = gate();
  const server = await served(async (task) => {
    await task.progress("Reading the vane");
    await task.artifact("report", async function* () {
      yield "North";
      await opened;
      yield "wind";
    });
  });
  return { ...server, finish: open };
}

const IDS = { taskId: "t1", contextId: "c1" };

const statusOf = (state, text) => ({
  state: `TASK_STATE_${state}`,
  message: text && { messageId: `m-${state}`, role: "ROLE_AGENT", parts: [{ text }] },
});

export const task = (state, fields = {}, text = undefined) => ({
  task: { id: "t1", contextId: "c1", status: statusOf(state, text), ...fields },
});

export const status = (state, text = undefined, metadata = undefined) => ({
  statusUpdate: { ...IDS, status: statusOf(state, text), metadata },
});

export const chunk = (artifactId, text, flags = {}) => ({
  artifactUpdate: { ...IDS, artifact: { artifactId, parts: [{ text }] }, ...flags },
});

/**
 * A JSON-RPC agent that does just what `handle` says. That gets `{ method, params, response, emit }`, and returns a
 * result, or an array of them for a stream, or nothing when it sees to the response itself.
 */
export async function mock(handle, { streaming = true, name = "Mock" } = {}) {
  const requests = [];
  const fetched = [];
  const server = createServer(async (request, response) => {
    const reply = (body) => response.writeHead(200, { "content-type": "application/json" }).end(JSON.stringify(body));
    if (request.method === "GET") {
      fetched.push(request.url);
      return reply(card);
    }
    const { id, method, params } = await json(request);
    requests.push({ method, ...params });
    const emit = (result) => {
      if (!response.headersSent) response.writeHead(200, { "content-type": "text/event-stream" });
      response.write(`data: ${JSON.stringify({ jsonrpc: "2.0", id, result })}\n\n`);
    };
    const result = await handle({ method, params, response, emit });
    if (Array.isArray(result)) {
      result.forEach(emit);
      response.end();
    } else if (result) {
      reply({ jsonrpc: "2.0", id, ...(result.error ? result : { result }) });
    }
  });
  await once(server.listen(0, "127.0.0.1"), "listening");
  const close = () => {
    server.close();
    server.closeAllConnections();
  };
  onTestFinished(close);
  const url = `http://127.0.0.1:${server.address().port}`;
  const card = {
    name,
    description: "A mock",
    version: "1",
    supportedInterfaces: [{ url: `${url}/rpc`, protocolBinding: "JSONRPC", protocolVersion: "1.0" }],
    capabilities: { streaming },
    defaultInputModes: ["*/*"],
    defaultOutputModes: ["*/*"],
    skills: [],
  };
  return { url, requests, fetched, close };
}

/** An agent whose task completes at once with these artifacts. */
export const delivering = (artifacts) => mock(() => [task("COMPLETED", { artifacts })]);
