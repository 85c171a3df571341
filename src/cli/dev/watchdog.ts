/** A thread that ends a server's process once the supervisor has gone, even if the user's code is stuck in a loop. */
import { workerData } from "node:worker_threads";

const INTERVAL = 250;
/** For the shutdown that a process which is not stuck begins by itself. */
const GRACE = 2000;
const supervisor: number = workerData;

const timer = setInterval(() => {
  if (process.ppid === supervisor && exists(supervisor)) return;
  clearInterval(timer);
  setTimeout(() => process.kill(process.pid, "SIGKILL"), GRACE);
}, INTERVAL);

/** Windows goes on naming a parent that has ended. */
function exists(pid: number): boolean {
  try {
    return process.kill(pid, 0);
  } catch {
    return false;
  }
}
