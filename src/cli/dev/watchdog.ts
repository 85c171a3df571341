/** A thread that kills a server process after the supervisor has exited, even if the user's code is stuck in a loop. */
import { workerData } from "node:worker_threads";

const INTERVAL_MS = 250;
/** Time for a process that is not stuck to shut down by itself. */
const GRACE_MS = 2000;
const supervisor: number = workerData;

const timer = setInterval(() => {
  if (process.ppid === supervisor && exists(supervisor)) return;
  clearInterval(timer);
  setTimeout(() => process.kill(process.pid, "SIGKILL"), GRACE_MS);
}, INTERVAL_MS);

/** On Windows, `process.ppid` does not change when the parent exits. */
function exists(pid: number): boolean {
  try {
    return process.kill(pid, 0);
  } catch {
    return false;
  }
}
