import { writeFileSync } from "node:fs";
import { join } from "node:path";
import { serveGateway } from "errand/integrations";
import { expect, onTestFinished } from "vitest";
import { stringify } from "yaml";
import { callerOf } from "../bindings/support/callers.ts";
import { serveOfficial, serveOfficial03 } from "../client/support/official.ts";
import { newScript } from "../client/support/script.ts";
import { agentOf, BRISK } from "../delegation/support.ts";
import { tempDir } from "../support/process.ts";
import { recordingLog, serveForTest } from "../support/server.ts";
import { newLocation } from "../support/stores.ts";

export const tokenOf = (name) => name.padEnd(32, "-");

/** For the file's `callers`: each gets a token. */
export const withTokens = (callers) =>
  Object.fromEntries(Object.entries(callers).map(([name, rules]) => [name, { token: tokenOf(name), ...rules }]));

/** `content` is the file's text, or its data. */
export function writeGateway(content, dir = tempDir()) {
  const path = join(dir, "gateway.yaml");
  writeFileSync(path, typeof content === "string" ? content : stringify(content));
  return path;
}

/** A JSON-RPC caller of one agent. `until` resolves to the task once it is in that state. */
export function callerAt(url, agent, name = undefined) {
  const caller = callerOf("JSONRPC", { url: `${url}/agents/${agent}` }, { token: name && tokenOf(name) });
  const until = async (id, state) => {
    await expect.poll(() => caller.state(id)).toBe(`TASK_STATE_${state}`);
    return caller.get(id);
  };
  return { ...caller, until };
}

/** A gateway in this process, until the test ends. */
export async function gatewayOf(content, { dir = undefined, ...options } = {}) {
  const log = recordingLog();
  const defaults = { port: 0, grpcPort: false, store: options.store ?? newLocation(), handleSignals: false, log };
  const server = await serveGateway(writeGateway(content, dir), {
    ...BRISK,
    ...defaults,
    shutdownGrace: 0,
    ...options,
  });
  onTestFinished(() => server.close());
  return { ...server, logs: log.lines, warnings: log.warnings, at: (agent, name) => callerAt(server.url, agent, name) };
}

/** Each does what `script.ts` describes, and has the messages that its executor got in `heard`. */
export const OFFICIAL = [
  { name: "the SDK 1.3, which streams", serve: serveOfficial },
  { name: "the SDK 0.3, which only answers polls", serve: (script) => serveOfficial03(script, { pollsOnly: true }) },
].map(({ name, serve }) => ({
  name,
  async start() {
    const script = { ...newScript(), heard: [] };
    return { ...script, ...(await serve(script)) };
  },
}));

/** An Errand agent as the upstream. `heard` has what each of its tasks was begun with. */
export async function upstreamOf(definition = {}, options = {}) {
  const heard = [];
  const { run = (task) => `Done: ${task.input.text}`, ...rest } =
    typeof definition === "function" ? { run: definition } : definition;
  const agent = agentOf("Upstream", {
    ...rest,
    async run(task) {
      await task.step("note", () => void heard.push(task));
      return run(task);
    },
  });
  const server = await serveForTest(agent, { ...BRISK, store: ":memory:", grpcPort: false, ...options });
  return { ...server, agent, heard, direct: callerAt(server.localUrl, "upstream") };
}

export const skills = (...ids) => ids.map((id) => ({ id, description: `Does ${id}` }));
export const naming = (skillId) => ({ metadata: { skillId } });
export const cardOf = async ({ url }, agent) =>
  (await fetch(`${url}/agents/${agent}/.well-known/agent-card.json`, { headers: { "a2a-version": "1.0" } })).json();
