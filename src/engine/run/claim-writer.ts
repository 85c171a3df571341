import type { TaskRecord } from "../records/task.ts";
import type { TaskRepository } from "../repository/task-repository.ts";
import type { Transition } from "../transaction.ts";
import { holdsClaim } from "../transitions/lifecycle.ts";
import { untracked } from "./branches.ts";

/** Commits a run's writes. Each applies only while the run holds its claim, so a runner that was replaced writes nothing. */
export class ClaimWriter {
  /** The epoch of the run's claim. A suspended run gets a new one when it continues. */
  epoch: number;
  readonly #tasks: TaskRepository;
  readonly #taskId: string;
  readonly #onAppendError: (error: unknown) => void;
  #pending = 0;
  #abandoned = false;
  readonly #written = (): void => void this.#pending--;

  constructor(tasks: TaskRepository, { id, epoch }: TaskRecord, onAppendError: (error: unknown) => void) {
    this.#tasks = tasks;
    this.#taskId = id;
    this.epoch = epoch;
    this.#onAppendError = onAppendError;
  }

  /** Some write is not committed yet. */
  get busy(): boolean {
    return this.#pending > 0;
  }

  write(transition: Transition): Promise<void> {
    const guarded = this.#guard(transition);
    return untracked(() => this.#tasks.write(this.#taskId, guarded, this.#written));
  }

  append(transition: Transition): void {
    const guarded = this.#guard(transition);
    untracked(() => this.#tasks.append(this.#taskId, guarded, this.#written, this.#onAppendError));
  }

  /** Drops the writes that are still queued, as a crash would. */
  abandon(): void {
    this.#abandoned = true;
  }

  #guard(transition: Transition): Transition {
    const { epoch } = this;
    this.#pending++;
    return (tx) => !this.#abandoned && holdsClaim(tx.current, epoch) && transition(tx);
  }
}
