import { serve } from "errand";
import { onTestFinished } from "vitest";
import { newLocation } from "./stores.ts";

/** A logger that keeps what it is given. */
export function recordingLog() {
  const lines = [];
  const at = (level) => (fields, message) => lines.push({ level, message, ...fields });
  return { lines, debug: at("debug"), info: at("info"), warn: at("warn"), error: at("error") };
}

/** Serves in this process on free loopback ports until the test ends. `logs` holds what the server logged. */
export async function serveForTest(agents, options = {}) {
  const log = recordingLog();
  const defaults = { port: 0, store: options.store ?? newLocation(), handleSignals: false, shutdownGrace: 0, log };
  const server = await serve(agents, { ...defaults, ...options });
  onTestFinished(() => server.close());
  return { ...server, logs: log.lines };
}

/** A promise with its `open`, to keep a step running until the test lets it go. */
export function gate() {
  let open;
  const opened = new Promise((resolve) => {
    open = resolve;
  });
  return { open, opened };
}
