/** PostgreSQL, the replicas and nginx, each a process of this run, on loopback. */
import { spawn } from "node:child_process";
import { randomBytes } from "node:crypto";
import { closeSync, existsSync, openSync, readFileSync, writeFileSync } from "node:fs";
import { devNull } from "node:os";
import { delimiter, join } from "node:path";
import { freePort } from "../scripts/postgres.mjs";
import { startDatabase } from "./database.mjs";
import { CONCURRENCY, REPLICAS } from "./plan.mjs";
import { replaceOrThrow } from "./replace.mjs";
import { until } from "./wait.mjs";

export const INSTALL_NGINX = "Run: apt-get install nginx-light, or put nginx on the PATH.";

export const inRepository = (path) => join(import.meta.dirname, "..", path);

export function findNginx() {
  const folders = [...(process.env.PATH ?? "").split(delimiter), "/usr/sbin"];
  return folders.map((folder) => join(folder, "nginx")).find(existsSync);
}

/** A server that can be started again at the same address. Its output goes to `log`. */
export class Server {
  #options;
  #child;
  #exited;

  constructor(options) {
    this.#options = options;
  }

  get pid() {
    return this.#child.pid;
  }

  async start() {
    const { command, args, env, log, port, signal } = this.#options;
    signal.throwIfAborted();
    const output = openSync(log, "a");
    const child = spawn(command, args, { env, stdio: ["ignore", output, output] });
    closeSync(output);
    this.#child = child;
    this.#exited = new Promise((resolve) => child.on("exit", (code, by) => resolve(by ?? code)).on("error", resolve));
    const isReady = async () => {
      this.checkAlive();
      const asked = fetch(`http://127.0.0.1:${port}/readyz`, { signal: AbortSignal.timeout(2000) });
      return (await asked.catch(() => undefined))?.ok;
    };
    await until(`the server that logs to ${log} to be ready`, isReady, signal);
  }

  get isAlive() {
    return (this.#child.exitCode ?? this.#child.signalCode) === null;
  }

  checkAlive() {
    const { log } = this.#options;
    const ended = this.#child.exitCode ?? this.#child.signalCode;
    if (ended !== null)
      throw new Error(
        `A server ended by itself, with ${ended}. ${log} ends:\n${readFileSync(log, "utf8").slice(-2000)}`,
      );
  }

  signal(name) {
    this.#child?.kill(name);
  }

  /** Resolves to its exit status, or to the signal that ended it. */
  async stop(name) {
    this.signal(name);
    return this.#exited;
  }
}

/** `defer` takes what must be undone at the end, also when the start fails half way. */
export async function startCluster({ folder, effectsFile, unfenced, signal, defer }) {
  const database = await startDatabase({ signal, defer });

  const free = new Set();
  while (free.size <= REPLICAS) free.add(await freePort());
  const [front, ...ports] = free;
  const url = `http://127.0.0.1:${front}`;
  const tokens = Object.fromEntries(
    ["main", "witness", "trouble"].map((name) => [name, randomBytes(32).toString("hex")]),
  );
  const config = join(folder, "errand.json");
  writeFileSync(config, JSON.stringify({ tokens, concurrency: CONCURRENCY }));
  const key = randomBytes(32).toString("hex");

  const replicas = ports.map((port, index) => {
    const { url: store, relays } = database.links[index];
    const clock = join(folder, `replica-${index + 1}.skew`);
    const skewClock = (ms) => writeFileSync(clock, String(ms));
    skewClock(0);
    const flags = { port, "grpc-port": "off", store, config, "public-url": url, "allow-outbound": "127.0.0.1" };
    const args = [
      ...["--max-old-space-size=256", "--import", import.meta.resolve("../scripts/skewed-clock.mjs")],
      ...(unfenced ? ["--import", import.meta.resolve("./unfence.mjs")] : []),
      ...[
        inRepository("dist/cli/main.js"),
        "serve",
        inRepository("chaos/agent.mjs"),
        inRepository("chaos/neighbour-agent.mjs"),
        inRepository("chaos/ticker-agent.mjs"),
      ],
      ...Object.entries({ ...flags, "env-file": devNull }).map(([name, value]) => `--${name}=${value}`),
    ];
    // Nothing is inherited, so that a HOST or an ERRAND_STORE in the user's shell changes nothing.
    const env = {
      NODE_ENV: "production",
      CLOCK_SKEW_FILE: clock,
      ERRAND_ENCRYPTION_KEY: key,
      CHAOS_EFFECTS: effectsFile,
    };
    const log = join(folder, `replica-${index + 1}.log`);
    const server = new Server({ command: process.execPath, args, env, log, port, signal });
    const second = inRepository("chaos/agent-v2.mjs");
    const isUpgraded = () => args.includes(second);
    /** From its next start it has the second version for new tasks, and the first for those that began under that. */
    const upgrade = () => {
      if (!isUpgraded()) args.splice(args.indexOf("serve") + 1, 0, second);
    };
    return Object.assign(server, { upgrade, isUpgraded, relays, skewClock, log, url: `http://127.0.0.1:${port}` });
  });
  defer(() => Promise.all(replicas.map((replica) => replica.stop("SIGKILL"))));
  await Promise.all(replicas.map((replica) => replica.start()));

  await startNginx({ folder, front, ports, signal, defer });

  return { url, tokens, database, replicas };
}

/** `ports` has one for each replica that the file names. */
export async function startNginx({ folder, front, ports, signal, defer }) {
  const nginx = findNginx();
  if (!nginx) throw new Error(`nginx is not installed. ${INSTALL_NGINX}`);
  const args = ["-c", writeNginxConfig(folder, front, ports), "-g", "daemon off;"];
  const balancer = new Server({ command: nginx, args, env: {}, log: join(folder, "nginx.log"), port: front, signal });
  defer(() => balancer.stop("SIGTERM"));
  await balancer.start();
}

/** The file that users copy, with other addresses and paths. */
function writeNginxConfig(folder, front, ports) {
  const file = "deploy/nginx.conf";
  const changes = [
    [" /tmp/nginx", ` ${folder}/nginx`],
    ["listen 8080", `listen 127.0.0.1:${front}`],
    ...ports.map((port, index) => [`errand-${index + 1}:9999`, `127.0.0.1:${port}`]),
  ];
  let text = readFileSync(inRepository(file), "utf8");
  for (const [from, to] of changes) text = replaceOrThrow(file, text, from, to);
  const path = join(folder, "nginx.conf");
  writeFileSync(path, text);
  return path;
}
