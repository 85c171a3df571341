import { AgentCard, TaskState } from "@a2a-js/sdk";
import * as sdk from "@a2a-js/sdk/server";
import * as sdkExpress from "@a2a-js/sdk/server/express";
import { A2AService, grpcService } from "@a2a-js/sdk/server/grpc";
import { Server, ServerCredentials, status } from "@grpc/grpc-js";
import * as sdk03 from "a2a-sdk-03/server";
import * as express03 from "a2a-sdk-03/server/express";
import express from "express";
import { beforeEach, expect, onTestFinished, test, vi } from "vitest";
import { check, listen, probesOf } from "./support.ts";

const CARD_PATH = "/.well-known/agent-card.json";
const COMMON = {
  name: "Tides",
  description: "Tells the tides",
  version: "1.0.0",
  defaultInputModes: ["text/plain"],
  defaultOutputModes: ["text/plain"],
  skills: [{ id: "tides", name: "Tides", description: "High water", tags: ["sea"], examples: ["Brest"] }],
};
const now = (state) => ({ state, timestamp: new Date().toISOString() });

/** `alter` gives methods in place of the gRPC service's own. */
async function serve13(capabilities, alter = {}) {
  const app = express();
  const { url } = await listen(app);
  const grpc = new Server();
  onTestFinished(() => grpc.forceShutdown());
  const port = await new Promise((resolve, reject) =>
    grpc.bindAsync("127.0.0.1:0", ServerCredentials.createInsecure(), (error, bound) =>
      error ? reject(error) : resolve(bound),
    ),
  );
  const addresses = { JSONRPC: `${url}/rpc`, "HTTP+JSON": `${url}/rest`, GRPC: `127.0.0.1:${port}` };
  const supportedInterfaces = Object.entries(addresses).map(([protocolBinding, url]) => ({
    url,
    protocolBinding,
    protocolVersion: "1.0",
  }));
  const executor = {
    async execute({ taskId, contextId, userMessage }, bus) {
      const artifact = { artifactId: "echo", name: "", description: "", parts: userMessage.parts, extensions: [] };
      bus.publish(
        sdk.AgentEvent.task({
          id: taskId,
          contextId,
          status: now(TaskState.TASK_STATE_WORKING),
          history: [],
          artifacts: [],
        }),
      );
      bus.publish(sdk.AgentEvent.artifactUpdate({ taskId, contextId, artifact, append: false, lastChunk: true }));
      bus.publish(sdk.AgentEvent.statusUpdate({ taskId, contextId, status: now(TaskState.TASK_STATE_COMPLETED) }));
      bus.finished();
    },
    async cancelTask() {},
  };
  const card = AgentCard.fromJSON({ ...COMMON, capabilities, supportedInterfaces });
  const requestHandler = new sdk.DefaultRequestHandler(card, new sdk.InMemoryTaskStore(), executor);
  const options = { requestHandler, userBuilder: sdkExpress.UserBuilder.noAuthentication };
  app.use(CARD_PATH, sdkExpress.agentCardHandler({ agentCardProvider: requestHandler }));
  app.use("/rpc", sdkExpress.jsonRpcHandler(options));
  app.use("/rest", sdkExpress.restHandler(options));
  grpc.addService(A2AService, { ...grpcService(options), ...alter });
  return url;
}

async function serve03(capabilities) {
  const app = express();
  const { url } = await listen(app);
  const executor = {
    async execute({ taskId, contextId }, bus) {
      bus.publish({ kind: "task", id: taskId, contextId, status: now("working") });
      bus.publish({ kind: "status-update", taskId, contextId, status: now("completed"), final: true });
      bus.finished();
    },
    async cancelTask() {},
  };
  const card = { ...COMMON, capabilities, url: `${url}/rpc`, protocolVersion: "0.3.0", preferredTransport: "JSONRPC" };
  const requestHandler = new sdk03.DefaultRequestHandler(card, new sdk03.InMemoryTaskStore(), executor);
  app.use(CARD_PATH, express03.agentCardHandler({ agentCardProvider: requestHandler }));
  app.use("/rpc", express03.jsonRpcHandler({ requestHandler, userBuilder: express03.UserBuilder.noAuthentication }));
  return url;
}

// The SDK logs each error that it answers with.
beforeEach(() => {
  const logging = vi.spyOn(console, "error").mockImplementation(() => {});
  return () => logging.mockRestore();
});

const CAPABILITIES = [{ streaming: true, pushNotifications: true }, {}];

test.each(CAPABILITIES)("a server on the SDK 1.3 with %j has no findings", async (capabilities) => {
  const report = await check(await serve13(capabilities), { send: true });
  expect(report.findings).toEqual([]);
  for (const binding of ["HTTP+JSON", "GRPC"]) {
    const probes = ["version", "errors", "negotiation", "streaming", "push", "send", "agreement"];
    expect(probesOf(report.passed, binding)).toEqual(expect.arrayContaining(probes));
  }
});

test.each(CAPABILITIES)("a server on the SDK 0.3 with %j lacks only a max-age", async (capabilities) => {
  const report = await check(await serve03(capabilities), { send: true });
  expect(report.findings).toMatchObject([{ rule: "card-caching", severity: "warning" }]);
  expect(probesOf(report.passed, "JSONRPC 0.3")).toEqual(expect.arrayContaining(["version", "errors", "push", "send"]));
});

test.each([
  ["NOT_FOUND", { rule: "error-info", section: "§10.6" }],
  ["UNKNOWN", { rule: "error-code", fix: expect.stringContaining("NOT_FOUND on this binding") }],
])("a bare gRPC status %s for an unknown task is found", async (code, expected) => {
  const cancelTask = (_, respond) => respond({ code: status[code], details: "No such task" });
  const report = await check(await serve13({}, { cancelTask }));
  expect(report.findings).toMatchObject([{ ...expected, where: expect.stringMatching(/^GRPC/) }]);
});
