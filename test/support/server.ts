import { onTestFinished } from "vitest";
import { startServer } from "../../src/server/serve.ts";
import { newLocation } from "./stores.ts";

/** A logger that keeps what it is given. */
export function recordingLog() {
  const [lines, warnings] = [[], []];
  const at =
    (level, ...lists) =>
    (fields, message) => {
      for (const list of lists) list.push({ level, message, ...fields });
    };
  return {
    lines,
    warnings,
    debug: at("debug", lines),
    info: at("info", lines),
    warn: at("warn", lines, warnings),
    error: at("error", lines, warnings),
  };
}

/** Serves in this process on free loopback ports until the test ends. Of its `logs`, `warnings` has those and the errors. */
export async function serveForTest(agents, options = {}) {
  const log = recordingLog();
  const defaults = { port: 0, store: options.store ?? newLocation(), handleSignals: false, shutdownGrace: 0, log };
  // A restart on a given port would otherwise take gRPC's default port, which a test in another worker may hold.
  const grpc = options.port ? { grpcPort: 0 } : {};
  const { server, ...inner } = await startServer(agents, { ...defaults, ...grpc, ...options });
  onTestFinished(() => server.close());
  return { ...server, ...inner, logs: log.lines, warnings: log.warnings };
}

/** A promise with its `open`, to keep a step running until the test lets it go. */
export function gate() {
  let open;
  const opened = new Promise((resolve) => {
    open = resolve;
  });
  return { open, opened };
}
