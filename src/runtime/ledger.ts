import { isSameCaller } from "../protocol/caller.ts";
import { A2AError, unavailable } from "../protocol/errors.ts";
import { quote } from "../protocol/json.ts";
import type { Owner, TaskRecord } from "../store/records.ts";
import type { Outcome, Receipt, Store } from "../store/store.ts";
import type { Scheduler } from "./scheduler.ts";
import { Draft, type Transition } from "./state/draft.ts";

/** A request's signal is dear to make, and most waits are over before this. */
const HEED_AFTER = 250;

export function taskNotFound(taskId: string): A2AError {
  return new A2AError("TASK_NOT_FOUND", `The task ${quote(taskId)} was not found.`, { metadata: { taskId } });
}

function found(id: string, task: TaskRecord | undefined): TaskRecord {
  if (!task) throw taskNotFound(id);
  return task;
}

export function isOwnedBy(task: TaskRecord, { agent, caller }: Owner): boolean {
  return task.agent === agent && isSameCaller(task.caller, caller);
}

/** The one way in which a task changes: a transition in a transaction, and then a word to the scheduler. */
export class Ledger {
  readonly store: Store;
  readonly now: () => number;
  readonly #scheduler: Scheduler;
  readonly #committed: (draft: Draft) => void;
  readonly #waiting = new Set<() => void>();
  readonly #mostUnfinished: number | undefined;
  #closed = false;

  /** `committed` hears of this process's own changes. `mostUnfinished` is how many unfinished tasks one caller may have with one agent. */
  constructor(
    store: Store,
    scheduler: Scheduler,
    committed: (draft: Draft) => void,
    now: () => number,
    mostUnfinished?: number,
  ) {
    this.#committed = committed;
    this.#mostUnfinished = mostUnfinished;
    this.store = store;
    this.#scheduler = scheduler;
    this.now = now;
  }

  async create(draft: Draft, receipt?: Receipt): Promise<Outcome> {
    const outcome = await this.store.create(draft.change(), receipt, this.#mostUnfinished);
    if (outcome.task?.id !== draft.task.id) return outcome;
    this.#committed(draft);
    this.#hint(outcome.task, {});
    return outcome;
  }

  async read(id: string): Promise<TaskRecord> {
    return found(id, await this.store.task(id));
  }

  /** The same as `apply`, for a request: a task that is not there is its error. */
  async change(id: string, transition: Transition, receipt?: Receipt): Promise<TaskRecord> {
    return found(id, await this.apply(id, transition, receipt));
  }

  /** Resolves to the task as it is afterwards, or to `undefined` if there is none. */
  async apply(id: string, transition: Transition, receipt?: Receipt): Promise<TaskRecord | undefined> {
    let before: Partial<TaskRecord> | undefined;
    let written: Draft | undefined;
    const outcome = await this.store.update(
      id,
      (task) => {
        before = { readyAt: task.readyAt, claimed: task.claimed, wakeAt: task.wakeAt };
        const draft = new Draft(task, this.now());
        // The store may call this again, and only the last call counts.
        written = transition(draft) === false ? undefined : draft;
        return written?.change();
      },
      receipt,
    );
    if (written && outcome?.task?.version === written.task.version) this.#committed(written);
    if (outcome?.task && before) this.#hint(outcome.task, before);
    return outcome?.task;
  }

  /** Tells `listener` of the task as it is, and of every later version, until `stop` is called. */
  observe(
    id: string,
    listener: (task: TaskRecord) => void,
    gone?: () => void,
  ): { started: Promise<void>; stop: () => void } {
    let version = 0;
    const tell = (task: TaskRecord): void => {
      if (task.version <= version) return;
      version = task.version;
      listener(task);
    };
    const stop = this.store.watch(id, ({ task }) => tell(task), gone);
    return { started: this.store.task(id).then((task) => tell(found(id, task))), stop };
  }

  /** Resolves to the task once it meets `condition`. Rejects when the server closes, and soon after `signal` aborts. */
  when(id: string, condition: (task: TaskRecord) => boolean, signal?: () => AbortSignal): Promise<TaskRecord> {
    return new Promise((resolve, reject) => {
      let heeded: AbortSignal | undefined;
      const heed = (): void => {
        heeded = signal?.();
        heeded?.addEventListener("abort", giveUp);
        if (heeded?.aborted) giveUp();
      };
      const timer = signal && setTimeout(heed, HEED_AFTER);
      const end = (): void => {
        stop();
        clearTimeout(timer);
        this.#waiting.delete(giveUp);
        heeded?.removeEventListener("abort", giveUp);
      };
      const fail = (error: unknown): void => {
        end();
        reject(error);
      };
      const giveUp = (): void => {
        const why = `The server is shutting down. The task ${id} is safe, and goes on when a server is back.`;
        fail(unavailable(why, { metadata: { taskId: id } }));
      };
      const look = (task: TaskRecord): void => {
        if (!condition(task)) return;
        end();
        resolve(task);
      };
      const { started, stop } = this.observe(id, look, () => fail(taskNotFound(id)));
      this.#waiting.add(giveUp);
      started.then(() => this.#closed && giveUp(), fail);
    });
  }

  /** Ends every `when`, now and from now on, that is not already met. */
  close(): void {
    this.#closed = true;
    for (const giveUp of this.#waiting) giveUp();
  }

  #hint(task: TaskRecord, before: Partial<TaskRecord>): void {
    const isWaiting = ({ readyAt, claimed }: Partial<TaskRecord>): boolean => readyAt !== undefined && !claimed;
    if (isWaiting(task) && !isWaiting(before)) this.#scheduler.enqueue(task.id, task);
    const { wakeAt } = task;
    if (wakeAt !== undefined && (wakeAt !== before.wakeAt || wakeAt <= this.now()))
      this.#scheduler.remind(task.id, wakeAt, task);
  }
}
