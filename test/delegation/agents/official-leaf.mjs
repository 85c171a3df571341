// The leaf on the official SDK, which recognises no repeat. The SDK keeps nothing through a restart and resumes no
// work, so the file of tasks and the recovery are this agent's own.
import { randomUUID } from "node:crypto";
import { existsSync, readFileSync, renameSync, writeFileSync } from "node:fs";
import { AgentCard, Task, TaskArtifactUpdateEvent, TaskState, TaskStatusUpdateEvent } from "@a2a-js/sdk";
import { AgentEvent, DefaultRequestHandler, ResultManager, ServerCallContext } from "@a2a-js/sdk/server";
import { agentCardHandler, jsonRpcHandler, UserBuilder } from "@a2a-js/sdk/server/express";
import express from "express";
import { work } from "./work.mjs";

const [port, publicUrl] = process.argv.slice(2);
const FILE = "sdk-tasks.json";
const saved = existsSync(FILE) ? JSON.parse(readFileSync(FILE, "utf8")) : {};
const store = {
  load: async (id) => saved[id] && Task.fromJSON(saved[id]),
  async save(task) {
    saved[task.id] = Task.toJSON(task);
    writeFileSync(`${FILE}.new`, JSON.stringify(saved));
    renameSync(`${FILE}.new`, FILE);
  },
  async list({ contextId }) {
    const tasks = Object.values(saved).filter((task) => !contextId || task.contextId === contextId);
    return { tasks: tasks.map(Task.fromJSON), nextPageToken: "", pageSize: 100, totalSize: tasks.length };
  },
};

function status(ids, state, text) {
  const message = text && { messageId: randomUUID(), role: "ROLE_AGENT", parts: [{ text }] };
  const update = { ...ids, status: { state: `TASK_STATE_${state}`, message, timestamp: new Date().toISOString() } };
  return AgentEvent.statusUpdate(TaskStatusUpdateEvent.fromJSON(update));
}

/** Goes on from the caller's messages so far. */
async function advance(ids, messages, publish) {
  const [scene, answer] = messages.map(({ parts }) => parts[0].content.value);
  await publish(status(ids, "WORKING"));
  await work(answer ? "book" : "search", scene, ids.taskId);
  if (!answer) return publish(status(ids, "INPUT_REQUIRED", "Which depot?"));
  const artifact = { artifactId: "a1", name: "result", parts: [{ text: `Booked ${answer}` }] };
  await publish(AgentEvent.artifactUpdate(TaskArtifactUpdateEvent.fromJSON({ ...ids, artifact })));
  await publish(status(ids, "COMPLETED"));
}

const executor = {
  execute({ taskId, contextId, userMessage, task }, bus) {
    const submitted = Task.fromJSON({ id: taskId, contextId, status: { state: "TASK_STATE_SUBMITTED" } });
    bus.publish(AgentEvent.task(task ?? { ...submitted, history: [userMessage] }));
    const messages = task ? [task.history[0], userMessage] : [userMessage];
    return advance({ taskId, contextId }, messages, (event) => bus.publish(event));
  },
  cancelTask: async (taskId, bus) => bus.publish(status({ taskId, contextId: saved[taskId].contextId }, "CANCELED")),
};

for (const { id, contextId, status, history } of Object.values(saved).map(Task.fromJSON)) {
  if (![TaskState.TASK_STATE_SUBMITTED, TaskState.TASK_STATE_WORKING].includes(status.state)) continue;
  const results = new ResultManager(store, new ServerCallContext());
  const messages = history.filter(({ role }) => role === history[0].role);
  void advance({ taskId: id, contextId }, messages, (event) => results.processEvent(event));
}

const card = AgentCard.fromJSON({
  name: "leaf",
  description: "Does the work",
  version: "1.0.0",
  supportedInterfaces: [{ url: `${publicUrl}/rpc`, protocolBinding: "JSONRPC", protocolVersion: "1.0" }],
  capabilities: { streaming: true },
});
const requestHandler = new DefaultRequestHandler(card, store, executor);
const server = express()
  .use("/.well-known/agent-card.json", agentCardHandler({ agentCardProvider: requestHandler }))
  .use("/rpc", jsonRpcHandler({ requestHandler, userBuilder: UserBuilder.noAuthentication }))
  .listen(Number(port), "127.0.0.1", () => console.log(`listening on ${server.address().port}`));
