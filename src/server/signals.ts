const SIGNALS = ["SIGTERM", "SIGINT"] as const;
const closers = new Set<() => Promise<void>>();

/** A second signal finds no listener of ours, and so ends the process at once. */
async function onSignal(signal: NodeJS.Signals): Promise<void> {
  for (const name of SIGNALS) process.off(name, onSignal);
  const alone = process.listenerCount(signal) === 0;
  await Promise.allSettled([...closers].map((close) => close()));
  // A step that ignores its signal would keep the process alive. A program with a listener of its own ends itself.
  if (alone) process.exit();
}

/** Calls `close` on SIGTERM or SIGINT, until the returned function is called. */
export function closeOnSignal(close: () => Promise<void>): () => void {
  if (closers.size === 0) for (const name of SIGNALS) process.prependListener(name, onSignal);
  closers.add(close);
  return () => {
    closers.delete(close);
    if (closers.size === 0) for (const name of SIGNALS) process.off(name, onSignal);
  };
}
