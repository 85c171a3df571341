/** The thread that writes a store file. It runs each request in the order in which it came, and ends at `null`. */

import { parentPort, workerData } from "node:worker_threads";
import type { WriteRequest } from "./connection.ts";
import { Connection } from "./connection.ts";

const CACHE_KIB = 16 * 1024;

const connection = new Connection((workerData as { path: string }).path);
connection.configure(CACHE_KIB);

parentPort?.on("message", (request: WriteRequest | null) => {
  if (request === null) {
    connection.close();
    parentPort?.close();
    return;
  }
  try {
    parentPort?.postMessage(connection.write(request));
  } catch (error) {
    parentPort?.postMessage({ error: (error as Error).message });
  }
});
