/** Opens the store and the scheduler: one process on SQLite, or many on PostgreSQL. */

import type { PreparedAgent } from "../agent/prepared-agent.ts";
import type { Scheduler } from "../engine/scheduler.ts";
import { servedVersions } from "../features/deploys/versions.ts";
import { EmbeddedScheduler } from "../scheduler/embedded-scheduler.ts";
import type { Blobs } from "../store/files/blobs.ts";
import { openBlobs } from "../store/files/open-blobs.ts";
import { abandonWrites } from "../store/files/sweep.ts";
import { isPostgresUrl, refuseOtherUrl } from "../store/location.ts";
import { SqliteDatabase } from "../store/sqlite/sqlite-database.ts";
import { Store } from "../store/store.ts";
import type { Logger } from "../telemetry/log.ts";
import type { Settings } from "./options-schema.ts";

/** Starts the work that only the leader process may do, and returns a function that stops it. */
type StartLeading = () => () => Promise<void>;

interface Backend {
  store: Store;
  scheduler: Scheduler;
  /** Calls `lead` whenever this process becomes the leader. */
  whenLeading(lead: StartLeading): void;
  /** Gives up the leadership, and hands this process's work to the other replicas. */
  resign(): Promise<void>;
}

export async function openBackend(settings: Settings, agents: readonly PreparedAgent[], log: Logger): Promise<Backend> {
  const blobs = await openBlobs(settings.files);
  if (isPostgresUrl(settings.store)) return openCluster(settings, agents, blobs, log);
  refuseOtherUrl(settings.store);
  const store = new Store(new SqliteDatabase(settings.store, log), blobs);
  await store.db.opened.catch(async (error: unknown) => {
    await store.close();
    throw error;
  });
  // If this fails, as on a full disk, the unfinished files are swept when their hold ends.
  await abandonWrites(store).catch(() => {});
  let resign: (() => Promise<void>) | undefined;
  return {
    store,
    scheduler: new EmbeddedScheduler(
      store,
      agents.map(({ id }) => id),
      settings.concurrency,
      log,
    ),
    whenLeading(lead) {
      resign = lead();
    },
    resign: async () => resign?.(),
  };
}

async function openCluster(
  { store: url, role, concurrency, maxBlocked }: Settings,
  agents: readonly PreparedAgent[],
  blobs: Blobs | undefined,
  log: Logger,
): Promise<Backend> {
  const { PostgresDatabase } = await import("../store/postgres/postgres-database.ts");
  const { ClusterScheduler } = await import("../scheduler/cluster-scheduler.ts");
  const { migrateQueues } = await import("../scheduler/queues.ts");
  const db = new PostgresDatabase(url, log);
  const store = new Store(db, blobs);
  let lead: StartLeading = () => async () => {};
  let scheduler: InstanceType<typeof ClusterScheduler> | undefined;
  try {
    await db.opened;
    await migrateQueues(db.connections);
    scheduler = new ClusterScheduler(store, db.connections, {
      agents: agents.map(({ id }) => id),
      versions: () => servedVersions(agents),
      concurrency: role === "api" ? 0 : concurrency,
      maxBlocked,
      lead: () => lead(),
      log,
    });
    await scheduler.open();
  } catch (error) {
    await scheduler?.close();
    await store.close();
    throw error;
  }
  return {
    store,
    scheduler,
    whenLeading(given) {
      lead = given;
    },
    resign: () => scheduler.close(),
  };
}
