import type { Worker } from "node:worker_threads";
import { startThread } from "../threads.ts";
import type { Connection, WriteRequest, WriteResult } from "./connection.ts";
import { acquireAtExit, newExitLock } from "./exit-lock.ts";

export interface Writer {
  write(request: WriteRequest): Promise<WriteResult>;
  close(): Promise<void>;
}

/** A store in memory has one connection, and no disk to wait for. */
export function inlineWriter(connection: Connection): Writer {
  return { write: async (request) => connection.write(request), close: async () => {} };
}

/** Writes on a thread of its own, so that the server goes on while a commit is written and synced. */
class ThreadWriter implements Writer {
  readonly #thread: Worker;
  readonly #exited: Promise<unknown>;
  readonly #waiting: { resolve: (result: WriteResult) => void; reject: (error: unknown) => void }[] = [];
  #closed = false;

  constructor(path: string) {
    const lock = newExitLock();
    this.#thread = startThread(import.meta.url, "./writer-thread.js", { path, lock });
    // Before the other listeners, as that of "error" throws.
    const forget = acquireAtExit(lock);
    this.#thread.once("error", forget).once("exit", forget);
    this.#exited = new Promise((resolve) => this.#thread.once("exit", resolve));
    this.#thread.on("message", (result: WriteResult | { error: string }) => {
      const request = this.#waiting.shift();
      if (this.#waiting.length === 0 && !this.#closed) this.#thread.unref();
      if (typeof result === "object" && "error" in result) request?.reject(new Error(result.error));
      else request?.resolve(result);
    });
    // The thread reports a failed write in a message. If it dies, nobody knows whether its last commit took place, and
    // only a restart can find out. So this ends the process, as a crash of the main thread would.
    this.#thread.on("error", (cause) => {
      throw new Error(`The thread that writes the store ${path} has died. Start the server again.`, { cause });
    });
    this.#thread.unref();
  }

  write(request: WriteRequest): Promise<WriteResult> {
    return new Promise((resolve, reject) => {
      if (this.#closed) throw new Error("The store is closed.");
      this.#thread.postMessage(request);
      if (this.#waiting.push({ resolve, reject }) === 1) this.#thread.ref();
    });
  }

  async close(): Promise<void> {
    this.#closed = true;
    this.#thread.ref();
    this.#thread.postMessage(null);
    await this.#exited;
  }
}

const MAX_SMALL_VALUES = 100;
const MAX_QUICK_MS = 3;
const QUICK_IN_A_ROW = 8;

/**
 * Handing a write to the thread and back takes half as long as a small commit on a quick disk does. So while the commits
 * are small and quick, as those of a lone task are, this thread makes them itself.
 */
export class AdaptiveWriter implements Writer {
  readonly #inline: Writer;
  readonly #thread: Writer;
  #quickInARow = 0;
  #pending = 0;

  constructor(connection: Connection, path: string) {
    this.#inline = inlineWriter(connection);
    this.#thread = new ThreadWriter(path);
  }

  async write(request: WriteRequest): Promise<WriteResult> {
    let values = 0;
    // Only the statements of a batch have a `width`. Any other may take long.
    for (const statement of request.statements) values += statement.width ? statement.values.length : Infinity;
    const isSmall = values <= MAX_SMALL_VALUES;
    const writer = isSmall && this.#pending === 0 && this.#quickInARow >= QUICK_IN_A_ROW ? this.#inline : this.#thread;
    const start = performance.now();
    this.#pending++;
    try {
      return await writer.write(request);
    } finally {
      this.#pending--;
      this.#quickInARow = isSmall && performance.now() - start < MAX_QUICK_MS ? this.#quickInARow + 1 : 0;
    }
  }

  close(): Promise<void> {
    return this.#thread.close();
  }
}
