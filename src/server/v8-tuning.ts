import v8 from "node:v8";

/**
 * A task's objects survive a collection while it waits for its commit, so V8 starts allocating them as long-lived. They
 * then keep all that they refer to alive, which triples the time spent on garbage collection.
 */
export function turnOffPretenuring(): void {
  // Bun and Deno cannot change their engine's flags.
  if (!process.versions.bun && !process.versions.deno) v8.setFlagsFromString("--no-allocation-site-pretenuring");
}
