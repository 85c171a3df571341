/** A PostgreSQL server of its own, from the binaries on this machine, for the tests, the chaos run and the benchmark. */
import { execFile, execFileSync, spawn, spawnSync } from "node:child_process";
import { once } from "node:events";
import { chownSync, existsSync, mkdtempSync, readdirSync, realpathSync, rmSync } from "node:fs";
import { createServer } from "node:net";
import { tmpdir } from "node:os";
import { delimiter, dirname, join } from "node:path";
import { setTimeout as delay } from "node:timers/promises";
import { promisify } from "node:util";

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

/** A new folder, and the options that start a program in it. PostgreSQL and PgBouncer refuse to run as root. */
export function unprivilegedFolder(prefix) {
  const dir = mkdtempSync(join(tmpdir(), prefix));
  const idOf = (flag) => Number(execFileSync("id", [flag, "nobody"]));
  const user = process.getuid?.() === 0 ? { uid: idOf("-u"), gid: idOf("-g") } : {};
  if (user.uid) chownSync(dir, user.uid, user.gid);
  return { dir, options: { ...user, cwd: dir, env: { ...process.env, LC_ALL: "C" } } };
}

/** `settings` are those of postgresql.conf. With `standbyOf`, a URL, it is a copy that follows that server. */
export async function startPostgres(settings = {}, { standbyOf } = {}) {
  const bin = findPostgres();
  if (!bin) throw new Error(`PostgreSQL is not installed. ${INSTALL_POSTGRES}`);
  const { dir, options } = unprivilegedFolder("errand-postgres-");
  const run = (program, ...args) => promisify(execFile)(join(bin, program), args, options);
  if (standbyOf) await run("pg_basebackup", "-D", "data", "-d", standbyOf, "-R", "-c", "fast", "--no-sync");
  else await run("initdb", "-D", "data", "-U", "errand", "-A", "trust", "-E", "UTF8", "--no-sync");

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
    port,
    promote: () => run("pg_ctl", "promote", "-D", "data"),
    dump: () => run("pg_dump", "-f", "dump.sql", `postgres://errand@127.0.0.1:${port}/postgres`),
    async remove() {
      await crash();
      rmSync(dir, { recursive: true, force: true });
    },
  };
}
