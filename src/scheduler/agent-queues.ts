/** Replicas that serve the same versions of the same agents share a pair of queues, so none takes a job that it cannot run. */

import { hash } from "node:crypto";
import sql from "sql-template-tag";
import type { TaskRecord } from "../engine/records/task.ts";
import type { AgentVersion } from "../engine/scheduler.ts";
import type { Database } from "../store/database.ts";
import type { Address } from "../store/postgres/address.ts";
import type { ReadyTask } from "../store/store.ts";
import { firstVersions, isSame, updateDeploys } from "./deploys.ts";
import { JobQueue } from "./queues.ts";

export type Timer = Pick<TaskRecord, "id" | "agent">;

/** Timers have a queue of their own, so that a deadline does not wait behind the tasks that it is to end. */
interface QueuePair {
  runs: JobQueue<ReadyTask>;
  timers: JobQueue<Timer>;
}

/** What a worker's row in `replicas` says that it serves. Of an agent's versions, the first is the one that takes new tasks. */
interface Offer {
  queue: string;
  versions: readonly AgentVersion[];
}

/** A timer needs no particular version. */
type Wanted = Pick<AgentVersion, "agent"> & Partial<AgentVersion>;

export class AgentQueues {
  readonly own: QueuePair;
  /** Whether this replica takes jobs. */
  isWorking = false;
  readonly #versions: () => readonly AgentVersion[];
  readonly #address: Address;
  readonly #onError: (error: unknown) => void;
  readonly #byName = new Map<string, QueuePair>();
  readonly #ownName: string;
  /** The other live workers, the one that started first at the front. */
  #others: Offer[] = [];
  /** The one that was deployed last comes last. */
  #deploys: AgentVersion[] = [];

  constructor(versions: () => readonly AgentVersion[], address: Address, onError: (error: unknown) => void) {
    this.#versions = versions;
    this.#address = address;
    this.#onError = onError;
    const sorted = versions().toSorted((a, b) => Number(a.agent > b.agent) - Number(a.agent < b.agent));
    this.#ownName = hash("sha256", JSON.stringify(sorted)).slice(0, 16);
    this.own = this.#named(this.#ownName);
  }

  get offer(): Offer {
    return { queue: this.#ownName, versions: this.#versions() };
  }

  get all(): JobQueue<object>[] {
    return [...this.#byName.values()].flatMap(({ runs, timers }) => [runs, timers] as JobQueue<object>[]);
  }

  get versionsElsewhere(): AgentVersion[] {
    return this.#others.flatMap(({ versions }) => versions);
  }

  /** Whether this replica works, and has just that code. */
  serves(wanted: Wanted): boolean {
    return this.isWorking && has(this.offer, wanted);
  }

  /** The queues of a worker that is to run it: this replica's own if they will do, or if there is no such worker. */
  route(wanted: Wanted): QueuePair {
    const names = this.serves(wanted) ? [] : this.#workersFor(wanted).map(({ queue }) => queue);
    const [first] = names;
    return first === undefined || names.includes(this.#ownName) ? this.own : this.#named(first);
  }

  /** Whether there are workers with its agent, but all with older code. It then waits for its own version. */
  mustWait(wanted: Wanted): boolean {
    if (this.serves(wanted) || this.#workersFor(wanted).length > 0) return false;
    return this.#workers.some((worker) => has(worker, { agent: wanted.agent }));
  }

  /** With `announce`, this replica's versions count as deployed even if it does not work. */
  async findWorkers(db: Database, replicaId: string, { announce = this.isWorking } = {}): Promise<void> {
    const rows = await db.all<{ id: string; agents: string }>(
      sql`SELECT id, agents FROM replicas WHERE expires_at > now() ORDER BY since, id`,
    );
    const others: Offer[] = rows.flatMap(({ id, agents }) => (id === replicaId ? [] : JSON.parse(agents)));
    const live = [...others, ...(this.isWorking ? [this.offer] : [])].flatMap(({ versions }) =>
      firstVersions(versions),
    );
    this.#deploys = await updateDeploys(db, live, announce ? firstVersions(this.#versions()) : []);
    this.#others = others;
  }

  get #workers(): Offer[] {
    return this.isWorking ? [...this.#others, this.offer] : this.#others;
  }

  /** Those that have the version. If none has, those with the version that was deployed last, unless that is older. */
  #workersFor(wanted: Wanted): Offer[] {
    const workers = this.#workers;
    const exact = workers.filter((worker) => has(worker, wanted));
    if (exact.length > 0) return exact;
    const placeOf = (version: AgentVersion | undefined): number =>
      version ? this.#deploys.findIndex((deploy) => isSame(deploy, version)) : -Infinity;
    const places = workers.map(({ versions }) => placeOf(versions.find(({ agent }) => agent === wanted.agent)));
    // A version that has no place is older than all that have one.
    const newest = Math.max(placeOf({ agent: wanted.agent, version: wanted.version ?? "" }), ...places);
    return workers.filter((_, at) => places[at] === newest);
  }

  #named(name: string): QueuePair {
    const pair = this.#byName.get(name) ?? {
      runs: new JobQueue(`runs-${name}`, this.#address, this.#onError),
      timers: new JobQueue(`timers-${name}`, this.#address, this.#onError),
    };
    this.#byName.set(name, pair);
    return pair;
  }
}

function has({ versions }: Offer, { agent, version }: Wanted): boolean {
  return versions.some((one) => one.agent === agent && one.version === (version ?? one.version));
}
