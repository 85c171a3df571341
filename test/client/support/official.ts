/** Servers built on the official SDK, which do what `script.ts` describes. */
import { randomUUID } from "node:crypto";
import { setMaxListeners } from "node:events";
import { promisify } from "node:util";
import * as sdk from "@a2a-js/sdk";
import { AgentEvent, DefaultRequestHandler, InMemoryTaskStore } from "@a2a-js/sdk/server";
import { agentCardHandler, jsonRpcHandler, restHandler, UserBuilder } from "@a2a-js/sdk/server/express";
import { A2AService, grpcService } from "@a2a-js/sdk/server/grpc";
import { Server, ServerCredentials } from "@grpc/grpc-js";
import * as old from "a2a-sdk-03/server";
import * as oldExpress from "a2a-sdk-03/server/express";
import express from "express";
import { onTestFinished, vi } from "vitest";
import { listen } from "./sockets.ts";

const CARD_PATH = "/.well-known/agent-card.json";
const COMMON = {
  name: "Clerk",
  description: "Does as the test says",
  version: "1.0.0",
  defaultInputModes: ["*/*"],
  defaultOutputModes: ["*/*"],
  skills: [],
};

const CURRENT = {
  text: (text) => ({ content: { $case: "text", value: text } }),
  textOf: ({ parts }) => parts[0].content?.value,
  state: (name) => sdk.TaskState[`TASK_STATE_${name.toUpperCase().replace("-", "_")}`],
  message: (fields) => ({ ...fields, role: sdk.Role.ROLE_AGENT }),
  // Through the codec, which fills in the fields that protobuf needs.
  event(kind, fields) {
    const codec = {
      task: sdk.Task,
      message: sdk.Message,
      statusUpdate: sdk.TaskStatusUpdateEvent,
      artifactUpdate: sdk.TaskArtifactUpdateEvent,
    }[kind];
    return AgentEvent[kind](codec.fromJSON(codec.toJSON(fields)));
  },
};

const OLD = {
  text: (text) => ({ kind: "text", text }),
  textOf: ({ parts }) => parts[0].text,
  state: (name) => name,
  message: (fields) => ({ ...fields, kind: "message", role: "agent" }),
  event: (kind, fields) => ({ ...fields, kind: kind.replace("Update", "-update") }),
};

function executor(dialect, script) {
  // The SDK logs every notification, and every error that it answers with.
  const logs = ["info", "warn", "error"].map((level) => vi.spyOn(console, level).mockImplementation(() => {}));
  onTestFinished(() => {
    for (const log of logs) log.mockRestore();
  });
  const contexts = new Map();
  const publisher = (bus, taskId, contextId) => {
    const publish = (kind, fields) => bus.publish(dialect.event(kind, fields));
    const message = (text) => dialect.message({ messageId: randomUUID(), contextId, parts: [dialect.text(text)] });
    const statusOf = (state, text) => ({
      state: dialect.state(state),
      message: text && message(text),
      timestamp: new Date().toISOString(),
    });
    return {
      reply: (text) => publish("message", message(text)),
      task: (status = statusOf("submitted")) => publish("task", { id: taskId, contextId, status }),
      status(state, text = undefined) {
        const final = !["working", "auth-required"].includes(state);
        publish("statusUpdate", { taskId, contextId, status: statusOf(state, text), final });
      },
      artifact: (parts, append = false) =>
        publish("artifactUpdate", { taskId, contextId, artifact: { artifactId: "a1", name: "result", parts }, append }),
    };
  };
  return {
    async execute({ taskId, contextId, userMessage, task }, bus) {
      contexts.set(taskId, contextId);
      // It keeps listening for each subscriber that was cut off.
      setMaxListeners(0, bus);
      const out = publisher(bus, taskId, contextId);
      const text = dialect.textOf(userMessage);
      script.heard?.push({ text, taskId, contextId });
      if (text === "hello") return out.reply("Hello to you");
      // A stream must begin with the task, and here that is still in the state which the message answers.
      out.task(task?.status);
      out.status("working");
      if (task) {
        out.artifact([dialect.text(`To ${text}`)]);
      } else if (text === "ask") {
        return out.status("input-required", "Which depot?");
      } else if (text === "reject") {
        return out.status("rejected", "Not today");
      } else if (text === "fail") {
        return out.status("failed", "Out of stock");
      } else if (text === "sign in") {
        out.status("auth-required", "Sign in first");
        await script.opened;
        out.artifact([dialect.text("Signed in")]);
      } else if (text === "stream") {
        let count = 0;
        for await (const chunk of script.chunks()) out.artifact([dialect.text(chunk)], count++ > 0);
      } else {
        out.artifact(userMessage.parts);
      }
      out.status("completed");
    },
    cancelTask: async (taskId, bus) => publisher(bus, taskId, contexts.get(taskId)).status("canceled"),
  };
}

/** With none given, the SDK uses its own sender. */
const senderFor = (pushes) => (pushes ? undefined : { send: async () => {} });

export async function serveOfficial(script, { tenant = undefined, pushes = false } = {}) {
  const app = express();
  const { url } = await listen(app);
  const grpc = new Server();
  onTestFinished(() => grpc.forceShutdown());
  const grpcPort = await promisify(grpc.bindAsync.bind(grpc))("127.0.0.1:0", ServerCredentials.createInsecure());
  const addresses = { JSONRPC: `${url}/rpc`, "HTTP+JSON": `${url}/rest`, GRPC: `127.0.0.1:${grpcPort}` };
  const card = sdk.AgentCard.fromJSON({
    ...COMMON,
    supportedInterfaces: Object.entries(addresses).map(([protocolBinding, url]) => ({
      url,
      protocolBinding,
      protocolVersion: "1.0",
      tenant,
    })),
    capabilities: { streaming: true, pushNotifications: true, extendedAgentCard: true },
  });
  const extended = async () => ({ ...card, description: "For friends" });
  const store = new InMemoryTaskStore();
  const agent = executor(CURRENT, script);
  const sender = senderFor(pushes);
  const requestHandler = new DefaultRequestHandler(card, store, agent, undefined, undefined, sender, extended);
  const options = { requestHandler, userBuilder: UserBuilder.noAuthentication };
  app.use(CARD_PATH, agentCardHandler({ agentCardProvider: requestHandler, cache: { maxAge: 0 } }));
  app.use("/rpc", jsonRpcHandler(options));
  app.use("/rest", restHandler(options));
  grpc.addService(A2AService, grpcService(options));
  return { url };
}

export async function serveOfficial03(script, { pushes = false, pollsOnly = false } = {}) {
  const app = express();
  const { url } = await listen(app);
  const card = {
    ...COMMON,
    protocolVersion: "0.3.0",
    url: `${url}/rpc`,
    capabilities: { streaming: !pollsOnly, pushNotifications: !pollsOnly },
    supportsAuthenticatedExtendedCard: true,
  };
  const extended = async () => ({ ...card, description: "For friends" });
  const store = new old.InMemoryTaskStore();
  const agent = executor(OLD, script);
  const sender = senderFor(pushes);
  const requestHandler = new old.DefaultRequestHandler(card, store, agent, undefined, undefined, sender, extended);
  app.use(CARD_PATH, oldExpress.agentCardHandler({ agentCardProvider: requestHandler }));
  app.use("/rpc", oldExpress.jsonRpcHandler({ requestHandler, userBuilder: oldExpress.UserBuilder.noAuthentication }));
  return { url };
}
