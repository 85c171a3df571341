import { hash } from "node:crypto";
import { within } from "../../net/timeout.ts";
import type { Hop } from "../../store/hop-records.ts";
import type { TaskRecord } from "../../store/records.ts";
import { describeError } from "../../telemetry/log.ts";
import type { Environment } from "../environment.ts";
import { inScope } from "../scope.ts";
import { revisit } from "../state/hops.ts";
import { expire } from "../state/lifecycle.ts";
import { LAST_WRITES } from "../writer.ts";
import { Bells } from "./bells.ts";
import { LEASE, Line } from "./line.ts";
import type { Peers } from "./peers.ts";
import { withRoom } from "./room.ts";
import type { DelegationSettings } from "./settings.ts";
import { Switchboard } from "./switchboard.ts";
import { Visit } from "./visit.ts";

/** For a hop that had no room. */
const WAIT_FOR_ROOM = 1000;
/** Of the tasks that are due soonest, so many are looked through at a start. Any other hop waits out its lease. */
const MOST_RECLAIMED = 10_000;

/** Visits the hops that are due. Their times are among the task's timers, so that is the durable queue. */
export class Delegator {
  readonly #env: Environment;
  readonly #peers: Peers;
  readonly #settings: DelegationSettings;
  readonly #bells: Bells;
  readonly #visits = new Map<Line, Promise<void>>();
  readonly #ticks = new Map<string, Promise<unknown>>();
  readonly #boards = new Map<string, Switchboard>();
  #draining = false;

  constructor(env: Environment, peers: Peers, settings: DelegationSettings) {
    this.#env = env;
    this.#bells = new Bells(env.ledger);
    this.#peers = peers;
    this.#settings = settings;
  }

  get busy(): boolean {
    return this.#visits.size > 0;
  }

  /** Takes back the hops that the last process was visiting when it stopped. */
  async start(agents: readonly string[]): Promise<void> {
    const { ledger } = this.#env;
    const soon = (await ledger.store.timers(agents, MOST_RECLAIMED)).filter(
      ({ wakeAt }) => wakeAt <= ledger.now() + LEASE,
    );
    const reclaim = (id: string): Promise<unknown> =>
      ledger.apply(id, (draft) => {
        const left = Object.values(draft.task.hops ?? {}).filter(({ visited }) => visited);
        for (const hop of left) revisit(draft, hop);
        return left.length > 0 ? undefined : false;
      });
    await Promise.allSettled(soon.map(({ id }) => reclaim(id)));
  }

  /** Settles all of a task that has fallen due, and begins the visits among that. */
  async tick(id: string): Promise<void> {
    // A tick that has yet to read the task does for this one too.
    const earlier = this.#ticks.get(id);
    if (earlier) return void (await earlier);
    let claimed: Hop[] = [];
    const applied = this.#env.ledger.apply(id, (draft) => {
      this.#ticks.delete(id);
      const { task: current, now } = draft;
      const expired = expire(draft);
      const due = Object.values(current.hops ?? {}).filter(({ dueAt = Infinity }) => dueAt <= now);
      claimed = this.#draining
        ? []
        : withRoom(
            due,
            [...this.#visits.keys()].map(({ hop }) => hop),
          );
      for (const hop of due)
        Object.assign(hop, { epoch: hop.epoch + 1, rung: undefined, visited: undefined, dueAt: now + WAIT_FOR_ROOM });
      for (const hop of claimed) Object.assign(hop, { visited: true, dueAt: now + LEASE });
      return expired || due.length > 0 ? undefined : false;
    });
    this.#ticks.set(id, applied);
    const task = await applied.finally(() => this.#ticks.get(id) === applied && this.#ticks.delete(id));
    if (!task) return;
    for (const hop of claimed) inScope(undefined, () => this.#visit(task, hop));
    if (task.ringAt !== undefined) await this.#tellParent(task);
  }

  /** A child has pushed. Says whether the token is one of this task's. */
  ring(taskId: string, token: string): Promise<boolean> {
    return this.#bells.ring(taskId, hash("sha256", token));
  }

  /** A first message that is on its way gets `grace` milliseconds to tell its child's id. Then every hop is handed on. */
  async drain(grace: number): Promise<void> {
    this.#draining = true;
    const lines = [...this.#visits.keys()];
    for (const line of lines) line.abandon();
    await within(grace, Promise.allSettled(this.#visits.values()));
    for (const line of this.#visits.keys()) line.close();
    this.#peers.close();
    await within(LAST_WRITES, Promise.allSettled(lines.map((line) => this.#handOn(line))));
  }

  /** Makes the hop due, so that another replica need not wait out its lease. */
  #handOn({ task, hop: { id, epoch } }: Line): Promise<unknown> {
    return this.#env.ledger.apply(task.id, (draft) => {
      const hop = draft.task.hops?.[id];
      return hop?.visited && hop.epoch === epoch ? revisit(draft, hop) : false;
    });
  }

  #visit(task: TaskRecord, hop: Hop): void {
    if (this.#draining) return;
    const line = new Line(this.#env, this.#boardFor(task), task, hop);
    const done = new Visit(line, this.#peers, this.#settings)
      .run()
      // Its lease runs out, and it is made again.
      .catch((error: unknown) =>
        this.#env.log.error({ ...line.logFields, error: describeError(error) }, "A visit to a child failed"),
      )
      .finally(() => this.#visits.delete(line));
    this.#visits.set(line, done);
  }

  #boardFor(task: TaskRecord): Switchboard {
    const { id } = task;
    const release = (): void => void (this.#boards.get(id) === board && this.#boards.delete(id));
    const board: Switchboard = this.#boards.get(id) ?? new Switchboard(this.#env.ledger, task, release);
    this.#boards.set(id, board);
    return board;
  }

  async #tellParent({ id, seq, chain }: TaskRecord): Promise<void> {
    const { ledger } = this.#env;
    await this.#bells.ring(chain?.parent?.taskId ?? "", chain?.hopId ?? "");
    await ledger.apply(id, ({ task }) => {
      if (task.seq !== seq || task.ringAt === undefined) return false;
      task.ringAt = undefined;
    });
  }
}
