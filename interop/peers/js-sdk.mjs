import * as sdk from "@a2a-js/sdk";
import { ClientFactory } from "@a2a-js/sdk/client";
import { AgentEvent, DefaultRequestHandler, InMemoryTaskStore } from "@a2a-js/sdk/server";
import { agentCardHandler, jsonRpcHandler, UserBuilder } from "@a2a-js/sdk/server/express";
import { ABOUT, CARD_PATH, converse, ERRAND_URL, listen, play, report } from "./peer.mjs";

const messageOf = (role, text) => ({ messageId: crypto.randomUUID(), role, parts: [{ text }] });
const textOf = (holder) => holder?.parts?.map(({ text = "" }) => text).join("");
const stateOf = (name) => `TASK_STATE_${name.toUpperCase().replace("-", "_")}`;

async function execute({ taskId, contextId, userMessage, task }, bus) {
  const ids = { taskId, contextId };
  bus.publish(AgentEvent.task(sdk.Task.fromJSON({ id: taskId, contextId, status: { state: stateOf("working") } })));
  await play(textOf(sdk.Message.toJSON(userMessage)), task !== undefined, {
    chunk(text, append) {
      const update = { ...ids, artifact: { artifactId: "a", parts: [{ text }] }, append };
      bus.publish(AgentEvent.artifactUpdate(sdk.TaskArtifactUpdateEvent.fromJSON(update)));
    },
    status(name, text) {
      const status = { state: stateOf(name), message: text && messageOf("ROLE_AGENT", text) };
      bus.publish(AgentEvent.statusUpdate(sdk.TaskStatusUpdateEvent.fromJSON({ ...ids, status })));
    },
  });
}

const { app, url } = await listen();
const card = sdk.AgentCard.fromJSON({
  ...ABOUT,
  supportedInterfaces: [{ url, protocolBinding: "JSONRPC", protocolVersion: "1.0" }],
  capabilities: { streaming: true },
});
const requestHandler = new DefaultRequestHandler(card, new InMemoryTaskStore(), { execute });
app.use(CARD_PATH, agentCardHandler({ agentCardProvider: requestHandler }));
app.use(jsonRpcHandler({ requestHandler, userBuilder: UserBuilder.noAuthentication }));

const client = await new ClientFactory().createFromUrl(ERRAND_URL);
async function* send(text, ids) {
  const request = sdk.SendMessageRequest.fromJSON({ message: { ...messageOf("ROLE_USER", text), ...ids } });
  for await (const event of client.sendMessageStream(request)) {
    const [fields] = Object.values(sdk.StreamResponse.toJSON(event));
    const { id, taskId = id, contextId, status, artifact, artifacts } = fields;
    const state = ["failed", "input-required"].find((name) => stateOf(name) === status?.state);
    const chunk = textOf(artifact ?? artifacts?.[0]);
    yield { ids: { taskId, contextId }, state, words: textOf(status?.message), chunk };
  }
}
await report(url, (name) => converse(name, send));
