import { dirname, join } from "node:path";
import { fileURLToPath } from "node:url";
import { Worker } from "node:worker_threads";

/**
 * Starts the file at `path`, from the module whose URL is `from`. Given `new URL(…)`, webpack would rewrite the path for
 * a browser. The process's flags, such as a loader, are not passed to the thread.
 */
export function startThread(from: string, path: string, workerData: object): Worker {
  return Reflect.construct(Worker, [join(dirname(fileURLToPath(from)), path), { workerData, execArgv: [] }]);
}
