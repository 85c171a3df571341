/**
 * `errand dev`. The workbench runs in this process. The user's code runs in a child process, which each save replaces.
 */
import { type ChildProcess, fork } from "node:child_process";
import { once } from "node:events";
import { existsSync } from "node:fs";
import { resolve } from "node:path";
import { ErrandError } from "../../protocol/errors.ts";
import { printable } from "../../protocol/printable.ts";
import { closeOnSignal } from "../../server/signals.ts";
import { DEFAULT_PORT, type Workbench } from "../../workbench/workbench.ts";
import { DEFAULT_ENV_FILE, readEnvFile } from "../env-file.ts";
import type { ServerFlags } from "../server-flags.ts";
import { startWorkbench } from "../start-workbench.ts";
import { workbenchLine } from "../workbench.ts";
import type { DevFlags } from "./flags.ts";
import type { Loaded, Ports, ServerCommand, Started } from "./messages.ts";
import { Watcher } from "./watcher.ts";

/** The wait before SIGKILL, because code that is stuck in a loop never handles SIGTERM. */
const KILL_TIMEOUT_MS = 10_000;

export async function develop(files: string[], { workbenchPort, ...flags }: DevFlags): Promise<void> {
  // Only read the file here. Each server process loads it itself; inherited variables would hide later changes to it.
  const { PORT } = await readEnvFile(flags.envFile);
  // The workbench starts first, and must not take the port that the server was given.
  const isTaken = Number(flags.port ?? (process.env.PORT || PORT)) === DEFAULT_PORT;
  const workbench = await startWorkbench({
    port: workbenchPort ?? (isTaken ? 0 : undefined),
    portFlag: "--workbench-port",
  });
  const supervisor = new Supervisor(files, flags, workbench);
  closeOnSignal(() => supervisor.close());
  console.log(`${await supervisor.begin()}\n${workbenchLine(workbench)}`);
}

class Supervisor {
  readonly #load: ServerCommand;
  readonly #workbench: Workbench;
  readonly #watcher = new Watcher(() => this.#changed());
  readonly #children = new Set<ChildProcess>();
  #serving: ChildProcess | undefined;
  #loading: ChildProcess | undefined;
  #ports: Ports = {};
  #reloadQueue: Promise<unknown> = Promise.resolve();
  #changes = 0;
  #closed = false;

  constructor(files: string[], flags: ServerFlags, workbench: Workbench) {
    this.#load = { load: files, flags };
    this.#workbench = workbench;
    this.#watcher.add(
      [...files, flags.config, flags.registry, flags.envFile ?? DEFAULT_ENV_FILE].flatMap((file) =>
        typeof file === "string" ? resolve(file) : [],
      ),
    );
  }

  /** Resolves to the banner. If the code does not load, waits for a save; any other error is thrown. */
  begin(): Promise<string> {
    const begun = this.#replace().catch((error: unknown) => {
      if (!(error instanceof ErrandError) || error.code !== "CANNOT_LOAD") throw error;
      // If a save came meanwhile, it killed that process, and its own reload comes next.
      if (this.#changes === 0) this.#reportProblem(error.message);
      return "";
    });
    this.#reloadQueue = begun.catch(() => {});
    return begun;
  }

  async close(): Promise<void> {
    this.#closed = true;
    this.#changes++;
    await Promise.all([...this.#children].map(stop));
  }

  #changed(): void {
    const change = ++this.#changes;
    // The code that is being loaded is out of date, and may never finish loading.
    this.#loading?.kill("SIGKILL");
    this.#reloadQueue = this.#reloadQueue.then(async () => {
      if (change !== this.#changes || this.#closed) return;
      const isFirst = this.#ports.port === undefined;
      await this.#replace().then(
        (banner) => console.log(isFirst ? banner : "Reloaded."),
        (error: Error) => change === this.#changes && this.#reportProblem(error.message),
      );
    });
  }

  async #replace(): Promise<string> {
    const next = fork(new URL("server-process.js", import.meta.url));
    this.#children.add(next.once("exit", () => this.#children.delete(next)));
    try {
      this.#loading = next;
      const loaded = await ask<Loaded>(next, this.#load).finally(() => {
        this.#loading = undefined;
      });
      this.#watcher.add(loaded.files);
      if (loaded.error) throw new ErrandError(loaded.error.code, loaded.error.message);

      const last = this.#serving;
      this.#serving = next;
      await stop(last);
      const started = await ask<Started>(next, { serve: this.#ports });
      if (started.error) throw new ErrandError(started.error.code, started.error.message);
      this.#ports = started.ports;
      this.#watcher.anySource = false;
      this.#workbench.show(started.localServer);
      next.once("exit", (code, signal) => {
        if (this.#serving === next && !this.#closed)
          this.#reportProblem(`The server ended with ${signal ?? `code ${code}`}.`);
      });
      return started.banner;
    } catch (error) {
      await stop(next);
      throw error;
    }
  }

  #reportProblem(problem: string): void {
    // A file with a syntax error was never run, so only the error names it.
    const named = problem.match(/(?:[A-Z]:)?[\\/][^\n:()]+\.[cm]?[jt]sx?/g) ?? [];
    this.#watcher.add(named.filter((file) => existsSync(file)));
    this.#watcher.anySource = true;
    this.#workbench.showProblem(problem);
    console.error(`error: ${printable(problem)}\nWaiting for a save.`);
  }
}

function ask<Answer>(child: ChildProcess, command: ServerCommand): Promise<Answer> {
  return new Promise((resolve, reject) => {
    const gone = (): void =>
      reject(new ErrandError("CANNOT_LOAD", "The code ended its process while it was starting."));
    child.once("message", resolve).once("exit", gone);
    child.send(command, (error) => error && gone());
  });
}

async function stop(child: ChildProcess | undefined): Promise<void> {
  if (!child || child.exitCode !== null || child.signalCode !== null) return;
  const timer = setTimeout(() => child.kill("SIGKILL"), KILL_TIMEOUT_MS);
  // A second signal would cut its shutdown short.
  if (!child.killed) child.kill("SIGTERM");
  await once(child, "exit");
  clearTimeout(timer);
}
