/**
 * Node aborts the whole process (SIGABRT) if it ends a thread that is inside the SQLite addon. So the writer's thread
 * holds this lock while it is there, and an exiting process takes the lock first.
 */

const FREE = 0;
const HELD = 1;
const EXITING = 2;
/** A write that hangs on its disk must not keep the process from exiting. */
const MAX_EXIT_WAIT_MS = 5000;

export type ExitLock = Int32Array<SharedArrayBuffer>;

export function newExitLock(): ExitLock {
  return new Int32Array(new SharedArrayBuffer(Int32Array.BYTES_PER_ELEMENT));
}

/** For the writer's thread. If the process is exiting, this never returns. */
export function acquire(lock: ExitLock): void {
  while (Atomics.compareExchange(lock, 0, FREE, HELD) !== FREE) Atomics.wait(lock, 0, EXITING);
}

export function release(lock: ExitLock): void {
  Atomics.store(lock, 0, FREE);
  Atomics.notify(lock, 0);
}

const locks = new Set<ExitLock>();

/** Takes the lock when the process exits, until the returned function is called. */
export function acquireAtExit(lock: ExitLock): () => void {
  if (locks.size === 0) process.on("exit", acquireAll);
  locks.add(lock);
  return () => {
    if (locks.delete(lock) && locks.size === 0) process.off("exit", acquireAll);
  };
}

function acquireAll(): void {
  for (const lock of locks) {
    while (Atomics.compareExchange(lock, 0, FREE, EXITING) === HELD) {
      if (Atomics.wait(lock, 0, HELD, MAX_EXIT_WAIT_MS) === "timed-out") break;
    }
  }
}
