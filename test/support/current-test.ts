/** Vitest's own `onTestFinished` and `expect.poll` take the test that began last, which may be another's. These do not. */
import { AsyncLocalStorage } from "node:async_hooks";
import * as vitest from "vitest";

const contexts = new AsyncLocalStorage();

/** Call it at the top of a file with concurrent tests. Those take `expect` from their context. */
export function keepTestsApart() {
  vitest.aroundEach((run, context) => contexts.run(context, run));
}

export const onTestFinished = (cleanUp) => (contexts.getStore() ?? vitest).onTestFinished(cleanUp);
export const poll = (read, options = {}) => (contexts.getStore() ?? vitest).expect.poll(read, options);
