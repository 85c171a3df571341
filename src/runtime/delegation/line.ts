import { ErrandError } from "../../protocol/errors.ts";
import type { Hop } from "../../store/hop-records.ts";
import type { Owner, TaskRecord } from "../../store/records.ts";
import type { Environment } from "../environment.ts";
import type { Draft } from "../state/draft.ts";
import { Writer } from "../writer.ts";

/** A visit that does not renew its claim for this long is taken to have died. */
export const LEASE = 30_000;

const SUPERSEDED = new ErrandError("SUPERSEDED", "The hop has moved on.");

/** One visit's hold on its hop. It ends when the hop's epoch moves: at an answer, a cancel, or another's claim. */
export class Line {
  readonly env: Environment;
  /** The parent and its hop, as last stored while the line held. */
  task: TaskRecord;
  hop: Hop;
  readonly #abort = new AbortController();
  readonly #writer: Writer;
  readonly #cleanups: (() => void)[];
  #kept = false;
  #superseded = false;

  constructor(env: Environment, task: TaskRecord, hop: Hop) {
    this.env = env;
    this.task = task;
    this.hop = hop;
    const holds = ({ hops }: TaskRecord): boolean => hops?.[hop.id]?.epoch === hop.epoch;
    const observe = (current: TaskRecord): void => {
      if (current.version < this.task.version) return;
      if (holds(current)) Object.assign(this, { task: current, hop: current.hops?.[hop.id] });
      else this.#superseded = true;
      this.#heed();
    };
    this.#writer = new Writer(env.ledger, task.id, holds, observe);
    const observer = env.ledger.observe(task.id, observe);
    observer.started.catch((error: unknown) => this.hangUp(error));
    const renew = (): void =>
      void this.write(({ now }, own) => Object.assign(own, { dueAt: now + LEASE })).catch(() => {});
    const renewal = setInterval(renew, LEASE / 3).unref();
    this.#cleanups = [observer.stop, () => clearInterval(renewal)];
  }

  get signal(): AbortSignal {
    return this.#abort.signal;
  }

  get holds(): boolean {
    return !this.#superseded;
  }

  get owner(): Owner & { taskId: string } {
    return { agent: this.task.agent, caller: this.task.caller, taskId: this.task.id };
  }

  get logFields(): object {
    return { agent: this.task.agent, taskId: this.task.id, delegate: this.hop.name, childId: this.hop.childId };
  }

  /** Counts only while the line holds. */
  write(change: (draft: Draft, hop: Hop) => unknown): Promise<void> {
    return this.#writer.write((draft) => {
      const hop = draft.task.hops?.[this.hop.id];
      if (hop) change(draft, hop);
    });
  }

  /** While it is kept, the signal outlasts the hold: a first message must be heard out, or its child might never be found. */
  keep(kept: boolean): void {
    this.#kept = kept;
    this.#heed();
  }

  get kept(): boolean {
    return this.#kept;
  }

  hangUp(reason: unknown): void {
    this.#abort.abort(reason);
  }

  /** Writes nothing more, as after a crash. */
  abandon(): void {
    this.#superseded = true;
    this.#writer.abandon();
    this.#heed();
  }

  close(): void {
    for (const cleanup of this.#cleanups) cleanup();
    this.keep(false);
    this.abandon();
  }

  #heed(): void {
    if (this.#superseded && !this.#kept) this.hangUp(SUPERSEDED);
  }
}
