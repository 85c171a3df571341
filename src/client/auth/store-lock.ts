import type { TokenStore } from "./options.ts";

/** For each store and key, the promise that the next lock holder waits for. */
const queues = new WeakMap<TokenStore, Map<string, Promise<unknown>>>();

/** Runs `work` under the store's own lock. A store with none gets one that holds within this process. */
export function withLock<Value>(store: TokenStore, key: string, work: () => Promise<Value>): Promise<Value> {
  if (store.lock) return store.lock(key, work);
  const queue = queues.get(store) ?? new Map<string, Promise<unknown>>();
  queues.set(store, queue);
  const result = (queue.get(key) ?? Promise.resolve()).then(work);
  const settled = Promise.allSettled([result]).then(() => {
    if (queue.get(key) === settled) queue.delete(key);
  });
  queue.set(key, settled);
  return result;
}
