/** The process that runs one version of the user's code. It loads first, and opens the ports only when told to. */
import { on } from "node:events";
import { Session } from "node:inspector";
import { createRequire } from "node:module";
import { isAbsolute, sep } from "node:path";
import { fileURLToPath } from "node:url";
import { Worker } from "node:worker_threads";
import type { AgentDefinition } from "../../agent/definition.ts";
import { prepareAgents } from "../../agent/versions.ts";
import { ErrandError } from "../../protocol/errors.ts";
import { Directory } from "../../server/directory.ts";
import type { ServeOptions } from "../../server/options.ts";
import { startServer } from "../../server/serve.ts";
import { resolveSettings } from "../../server/settings.ts";
import { Site } from "../../server/site.ts";
import { banner } from "../banner.ts";
import { loadEnvFile } from "../env-file.ts";
import { loadAgents } from "../load-agents.ts";
import { LOOPBACK, localServerOf } from "../local-server.ts";
import { serverOptions } from "../server-flags.ts";
import type { ErrorInfo, Loaded, Ports, ServerCommand, Started } from "./messages.ts";

const OWN_FILES = fileURLToPath(new URL("../..", import.meta.url));
/** A step that takes longer than `shutdownGrace` runs again under the new code. */
const DEFAULTS: ServeOptions = { allowOutbound: LOOPBACK, shutdownGrace: "1s" };

let agents: AgentDefinition[] = [];
let options: ServeOptions = {};

// Stop when the supervisor has exited, for whatever reason.
process.on("disconnect", () => process.kill(process.pid, "SIGTERM"));
new Worker(new URL("watchdog.js", import.meta.url), { workerData: process.ppid }).unref();
// Hide `process.send` from the user's code, whose messages for a process manager would be mistaken for responses.
const answer = process.send?.bind(process);
process.send = undefined;
for await (const [command] of on(process, "message") as AsyncIterable<[ServerCommand]>) {
  answer?.("load" in command ? await load(command) : await start(command.serve));
}

async function load({ load: files, flags }: Extract<ServerCommand, { load: unknown }>): Promise<Loaded> {
  try {
    await loadEnvFile(flags.envFile);
    agents = await loadAgents(files);
    options = { ...DEFAULTS, ...(await serverOptions(flags)) };
    // Validate as `serve` would now, while the last good code is still running.
    const settings = resolveSettings(options, process.env);
    new Directory(prepareAgents(agents), settings, new Site(settings), undefined);
    return { files: usersFiles() };
  } catch (error) {
    return { files: usersFiles(), error: errorInfoOf(error) };
  }
}

async function start(ports: Ports): Promise<Started> {
  try {
    const started = await startServer(agents, { ...options, ...ports }, { alwaysReplays: true });
    const { server } = started;
    const portOf = (address = ""): number => Number(/:(\d+)$/.exec(address)?.[1]);
    const taken = {
      port: portOf(server.localUrl) || undefined,
      grpcPort: portOf(server.grpcAddress) || (false as const),
    };
    return { localServer: await localServerOf(started, agents, options), banner: banner(server), ports: taken };
  } catch (error) {
    return { error: errorInfoOf(error) };
  }
}

/**
 * Lists the user's loaded files. Only V8 knows every script, whether Node or jiti loaded it. JSON files are in
 * `require.cache`.
 */
function usersFiles(): string[] {
  const urls = Object.keys(createRequire(import.meta.url).cache);
  const session = new Session();
  session.connect();
  session.on("Debugger.scriptParsed", ({ params }) => urls.push(params.url));
  session.post("Debugger.enable");
  session.disconnect();
  return urls
    .map((url) => (url.startsWith("file:") ? fileURLToPath(url) : url))
    .filter((path) => isAbsolute(path) && !path.startsWith(OWN_FILES) && !path.includes(`${sep}node_modules${sep}`));
}

function errorInfoOf(error: unknown): ErrorInfo {
  return { code: error instanceof ErrandError ? error.code : "CANNOT_LOAD", message: (error as Error).message };
}
