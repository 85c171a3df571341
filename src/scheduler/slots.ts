/**
 * Shares a process's slots fairly: first among tenants, then among a tenant's callers, then among a caller's agents.
 *
 * A free slot goes to the group that has the fewest running. Tasks that hang never free a slot, so there is a reserve
 * above `concurrency`, for those who have few. Each group may take only part of what is left of it, which leaves some
 * for the next newcomer.
 */

/** Where a task belongs: its tenant, its caller, and its lane. A lane's tasks start in the order in which they came. */
export type LanePath = readonly [tenant: string, caller: string, lane: string];

/** Called when a task has its slot, with the function that frees the slot. */
type Start = (free: () => void) => void;

const MIN_RESERVE = 8;
const MAX_LIGHT_QUEUE = 100;

class Group {
  running = 0;
  /** How many of those have a slot of the reserve. */
  inReserve = 0;
  readonly children = new Map<string, Group>();
  /** The children that have tasks waiting. The one that was served longest ago comes first. */
  readonly waiting = new Set<Group>();
  /** Only a lane has tasks. */
  readonly queue = new Set<Start>();
  readonly parent: Group | undefined;
  readonly key: string;

  constructor(parent?: Group, key = "") {
    this.parent = parent;
    this.key = key;
  }
}

export class Slots {
  readonly #concurrency: number;
  readonly #reserve: number;
  readonly #root = new Group();

  constructor(concurrency: number) {
    this.#concurrency = concurrency;
    this.#reserve = Math.max(MIN_RESERVE, Math.ceil(concurrency / 4));
  }

  /** The number of free slots, without the reserve. While there is one, no task waits. */
  get free(): number {
    return this.#concurrency - this.#root.running + this.#root.inReserve;
  }

  /** Calls `start` at once if the task can have a slot, and otherwise returns `false`. */
  tryStart(path: LanePath, start: Start): boolean {
    const lane = this.#laneAt(path);
    const canStart = lane.queue.size === 0 && (this.free > 0 || this.#mayUseReserve(lane));
    if (canStart) this.#start(lane, start);
    else this.#update(lane);
    return canStart;
  }

  /** Calls `start` when it is the task's turn, which may be at once. Returns the function that gives up waiting. */
  wait(path: LanePath, start: Start): () => void {
    if (this.tryStart(path, start)) return () => {};
    const lane = this.#laneAt(path);
    lane.queue.add(start);
    this.#update(lane);
    return () => lane.queue.delete(start) && this.#update(lane);
  }

  /** Whether the lane has few tasks here, running or waiting. */
  isLight([tenant, caller, key]: LanePath): boolean {
    const lane = this.#root.children.get(tenant)?.children.get(caller)?.children.get(key);
    return !lane || (lane.running < this.#concurrency / 2 && lane.queue.size < MAX_LIGHT_QUEUE);
  }

  #laneAt(path: LanePath): Group {
    let group = this.#root;
    for (const key of path) {
      const child = group.children.get(key) ?? new Group(group, key);
      group.children.set(key, child);
      group = child;
    }
    return group;
  }

  #start(lane: Group, start: Start): void {
    const inReserve = Number(this.free <= 0);
    const count = (change: number): void => {
      for (let group: Group | undefined = lane; group; group = group.parent) {
        group.running += change;
        group.inReserve += change * inReserve;
      }
      this.#update(lane);
    };
    count(1);
    start(() => {
      count(-1);
      this.#startWaiting();
    });
  }

  #startWaiting(): void {
    for (let lane = this.#next(this.#root); lane; lane = this.#next(this.#root)) {
      const [start] = lane.queue as Iterable<Start>;
      lane.queue.delete(start as Start);
      // `#update` puts them back, at the end.
      for (let group = lane; group.parent; group = group.parent) group.parent.waiting.delete(group);
      this.#start(lane, start as Start);
    }
  }

  /** The lane under `group` whose task is to start now, if any can. */
  #next(group: Group): Group | undefined {
    const needsReserve = this.free <= 0;
    if (group.queue.size > 0) return !needsReserve || this.#mayUseReserve(group) ? group : undefined;
    if (needsReserve && this.#reserveLeftFor(group) <= 0) return undefined;
    let best: { child: Group; lane: Group } | undefined;
    for (const child of group.waiting) {
      const lane = best && best.child.running <= child.running ? undefined : this.#next(child);
      if (lane) best = { child, lane };
      if (best?.child.running === 0) break;
    }
    return best?.lane;
  }

  #mayUseReserve(lane: Group): boolean {
    return lane.running < this.#concurrency / 2 && this.#reserveLeftFor(lane) > 0;
  }

  /** A tenant may hold as many as are free. A caller or a lane may hold half of what its parent has left. */
  #reserveLeftFor({ parent, inReserve }: Group): number {
    if (!parent) return this.#reserve - inReserve;
    return this.#reserveLeftFor(parent) / (parent.parent ? 2 : 1) - inReserve;
  }

  /** Brings the lists of waiting groups up to date, and removes the groups that have no tasks. */
  #update(lane: Group): void {
    for (let group = lane; group.parent; group = group.parent) {
      const waits = group.queue.size + group.waiting.size > 0;
      group.parent.waiting[waits ? "add" : "delete"](group);
      if (!waits && group.running === 0) group.parent.children.delete(group.key);
    }
  }
}
