// The official SDK with its in-memory store. It goes through the same four events as Errand's echo.
import { randomUUID } from "node:crypto";
import { once } from "node:events";
import { AgentCard, TaskState } from "@a2a-js/sdk";
import { AgentEvent, DefaultRequestHandler, InMemoryTaskStore } from "@a2a-js/sdk/server";
import { jsonRpcHandler, UserBuilder } from "@a2a-js/sdk/server/express";
import express from "express";
import { reportToParent } from "./parent.mjs";

const now = (state) => ({ state, timestamp: new Date().toISOString() });

const executor = {
  async execute({ taskId, contextId, userMessage }, bus) {
    const submitted = now(TaskState.TASK_STATE_SUBMITTED);
    const artifact = { artifactId: randomUUID(), name: "result", parts: userMessage.parts };
    bus.publish(AgentEvent.task({ id: taskId, contextId, status: submitted, history: [userMessage], artifacts: [] }));
    bus.publish(AgentEvent.statusUpdate({ taskId, contextId, status: now(TaskState.TASK_STATE_WORKING) }));
    bus.publish(AgentEvent.artifactUpdate({ taskId, contextId, artifact, append: false, lastChunk: true }));
    bus.publish(AgentEvent.statusUpdate({ taskId, contextId, status: now(TaskState.TASK_STATE_COMPLETED) }));
    bus.finished();
  },
  async cancelTask() {},
};

const app = express();
const listener = app.listen(0, "127.0.0.1");
await once(listener, "listening");
const url = `http://127.0.0.1:${listener.address().port}`;

const card = AgentCard.fromJSON({
  name: "Bench",
  description: "Echoes text",
  version: "1.0.0",
  supportedInterfaces: [{ url: `${url}/rpc`, protocolBinding: "JSONRPC", protocolVersion: "1.0" }],
  capabilities: {},
  defaultInputModes: ["text/plain"],
  defaultOutputModes: ["text/plain"],
});
const requestHandler = new DefaultRequestHandler(card, new InMemoryTaskStore(), executor);
app.use("/rpc", jsonRpcHandler({ requestHandler, userBuilder: UserBuilder.noAuthentication }));
reportToParent(url);
