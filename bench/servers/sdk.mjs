// The official SDK, in memory or on the file that SDK_STORE names. Its agent gives the same events as Errand's.
import { randomUUID } from "node:crypto";
import { once } from "node:events";
import { promisify } from "node:util";
import { AgentCard, Part, TaskState } from "@a2a-js/sdk";
import { AgentEvent, DefaultRequestHandler, InMemoryTaskStore } from "@a2a-js/sdk/server";
import { jsonRpcHandler, UserBuilder } from "@a2a-js/sdk/server/express";
import { A2AService, grpcService } from "@a2a-js/sdk/server/grpc";
import { Server, ServerCredentials } from "@grpc/grpc-js";
import express from "express";
import { chunkAt } from "../chunks.mjs";
import { reportToParent } from "./parent.mjs";
import { sqliteTaskStore } from "./sdk-sqlite.mjs";

const now = (state) => ({ state, timestamp: new Date().toISOString() });

const executor = {
  async execute({ taskId, contextId, userMessage }, bus) {
    const artifactId = randomUUID();
    const enter = (state) => bus.publish(AgentEvent.statusUpdate({ taskId, contextId, status: now(state) }));
    const deliver = (parts, append, lastChunk) => {
      const artifact = { artifactId, name: "result", description: "", parts, extensions: [] };
      bus.publish(AgentEvent.artifactUpdate({ taskId, contextId, artifact, append, lastChunk }));
    };
    const submitted = now(TaskState.TASK_STATE_SUBMITTED);
    bus.publish(AgentEvent.task({ id: taskId, contextId, status: submitted, history: [userMessage], artifacts: [] }));
    enter(TaskState.TASK_STATE_WORKING);
    const { chunks, bytes } = userMessage.parts[0].content.value;
    if (chunks === undefined) deliver(userMessage.parts, false, true);
    for (let index = 0; index < chunks; index++) {
      deliver([Part.fromJSON({ text: chunkAt(index, bytes) })], index > 0, index === chunks - 1);
    }
    enter(TaskState.TASK_STATE_COMPLETED);
    bus.finished();
  },
  async cancelTask() {},
};

const app = express();
const listener = app.listen(0, "127.0.0.1");
await once(listener, "listening");
const url = `http://127.0.0.1:${listener.address().port}`;

const grpc = new Server({ "grpc.enable_channelz": 0 });
const bind = promisify(grpc.bindAsync.bind(grpc));
const grpcAddress = `127.0.0.1:${await bind("127.0.0.1:0", ServerCredentials.createInsecure())}`;

const card = AgentCard.fromJSON({
  name: "Bench",
  description: "Echoes text, or streams when a data part says so",
  version: "1.0.0",
  supportedInterfaces: [
    { url: `${url}/rpc`, protocolBinding: "JSONRPC", protocolVersion: "1.0" },
    { url: grpcAddress, protocolBinding: "GRPC", protocolVersion: "1.0" },
  ],
  capabilities: { streaming: true },
  defaultInputModes: ["text/plain", "application/json"],
  defaultOutputModes: ["text/plain"],
});
const store = process.env.SDK_STORE ? sqliteTaskStore(process.env.SDK_STORE) : new InMemoryTaskStore();
const requestHandler = new DefaultRequestHandler(card, store, executor);
const options = { requestHandler, userBuilder: UserBuilder.noAuthentication };
app.use("/rpc", jsonRpcHandler(options));
grpc.addService(A2AService, grpcService(options));
reportToParent({ url, grpcAddress });
