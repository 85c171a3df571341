/** Renews a replica's row while an agent blocks its main thread, because a blocked replica is not dead. */
import { setTimeout as delay } from "node:timers/promises";
import { workerData } from "node:worker_threads";

export interface ThreadData {
  /** The main thread keeps raising its one number. */
  pulse: Int32Array;
  maxBlockedMs: number;
  location: string;
  tlsChoice: number;
  renewal: { text: string; values: string[] };
}

const CHECK_MS = 500;
const BLOCKED_AFTER_MS = 1500;

const { pulse, maxBlockedMs, location, tlsChoice, renewal } = workerData as ThreadData;

/** Most processes never block, so the driver is loaded only now. */
async function renew(): Promise<void> {
  const [{ default: pg }, { readAddress }] = await Promise.all([import("pg"), import("./address.ts")]);
  const { config, tlsChoices } = readAddress(location);
  const client = new pg.Client({ ...config, ssl: tlsChoices[tlsChoice], query_timeout: 2000 }).on("error", () => {});
  await client.connect();
  await client.query(renewal).finally(() => client.end());
}

for (let seen = { count: -1, at: 0 }; ; await delay(CHECK_MS)) {
  const count = Atomics.load(pulse, 0);
  if (count !== seen.count) seen = { count, at: performance.now() };
  const blockedMs = performance.now() - seen.at;
  // After a failure, the next check tries again.
  if (blockedMs >= BLOCKED_AFTER_MS && blockedMs < maxBlockedMs) await renew().catch(() => {});
}
