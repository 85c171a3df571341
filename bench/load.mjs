import { Client } from "undici";

/** A server that stops answering fails the run after this long. */
export const PATIENCE_MS = 120_000;

/**
 * Opens the connections before `use` starts its clock. A busy Node server accepts about one connection for each turn
 * of its event loop, and that wait would pass for the latency of the first calls.
 */
export async function withConnections(url, count, use) {
  const options = { headersTimeout: PATIENCE_MS, bodyTimeout: PATIENCE_MS };
  const connections = Array.from({ length: count }, () => new Client(url, options));
  const open = async (connection) => (await connection.request({ method: "GET", path: "/" })).body.dump();
  try {
    await Promise.all(connections.map(open));
    return await use(connections);
  } finally {
    await Promise.all(connections.map((connection) => connection.destroy()));
  }
}

export function load(url, call, { connections, ...length }) {
  return withConnections(url, connections, (opened) => drive(opened, call, length));
}

/** Each connection makes one call after another, until `ms` have passed or `calls` have been started. */
export async function drive(connections, call, { ms = Infinity, calls = Infinity }) {
  const latencies = [];
  const start = performance.now();
  let started = 0;
  const keepCalling = async (connection) => {
    while (performance.now() - start < ms && started < calls) {
      const sent = performance.now();
      await call(connection, started++);
      latencies.push(performance.now() - sent);
    }
  };
  await Promise.all(connections.map(keepCalling));
  return { perSecond: (latencies.length * 1000) / (performance.now() - start), latencies };
}
