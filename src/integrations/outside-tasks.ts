import { AsyncLocalStorage } from "node:async_hooks";

/**
 * Runs what many tasks share in the context in which this module was loaded. Begun in a task's, its timers and sockets
 * would keep that task in memory, and their errors would be laid at its door.
 */
export const outsideTasks: <Result>(work: () => Result) => Result = AsyncLocalStorage.snapshot();
