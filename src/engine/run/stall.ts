import { setTimeout as delay } from "node:timers/promises";
import { inScope } from "../error-scope.ts";
import type { Transition } from "../transaction.ts";
import type { Branches } from "./branches.ts";
import type { Call } from "./calls.ts";
import { holdForDoubt, holdForInput, holdForMismatch, replayAgain } from "./holds.ts";
import { describeKey, readKey } from "./keys.ts";
import { OutsideWork } from "./outside-work.ts";
import type { Replay } from "./replay.ts";
import type { Run } from "./run.ts";

/** No event reports that a socket has become idle, so it is polled. */
const POLL_MS = 20;
const WARN_AFTER_MS = 10_000;
/** The code may keep a timer or a socket open forever. */
const MAX_RACE_WAIT_MS = 2000;

/** The code has returned, or thrown this. */
type Ending = { error?: unknown };

/**
 * Decides about a replay that cannot continue. Either the code has changed, or it awaits I/O outside its operations and
 * will make the missing call later. No timeout is involved, so the machine's load cannot affect the decision.
 */
export class Stall {
  /** Only a replay watches its code's I/O. */
  readonly outsideWork: OutsideWork | undefined;
  readonly #run: Run;
  readonly #replay: Replay;
  readonly #branches: Branches;
  readonly #poll: () => void;
  #timer: NodeJS.Timeout | undefined;
  #warnAt: number | undefined;

  constructor(run: Run, replay: Replay, branches: Branches, poll: () => void) {
    this.#run = run;
    this.#replay = replay;
    this.#branches = branches;
    this.#poll = poll;
    this.outsideWork = run.isReplay || !replay.caughtUp ? new OutsideWork() : undefined;
  }

  get watching(): boolean {
    return this.#timer !== undefined;
  }

  /** Waits, skips an optional call, or holds the task. Returns whether the run can advance now. */
  judge(ending: Ending | undefined): boolean {
    const stall = this.#replay.stall;
    if (!ending && (stall.asked === undefined || this.#mayYetCall(stall.expected))) {
      this.#wait(stall.expected);
      return false;
    }
    const hold = this.#holdFor(stall, ending);
    if (hold) void this.#run.windDown(hold);
    else this.#replay.skipOverdue();
    return true;
  }

  /**
   * Called when the replay has caught up. A branch that still awaits I/O may yet call a step whose result another
   * branch has taken. Waiting would change the winner of a race, so this run only checks, and then replays again.
   */
  goLive(): void {
    const { outsideWork } = this;
    const run = this.#run;
    if (!outsideWork?.watching) return;
    const mayHaveRace = run.calls.matchedByOrder && !this.#isTrial && !run.options.noRace && this.#awaitsOutside;
    if (!mayHaveRace) return void outsideWork.close();
    void run.windDown(async () => {
      const until = performance.now() + MAX_RACE_WAIT_MS;
      while (this.#awaitsOutside && !run.calls.doubted && !run.draining && performance.now() < until) {
        await delay(POLL_MS);
      }
      return run.calls.doubted ? holdForDoubt(run, run.calls.doubted) : replayAgain(run, { noRace: true });
    });
  }

  /** Call it when the replay has advanced. */
  reset(): void {
    clearTimeout(this.#timer);
    this.#timer = undefined;
    this.#warnAt = undefined;
  }

  close(): void {
    this.reset();
    this.outsideWork?.close();
  }

  get #isTrial(): boolean {
    return this.#run.options.dry === "trial";
  }

  get #awaitsOutside(): boolean {
    return this.#branches.foreignAwaits.size > 0 || this.outsideWork?.pending === true;
  }

  /** Returns nothing if new code is free to drop the expected call, or to make it later. */
  #holdFor(stall: Replay["stall"], ending: Ending | undefined): (() => Promise<Transition>) | undefined {
    const run = this.#run;
    const { expected: key } = stall;
    const other = this.#withOtherInput(key);
    if (other) return () => holdForInput(run, key, other);
    const maySkip = this.#replay.hasOverdue;
    const isRecorded = this.#replay.recorded(key) !== undefined;
    if (maySkip && (this.#isTrial || !run.calls.mayHaveShifted(key))) return undefined;
    if (maySkip && !isRecorded) return () => holdForDoubt(run, { key, doubt: "code", logged: undefined });
    return () => holdForMismatch(run, stall, ending);
  }

  /** A new call that may be the unfinished step `key` with another input. Its effect would happen under two keys. */
  #withOtherInput(key: string): Call | undefined {
    const { kind, name, input } = readKey(key);
    const { calls, history } = this.#run;
    const result = this.#replay.recorded(key);
    if ((result && !result.error) || history.calls.get(key)?.accepted !== undefined) return undefined;
    return calls.unexpected.find((call) => call.kind === kind && call.name === name && call.input !== input);
  }

  #mayYetCall(key: string): boolean {
    const { position, earliest } = this.#run.history.calls.get(key) ?? {};
    const [unexpected] = this.#run.calls.unexpected;
    const followedIo = earliest !== undefined;
    // Changed code may drop a call that had no result. In a trial, a call may depend on a withheld error.
    const mustCome = !this.#isTrial && (this.#replay.recorded(key) ?? this.#run.task.waits.get(key));
    // The end of some I/O cannot be seen, such as a request on a connection that tasks share.
    if (followedIo && !unexpected && mustCome && this.outsideWork?.started) return true;
    // Neither the recorded call nor the new one followed I/O, so waiting cannot resolve the mismatch.
    if (position !== undefined && !followedIo && unexpected && unexpected.record.earliest === undefined) return false;
    return this.#awaitsOutside;
  }

  #wait(expected: string): void {
    clearTimeout(this.#timer);
    this.#timer = inScope(undefined, () => setTimeout(this.#poll, POLL_MS).unref());
    this.#warnAt ??= performance.now() + WARN_AFTER_MS;
    if (performance.now() < this.#warnAt) return;
    this.#warnAt = Infinity;
    const { redactor, logFields } = this.#run;
    const message = "A replay waits for something that the code awaits outside its operations. Move that into a step";
    redactor.log.warn({ ...logFields, expected: describeKey(expected) }, message);
  }
}
