import { hash, randomUUID } from "node:crypto";
import { mkdir, readdir, readFile, rename, rm, stat, utimes, writeFile } from "node:fs/promises";
import { homedir } from "node:os";
import { join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import type { TokenStore } from "../../client/auth/options.ts";
import { ErrandError } from "../../protocol/errors.ts";

const OWN_FILE = /^[\da-f]{64}\.token$/;
/** The holder touches its lock file every second, so a lock this old belongs to a process that has died. */
const STALE_LOCK_MS = 10_000;
const LOCK_POLL_MS = 25;

/**
 * Stores OAuth tokens between commands. Each grant has a file that only the user can read, with its key on the first
 * line.
 */
export class TokenCache implements TokenStore {
  readonly #folder = defaultFolder();
  readonly #warn: (line: string) => void;

  constructor(warn: (line: string) => void) {
    this.#warn = warn;
  }

  async get(key: string): Promise<string | undefined> {
    const text = await readFile(this.#pathOf(key), "utf8").catch(() => "");
    return text.split("\n")[1];
  }

  /** Only warns on failure, because the token still works for this command. */
  async set(key: string, value: string): Promise<void> {
    const temporary = join(this.#folder, `${randomUUID()}.tmp`);
    try {
      await mkdir(this.#folder, { recursive: true, mode: 0o700 });
      await writeFile(temporary, `${key}\n${value}\n`, { mode: 0o600, flag: "wx" });
      await rename(temporary, this.#pathOf(key));
    } catch (error) {
      await rm(temporary, { force: true }).catch(() => {});
      const { code } = error as NodeJS.ErrnoException;
      this.#warn(
        `warning: Cannot keep the token in ${this.#folder} (${code}). Set ERRAND_TOKEN_CACHE to another folder.`,
      );
    }
  }

  /** Ignores a failure: the provider has refused the leftover token, and will refuse it again. */
  async delete(key: string): Promise<void> {
    await rm(this.#pathOf(key), { force: true }).catch(() => {});
  }

  async lock<Value>(key: string, work: () => Promise<Value>): Promise<Value> {
    const path = `${this.#pathOf(key)}.lock`;
    // If no lock file can be created, no token can be stored either, so no lock is needed.
    if (!(await acquire(path))) return work();
    const heartbeat = setInterval(() => utimes(path, new Date(), new Date()).catch(() => {}), 1000);
    try {
      return await work();
    } finally {
      clearInterval(heartbeat);
      await rm(path, { force: true });
    }
  }

  /** Deletes the matching tokens, and resolves to their number. */
  async forget(matches: (key: string) => boolean): Promise<number> {
    let forgotten = 0;
    try {
      for (const name of (await readdir(this.#folder)).filter((file) => OWN_FILE.test(file))) {
        const path = join(this.#folder, name);
        const [key = ""] = (await readFile(path, "utf8").catch(() => "")).split("\n");
        if (!matches(key)) continue;
        await rm(path, { force: true });
        forgotten++;
      }
    } catch (cause) {
      const { code } = cause as NodeJS.ErrnoException;
      const message = `Cannot remove the tokens in ${this.#folder} (${code}).`;
      if (code !== "ENOENT") throw new ErrandError("INVALID_OPTIONS", message, { cause });
    }
    return forgotten;
  }

  #pathOf(key: string): string {
    return join(this.#folder, `${hash("sha256", key)}.token`);
  }
}

function defaultFolder(): string {
  const { ERRAND_TOKEN_CACHE, XDG_STATE_HOME, LOCALAPPDATA } = process.env;
  return ERRAND_TOKEN_CACHE || join(XDG_STATE_HOME || LOCALAPPDATA || join(homedir(), ".local/state"), "errand/tokens");
}

async function acquire(path: string): Promise<boolean> {
  for (;;) {
    try {
      await writeFile(path, "", { flag: "wx", mode: 0o600 });
      return true;
    } catch (error) {
      if ((error as NodeJS.ErrnoException).code !== "EEXIST") return false;
    }
    const held = await stat(path).catch(() => undefined);
    if (!held || Math.abs(Date.now() - held.mtimeMs) < STALE_LOCK_MS) await sleep(LOCK_POLL_MS);
    else if (await rm(path, { force: true }).catch(() => true)) return false;
  }
}
