import { spawn } from "node:child_process";
import { once } from "node:events";
import { writeFileSync } from "node:fs";
import { userInfo } from "node:os";
import { join } from "node:path";
import { setTimeout as delay } from "node:timers/promises";
import { freePort } from "../scripts/postgres.mjs";
import { scratchFolder } from "./scratch.mjs";

/** Serves a folder with sendfile for as long as `use` takes. `use` is given the URL. */
export async function withNginx(root, use) {
  const port = await freePort();
  const folder = scratchFolder();
  const temporary = ["client_body", "proxy", "fastcgi", "uwsgi", "scgi"].map((name) => `${name}_temp_path ${name};`);
  writeFileSync(
    join(folder.path, "nginx.conf"),
    `daemon off; master_process off; user ${userInfo().username}; pid nginx.pid; events {}
    http { access_log off; sendfile on; ${temporary.join(" ")} server { listen 127.0.0.1:${port}; root "${root}"; } }`,
  );
  const env = { PATH: `${process.env.PATH}:/usr/sbin` };
  const child = spawn("nginx", ["-p", folder.path, "-c", "nginx.conf", "-e", "stderr"], { env, stdio: "ignore" });
  const ended = once(child, "close").catch(() => {});
  const url = `http://127.0.0.1:${port}`;
  try {
    while (!(await fetch(url).catch(() => undefined))) {
      if (await Promise.race([ended.then(() => true), delay(50)]))
        throw new Error("nginx did not start. On Debian: apt-get install nginx-light");
    }
    return await use(url);
  } finally {
    child.kill("SIGKILL");
    await ended;
    folder.remove();
  }
}
