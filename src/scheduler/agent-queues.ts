/** Replicas that serve the same agents share a pair of queues, so no replica takes a job that it cannot run. */
import { hash } from "node:crypto";
import sql from "sql-template-tag";
import type { TaskRecord } from "../engine/records/task.ts";
import type { Queries } from "../store/database.ts";
import type { Address } from "../store/postgres/address.ts";
import type { ReadyTask } from "../store/store.ts";
import { JobQueue } from "./queues.ts";

export type Timer = Pick<TaskRecord, "id" | "agent">;

/** Timers have a queue of their own, so that a deadline does not wait behind the tasks that it is to end. */
export interface QueuePair {
  runs: JobQueue<ReadyTask>;
  timers: JobQueue<Timer>;
}

export class AgentQueues {
  readonly own: QueuePair;
  readonly #address: Address;
  readonly #onError: (error: unknown) => void;
  readonly #byName = new Map<string, QueuePair>();
  readonly #ownName: string;
  /** The agents of the other live workers. */
  #others: string[][] = [];

  constructor(agents: readonly string[], address: Address, onError: (error: unknown) => void) {
    this.#address = address;
    this.#onError = onError;
    this.#ownName = nameOf(agents);
    this.own = this.#named(this.#ownName);
  }

  get all(): JobQueue<object>[] {
    return [...this.#byName.values()].flatMap(({ runs, timers }) => [runs, timers] as JobQueue<object>[]);
  }

  /** The queues of some other worker that serves the agent, or else this replica's own. */
  elsewhere(agent: string): QueuePair {
    const names = this.#others.filter((agents) => agents.includes(agent)).map(nameOf);
    const [first] = names;
    return first === undefined || names.includes(this.#ownName) ? this.own : this.#named(first);
  }

  async findWorkers(db: Queries, replicaId: string): Promise<void> {
    const rows = await db.all<{ agents: string }>(
      sql`SELECT DISTINCT agents FROM replicas WHERE expires_at > now() AND id <> ${replicaId}`,
    );
    this.#others = rows.map(({ agents }) => JSON.parse(agents));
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

function nameOf(agents: readonly string[]): string {
  return hash("sha256", JSON.stringify(agents.toSorted())).slice(0, 16);
}
