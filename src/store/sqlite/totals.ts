import type { TaskState } from "../../protocol/types.ts";
import type { Owner, TaskRecord } from "../records.ts";
import type { TaskQuery } from "../store.ts";
import { fromJson, ownerColumns } from "./columns.ts";
import type { Database } from "./database.ts";

const MOST_OWNERS = 1024;

/** By skill, and then by state. */
type Counts = Map<TaskRecord["skill"], Partial<Record<TaskState, number>>>;

/**
 * How many tasks each of the latest owners to list them has. They are counted once, and this process, the file's only
 * writer, keeps the counts true from then on. They are changed inside the transaction, which no read can interrupt, and
 * must be cleared if that fails or deletes tasks.
 */
export class Totals {
  readonly #db: Database;
  /** The one that was read longest ago comes first. */
  readonly #byOwner = new Map<string, Counts>();

  constructor(db: Database) {
    this.#db = db;
  }

  of(query: Owner & Pick<TaskQuery, "state" | "exceptSkills">): number {
    let total = 0;
    for (const [skill, byState] of this.#countsOf(query)) {
      if (query.exceptSkills?.includes(skill)) continue;
      total += query.state ? (byState[query.state] ?? 0) : Object.values(byState).reduce((sum, one) => sum + one, 0);
    }
    return total;
  }

  /** `from` is the state that the task had, unless it is new. */
  written(task: TaskRecord, from?: TaskState): void {
    const { skill, status } = task;
    const counts = this.#byOwner.size > 0 && from !== status.state && this.#byOwner.get(keyOf(task));
    if (!counts) return;
    if (from) add(counts, skill, from, -1);
    add(counts, skill, status.state, 1);
  }

  clear(): void {
    this.#byOwner.clear();
  }

  #countsOf(owner: Owner): Counts {
    const key = keyOf(owner);
    const counts = this.#byOwner.get(key) ?? this.#count(owner);
    this.#byOwner.delete(key);
    this.#byOwner.set(key, counts);
    const [oldest = ""] = this.#byOwner.keys();
    if (this.#byOwner.size > MOST_OWNERS) this.#byOwner.delete(oldest);
    return counts;
  }

  #count(owner: Owner): Counts {
    const rows = this.#db.all<{ skill: string; state: TaskState; count: number }>(
      `SELECT skill, state, count(*) AS count FROM tasks INDEXED BY tasks_by_state
       WHERE agent = ? AND tenant = ? AND subject = ? GROUP BY state, skill`,
      ...ownerColumns(owner),
    );
    const counts: Counts = new Map();
    for (const { skill, state, count } of rows) add(counts, fromJson(skill), state, count);
    return counts;
  }
}

function keyOf(owner: Owner): string {
  return ownerColumns(owner).join("\n");
}

function add(counts: Counts, skill: TaskRecord["skill"], state: TaskState, change: number): void {
  const byState = counts.get(skill) ?? {};
  byState[state] = (byState[state] ?? 0) + change;
  counts.set(skill, byState);
}
