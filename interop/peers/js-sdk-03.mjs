import { ClientFactory } from "@a2a-js/sdk/client";
import { DefaultRequestHandler, InMemoryTaskStore } from "@a2a-js/sdk/server";
import { agentCardHandler, jsonRpcHandler, UserBuilder } from "@a2a-js/sdk/server/express";
import { ABOUT, CARD_PATH, converse, ERRAND_URL, listen, play, report } from "./peer.mjs";

const partsOf = (text) => [{ kind: "text", text }];
const messageOf = (role, text) => ({ kind: "message", messageId: crypto.randomUUID(), role, parts: partsOf(text) });
const textOf = (holder) => holder?.parts.map(({ text = "" }) => text).join("");

async function execute({ taskId, contextId, userMessage, task }, bus) {
  const publish = (kind, fields) => bus.publish({ kind, taskId, contextId, ...fields });
  bus.publish({ ...task, kind: "task", id: taskId, contextId, status: { state: "working" } });
  await play(textOf(userMessage), task !== undefined, {
    chunk: (text, append) =>
      publish("artifact-update", { artifact: { artifactId: "a", parts: partsOf(text) }, append }),
    status: (state, text) =>
      publish("status-update", { status: { state, message: text && messageOf("agent", text) }, final: true }),
  });
  bus.finished();
}

const { app, url } = await listen();
const card = { ...ABOUT, version: "1", protocolVersion: "0.3.0", url, capabilities: { streaming: true }, skills: [] };
const requestHandler = new DefaultRequestHandler(card, new InMemoryTaskStore(), { execute });
app.use(CARD_PATH, agentCardHandler({ agentCardProvider: requestHandler }));
app.use(jsonRpcHandler({ requestHandler, userBuilder: UserBuilder.noAuthentication }));

const client = await new ClientFactory().createFromUrl(ERRAND_URL);
async function* send(text, ids) {
  for await (const event of client.sendMessageStream({ message: { ...messageOf("user", text), ...ids } })) {
    const { id, taskId = id, contextId, status, artifact, artifacts } = event;
    const chunk = textOf(artifact ?? artifacts?.[0]);
    yield { ids: { taskId, contextId }, state: status?.state, words: textOf(status?.message), chunk };
  }
}
await report(url, (name) => converse(name, send));
