/** A PostgreSQL server of its own, from the binaries on this machine, for the tests, the chaos run and the benchmark. */
import { execFileSync, spawn, spawnSync } from "node:child_process";
import { once } from "node:events";
import { chownSync, existsSync, mkdtempSync, readdirSync, realpathSync, rmSync } from "node:fs";
import { createServer } from "node:net";
import { tmpdir } from "node:os";
import { delimiter, dirname, join } from "node:path";
import { setTimeout as delay } from "node:timers/promises";

export const INSTALL_POSTGRES = "Run: apt-get install postgresql, or put its initdb on the PATH.";

const DEBIAN = "/usr/lib/postgresql";

/** The folder of its programs, if there is one. */
export function findPostgres() {
  const versions = existsSync(DEBIAN) ? readdirSync(DEBIAN).sort((a, b) => b - a) : [];
  const folders = [
    ...(process.env.PATH ?? "").split(delimiter),
    ...versions.map((version) => join(DEBIAN, version, "bin")),
  ];
  const initdb = folders.map((folder) => join(folder, "initdb")).find(existsSync);
  return initdb && dirname(realpathSync(initdb));
}

export async function freePort() {
  const server = createServer().listen(0, "127.0.0.1");
  await once(server, "listening");
  const { port } = server.address();
  await once(server.close(), "close");
  return port;
}

/** `settings` are those of postgresql.conf. */
export async function startPostgres(settings = {}) {
  const bin = findPostgres();
  if (!bin) throw new Error(`PostgreSQL is not installed. ${INSTALL_POSTGRES}`);
  const dir = mkdtempSync(join(tmpdir(), "errand-postgres-"));
  // It refuses to run as root.
  const idOf = (flag) => Number(execFileSync("id", [flag, "nobody"]));
  const user = process.getuid?.() === 0 ? { uid: idOf("-u"), gid: idOf("-g") } : {};
  if (user.uid) chownSync(dir, user.uid, user.gid);
  const options = { ...user, cwd: dir, env: { ...process.env, LC_ALL: "C" } };
  execFileSync(join(bin, "initdb"), ["-D", "data", "-U", "errand", "-A", "trust", "-E", "UTF8", "--no-sync"], options);

  const port = await freePort();
  const all = { port, listen_addresses: "127.0.0.1", unix_socket_directories: "", max_connections: 300, ...settings };
  const args = ["-D", "data", ...Object.entries(all).flatMap(([name, value]) => ["-c", `${name}=${value}`])];
  let server;
  let exited;
  const start = async () => {
    server = spawn(join(bin, "postgres"), args, { ...options, stdio: "ignore" });
    exited = once(server, "exit");
    for (;;) {
      const { status, error } = spawnSync(join(bin, "pg_isready"), [
        "-h",
        "127.0.0.1",
        "-p",
        port,
        "-U",
        "errand",
        "-d",
        "postgres",
      ]);
      if (status === 0) return;
      if (error) throw error;
      if (server.exitCode !== null) throw new Error(`PostgreSQL ended with status ${server.exitCode} as it started.`);
      await delay(50);
    }
  };
  /** Ends all its processes at once and writes nothing, so the next start must recover as after a crash. */
  const crash = async () => {
    server.kill("SIGQUIT");
    await exited;
  };
  await start();
  return {
    url: `postgres://errand@127.0.0.1:${port}/postgres`,
    start,
    crash,
    async remove() {
      await crash();
      rmSync(dir, { recursive: true, force: true });
    },
  };
}
