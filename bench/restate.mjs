/** Restate is two processes: its server, which stores the journal, and the service that the server calls. */
import { spawn } from "node:child_process";
import { once } from "node:events";
import { closeSync, existsSync, openSync, readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { setTimeout as delay } from "node:timers/promises";
import { freePort } from "../scripts/postgres.mjs";
import { bytesWritten, cpuMsWithChildren } from "./processes.mjs";
import { scratchFolder } from "./scratch.mjs";
import { withServer } from "./server-process.mjs";

const PLATFORM = `${process.platform}-${process.arch}`;
const START_TIMEOUT_MS = 60_000;

function installed(path, problem) {
  const file = join(import.meta.dirname, "node_modules", path);
  if (!existsSync(file)) throw new Error(`${problem} There is no ${file}.`);
  return file;
}

/** Where it can, the service runs on the same Node as every other server. */
function nodeForService() {
  if (Number.parseInt(process.versions.node, 10) >= 22) return process.execPath;
  return installed(`node-${PLATFORM}/bin/node`, "Restate's SDK needs Node 22 or later. Run the benchmark with that.");
}

/** All else is the default, with which the log is synced before a write is acknowledged. */
function configFor(ports) {
  const listenOn = (port) => `bind-address = "127.0.0.1:${port}"\nadvertised-address = "http://127.0.0.1:${port}/"`;
  return `node-name = "bench"
default-num-partitions = 1
disable-telemetry = true
listen-mode = "tcp"
bind-ip = "127.0.0.1"
advertised-host = "127.0.0.1"
${listenOn(ports.node)}

[admin]
${listenOn(ports.admin)}

[ingress]
${listenOn(ports.ingress)}
`;
}

/** Repeats a POST until it succeeds, as the server opens its ports before its partition is ready. */
async function postWhenReady(server, url, body) {
  const request = { method: "POST", headers: { "content-type": "application/json" }, body: JSON.stringify(body) };
  const signal = AbortSignal.timeout(START_TIMEOUT_MS);
  let problem;
  while (!signal.aborted && server.exitCode === null && server.signalCode === null) {
    try {
      const response = await fetch(url, { ...request, signal });
      problem = `${response.status} ${await response.text()}`;
      if (response.ok) return;
    } catch (error) {
      problem = (error.cause ?? error).message;
    }
    await delay(100);
  }
  throw new Error(
    signal.aborted ? `${url} answers: ${problem}` : `it ended with ${server.signalCode ?? server.exitCode}`,
  );
}

async function withRestateServer(service, use) {
  const binary = installed(
    `@restatedev/restate-server-${PLATFORM}/bin/restate-server`,
    `Restate's server is not installed for ${PLATFORM}.`,
  );
  const ports = { node: await freePort(), admin: await freePort(), ingress: await freePort() };
  const url = `http://127.0.0.1:${ports.ingress}`;
  const folder = scratchFolder();
  writeFileSync(join(folder.path, "restate.toml"), configFor(ports));
  const log = join(folder.path, "server.log");
  const output = openSync(log, "w");
  const server = spawn(binary, ["--config-file", "restate.toml", "--no-logo"], {
    cwd: folder.path,
    env: { DO_NOT_TRACK: "1" },
    stdio: ["ignore", output, output],
  });
  closeSync(output);
  const closed = new Promise((resolve) => server.once("close", resolve));
  const kill = () => server.kill("SIGKILL");
  process.once("exit", kill);
  try {
    try {
      await once(server, "spawn");
      await postWhenReady(server, `http://127.0.0.1:${ports.admin}/deployments`, { uri: service.url });
      await postWhenReady(server, `${url}/bench/run`, { text: "Ready?", steps: 0 });
    } catch (error) {
      throw new Error(`Restate's server did not start: ${error.message}\n${readFileSync(log, "utf8").slice(-2000)}`);
    }
    return await use({
      url,
      node: service.node,
      cpuMs: async () => (await service.cpuMs()) + cpuMsWithChildren(server.pid),
      bytesWritten: () => service.bytesWritten() + bytesWritten(server.pid),
    });
  } finally {
    process.off("exit", kill);
    kill();
    await closed;
    folder.remove();
  }
}

/** Like `withServer`. The CPU time and the bytes written are those of both processes. */
export function withRestate(use) {
  return withServer("restate", (service) => withRestateServer(service, use), {}, nodeForService());
}
