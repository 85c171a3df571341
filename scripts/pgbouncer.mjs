/** PgBouncer in transaction mode, on loopback, for the tests and the chaos run. */
import { spawn } from "node:child_process";
import { once } from "node:events";
import { existsSync, rmSync, writeFileSync } from "node:fs";
import { delimiter, join } from "node:path";
import { freePort, unprivilegedFolder } from "./postgres.mjs";

export const INSTALL_PGBOUNCER = "Run: apt-get install pgbouncer, or put it on the PATH.";

export function findPgBouncer() {
  const folders = [...(process.env.PATH ?? "").split(delimiter), "/usr/sbin"];
  return folders.map((folder) => join(folder, "pgbouncer")).find(existsSync);
}

/** `settings` are those of pgbouncer.ini. The result's `url` is the database's, with the pooler's address. */
export async function startPgBouncer(databaseUrl, settings = {}) {
  const program = findPgBouncer();
  if (!program) throw new Error(`PgBouncer is not installed. ${INSTALL_PGBOUNCER}`);
  const { dir, options } = unprivilegedFolder("errand-pgbouncer-");
  const url = new URL(databaseUrl);
  const port = await freePort();
  const password = url.password && `password=${decodeURIComponent(url.password)}`;
  const all = {
    listen_addr: "127.0.0.1",
    listen_port: port,
    unix_socket_dir: "",
    auth_type: "any",
    pool_mode: "transaction",
    max_client_conn: 500,
    server_login_retry: 1,
    ...settings,
  };
  const lines = [
    "[databases]",
    `* = host=${url.hostname} port=${url.port || 5432} user=${url.username} ${password}`,
    "[pgbouncer]",
    ...Object.entries(all).map(([name, value]) => `${name} = ${value}`),
  ];
  writeFileSync(join(dir, "pgbouncer.ini"), lines.join("\n"));

  let child;
  let exited;
  const start = async () => {
    child = spawn(program, ["pgbouncer.ini"], { ...options, stdio: ["ignore", "ignore", "pipe"] });
    exited = once(child, "exit");
    let log = "";
    await new Promise((resolve, reject) => {
      child.stderr.on("data", (text) => {
        log = (log + text).slice(-2000);
        if (log.includes("process up")) resolve();
      });
      exited.then(() => reject(new Error(`PgBouncer ended as it started:\n${log}`)), reject);
    });
  };
  const crash = async () => {
    child.kill("SIGKILL");
    await exited;
  };
  await start();
  return {
    url: Object.assign(url, { hostname: "127.0.0.1", port }).href,
    start,
    crash,
    async remove() {
      await crash();
      rmSync(dir, { recursive: true, force: true });
    },
  };
}
