/** The thread that writes a store file. It runs each request in the order in which it came, and ends at `null`. */

import { parentPort, workerData } from "node:worker_threads";
import type { WriteRequest } from "./connection.ts";
import { acquire, type ExitLock, release } from "./exit-lock.ts";

const CACHE_KIB = 16 * 1024;

const { path, lock } = workerData as { path: string; lock: ExitLock };

// Loading the addon is a call into it too.
acquire(lock);
const { Connection } = await import("./connection.ts");
const connection = new Connection(path);
connection.configure(CACHE_KIB);
release(lock);

parentPort?.on("message", (request: WriteRequest | null) => {
  acquire(lock);
  try {
    if (request === null) return close();
    parentPort?.postMessage(write(request));
  } finally {
    release(lock);
  }
});

function write(request: WriteRequest): unknown {
  try {
    return connection.write(request);
  } catch (error) {
    return { error: (error as Error).message };
  }
}

function close(): void {
  connection.close();
  parentPort?.close();
}
