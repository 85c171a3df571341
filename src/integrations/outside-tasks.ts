import { AsyncLocalStorage } from "node:async_hooks";

/**
 * Runs shared work in the async context in which this module was loaded. In a task's context, its timers and sockets
 * would keep that task in memory, and their errors would be attributed to it.
 */
export const outsideTasks: <Result>(work: () => Result) => Result = AsyncLocalStorage.snapshot();
