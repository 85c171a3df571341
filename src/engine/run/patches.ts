/**
 * Answers `task.patched`. Code that has a patch journals its answer before any later call. So if the journal has no
 * answer, and has a call that was made after this point, older code passed here. A later result proves nothing: it may
 * have been stored before the code got this far.
 */
import { PATCHED_KEY } from "../records/journal.ts";
import type { Transition } from "../transaction.ts";
import { descendsFrom, type Site, untracked } from "./branches.ts";
import type { Call } from "./calls.ts";
import { holdFor } from "./holds.ts";
import { describeKey, writeKey } from "./keys.ts";
import type { Replay } from "./replay.ts";
import type { Run } from "./run.ts";

/** Used as the digest when an operator accepts that a task takes a patch's new path. */
const NEW_PATH = "new path";

export class Patches {
  readonly #run: Run;
  readonly #replay: Replay;
  readonly #answers = new Map<string, boolean>();
  /** The ids that were answered with `false` after I/O or a timer, until their own branch makes a logged call. */
  readonly #unproven = new Map<string, Site>();

  constructor(run: Run, replay: Replay) {
    this.#run = run;
    this.#replay = replay;
  }

  /** A task gets one answer for each id, which never changes. */
  answer(id: string, site: Site): boolean {
    const isNew = this.#answers.get(id) ?? this.#run.history.patches.get(id) ?? untracked(() => this.#decide(id, site));
    this.#answers.set(id, isNew);
    return isNew;
  }

  /** Call it for each of the code's calls. */
  observe({ key, site, logged }: Call): void {
    if (this.#unproven.size === 0 || !(logged ?? this.#replay.recorded(key) ?? this.#run.task.waits.get(key))) return;
    for (const [id, patch] of this.#unproven) {
      if (site.burst !== patch.burst && !descendsFrom(site, patch)) continue;
      this.#unproven.delete(id);
      // The next replay's timing may differ.
      untracked(() => this.#run.writeBeforeSteps(recordAnswer(id, false)));
    }
  }

  /** Call it when the replay has caught up, before anything begins. */
  holdIfUnproven(): void {
    const [id] = this.#unproven.keys();
    if (id === undefined || this.#run.options.dry === "trial") return;
    this.#unproven.clear();
    const cause = "its branch awaited I/O or a timer outside an operation";
    void this.#run.windDown(async () => this.#hold(id, cause));
  }

  #decide(id: string, site: Site): boolean {
    const run = this.#run;
    const { history } = run;
    const { outside, earliest } = site.burst;
    const position = outside ? earliest : this.#replay.position;
    if (!outside && this.#replay.hadCallFrom(position)) return false;
    if (history.calls.get(keyOf(id))?.accepted !== NEW_PATH) {
      // Timing decides the position, so the calls that are still to come may be those of other branches.
      if (outside && this.#replay.expectsCallFrom(position)) {
        this.#unproven.set(id, site);
        return false;
      }
      const cause = position <= history.results.length ? this.#whyCutShort(id) : undefined;
      if (cause !== undefined) {
        // A hold resets the count of crashes, so the doubt is journaled.
        if (!history.patches.has(id)) run.writeBeforeSteps(recordAnswer(id, null));
        // A trial only chooses the errors to retry.
        if (run.options.dry !== "trial") void run.windDown(async () => this.#hold(id, cause));
        return false;
      }
    }
    run.writeBeforeSteps(recordAnswer(id, true));
    return true;
  }

  /** A step that is cut short leaves no record, so older code may have begun one after this point. */
  #whyCutShort(id: string): string | undefined {
    const { history, task, agent } = this.#run;
    if (history.cutShort) return "the task that it resumes was cut short";
    const hasCrashed = task.crashes > 0 || history.patches.get(id) === null;
    return hasCrashed && task.agentVersion !== agent.version
      ? "its server died while another version ran it"
      : undefined;
  }

  #hold(id: string, cause: string): Transition {
    const key = keyOf(id);
    const was = "Older code may have begun the step after this point, and that step may have had its effect.";
    const now = "The task takes the new path, as one that comes here for the first time.";
    return holdFor(this.#run, `it may or may not have passed ${describeKey(key)} under older code: ${cause}`, {
      remedy: { kind: "accept", key, digest: NEW_PATH, was, now },
    });
  }
}

function keyOf(id: string): string {
  return writeKey({ kind: "patched", name: id, occurrence: 1 });
}

function recordAnswer(id: string, isNew: boolean | null): Transition {
  return (tx) => tx.record({ key: PATCHED_KEY, value: [id, isNew] });
}
