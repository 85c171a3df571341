/**
 * Finds the task that keeps killing the process. A crash counts against every task that was running, so the tasks with
 * the most crashes run again half at a time, while the other suspects wait. Each round halves the candidates, whether
 * it ends in a crash or not. Only a task that dies with no other suspect beside it is blamed.
 */
import { setImmediate as nextTurn } from "node:timers/promises";
import { within } from "../net/timeout.ts";
import type { TaskRecord } from "./records/task.ts";

/** A round lasts until its tasks have made progress, or have run twice as long as before their last crash. */
const MIN_ROUND_MS = 10_000;
const MAX_ROUND_MS = 3_600_000;

interface Suspect {
  task: TaskRecord;
  /** Runs the task. Resolves when it has made progress, or has stopped running. It does not reject. */
  run(alone: boolean): Promise<void>;
  /** Called if its round ends first. The task keeps running. */
  outlived(): Promise<unknown>;
}

export class Suspects {
  readonly #waiting = new Set<Suspect>();
  /** Those that are running and have made no progress yet. */
  readonly #running = new Set<Suspect>();
  #searching = false;
  /** The crash count of the last task that was blamed. It explains the crashes of every suspect that has fewer. */
  #explained = 0;
  #endRound: (() => void) | undefined;

  add(suspect: Suspect): void {
    this.#waiting.add(suspect);
    if (!this.#searching) void this.#search();
  }

  /** Call it when a task has been failed for its crashes. The suspects that it made then run at once. */
  blamed({ crashes }: TaskRecord): void {
    this.#explained = crashes;
    this.#endRound?.();
  }

  async #search(): Promise<void> {
    this.#searching = true;
    // Lets the other suspects of the same commit arrive.
    await nextTurn();
    let mostCrashes = 0;
    while (this.#waiting.size > 0) {
      const all = [...this.#waiting];
      for (const { task } of all) mostCrashes = Math.max(mostCrashes, task.crashes);
      const candidates = all
        .filter(({ task }) => task.crashes === mostCrashes && task.crashes >= this.#explained)
        .sort((a, b) => ranMs(a) - ranMs(b));
      // With no candidate left, the rest need not take turns.
      await this.#round(candidates.length > 0 ? candidates.slice(0, Math.ceil(candidates.length / 2)) : all);
    }
    this.#searching = false;
  }

  async #round(suspects: Suspect[]): Promise<void> {
    const alone = suspects.length === 1 && this.#running.size === 0;
    const longest = suspects.reduce((ms, suspect) => Math.max(ms, 2 * ranMs(suspect)), MIN_ROUND_MS);
    const cleared = suspects.map(async (suspect) => {
      this.#waiting.delete(suspect);
      this.#running.add(suspect);
      await suspect.run(alone);
      this.#running.delete(suspect);
    });
    const ended = new Promise<void>((resolve) => (this.#endRound = resolve));
    await within(Math.min(longest, MAX_ROUND_MS), Promise.race([Promise.all(cleared), ended]));
    await Promise.all(suspects.map((suspect) => this.#running.has(suspect) && suspect.outlived()));
  }
}

function ranMs({ task }: Suspect): number {
  return task.lastCrash?.ranMs ?? 0;
}
