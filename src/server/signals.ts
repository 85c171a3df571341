const SIGNALS = ["SIGTERM", "SIGINT"] as const;
const shutdownHooks = new Set<() => Promise<void>>();

/** Removes the listeners first, so that a second signal ends the process at once. */
async function onSignal(signal: NodeJS.Signals): Promise<void> {
  for (const name of SIGNALS) process.off(name, onSignal);
  const alone = process.listenerCount(signal) === 0;
  await Promise.allSettled([...shutdownHooks].map((close) => close()));
  // A step that ignores its signal would keep the process alive. A program with its own listener exits by itself.
  if (alone) process.exit();
}

/** Calls `close` on SIGTERM or SIGINT, until the returned function is called. */
export function closeOnSignal(close: () => Promise<void>): () => void {
  if (shutdownHooks.size === 0) for (const name of SIGNALS) process.prependListener(name, onSignal);
  shutdownHooks.add(close);
  return () => {
    shutdownHooks.delete(close);
    if (shutdownHooks.size === 0) for (const name of SIGNALS) process.off(name, onSignal);
  };
}
