import { defineAgent } from "errand";
import { expect } from "vitest";
import { callerOf } from "../bindings/support/callers.ts";
import { cardAt, mockServer } from "../client/support/mock.ts";
import { textOf } from "../support/rpc.ts";
import { serveForTest } from "../support/server.ts";
import { newLocation } from "../support/stores.ts";
import { wire } from "./wire.ts";

export const EXTENSION = "urn:errand:delegation:v1";
export const BRISK = { delegation: { quietAfter: 200, pollInterval: 100 }, allowOutbound: ["127.0.0.1"] };

export const agentOf = (name, definition) =>
  defineAgent({
    name,
    description: "An agent under test",
    ...(typeof definition === "function" ? { run: definition } : definition),
  });

/** A server with a JSON-RPC caller on it. `until` resolves to the task once it is in that state. */
export async function serving(agents, options = {}, token = undefined) {
  const server = await serveForTest(agents, { ...BRISK, ...options });
  const caller = callerOf("JSONRPC", { url: server.localUrl }, { token });
  const until = async (id, state) => {
    await expect.poll(() => caller.state(id)).toBe(`TASK_STATE_${state}`);
    return caller.get(id);
  };
  const only = async () => {
    await expect.poll(async () => (await caller.list()).totalSize).toBe(1);
    return (await caller.list()).tasks[0];
  };
  return { ...caller, server, url: server.url, until, only };
}

/** What the parent's code makes of the error, as data. */
export const caught = ({ name, code, message, partial }) => ({
  data: { name, code, message, state: partial?.state ?? null, text: partial?.text ?? null },
});

export const dataOf = (task) => task.artifacts.at(-1).parts[0].data;
export const statusText = ({ status }) => status.message.parts.map(({ text }) => text).join("\n");
export const costOf = (task) => task.metadata?.[EXTENSION]?.cost;

/** Delegates its input to the registry's "child", and delivers the result's text or the error. */
export const parentOf = (options = {}) =>
  agentOf("Parent", (task) => task.delegate("job", "child", task.input.text, options).then(({ text }) => text, caught));

export const resultText = (task) => textOf(task.artifacts.find(({ name }) => name === "result"));
export const newStore = () => newLocation({ lasts: true });

/** An Errand agent that is reached through a wire. Only its parent's store is under test. */
export async function behindWire(agent, options = {}, token = undefined) {
  const line = await wire();
  const child = await serving(agent, { store: ":memory:", publicUrl: line.url, grpcPort: false, ...options }, token);
  line.port = portOf(child.server.localUrl);
  return { child, line };
}

export const portOf = (url) => Number(new URL(url).port);

/** A mock agent with a handler for each method. */
export function mockChild(handlers, capabilities = { streaming: true }) {
  return mockServer((call) =>
    call.method.startsWith("GET ")
      ? call.send(200, cardAt(call.origin, { capabilities }))
      : (handlers[call.method] ?? handlers.other ?? (() => call.error(-32601)))(call),
  );
}
