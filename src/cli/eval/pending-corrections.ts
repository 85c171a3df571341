/**
 * A local task runs until it pauses before the script goes on. So a case's corrections are announced ahead, and each is
 * sent when the task is about to read its messages.
 */
import type { Part } from "../../protocol/types.ts";
import type { ScriptStep } from "./case-schema.ts";

export interface Correction {
  correct: Part[];
  /** Which call of `task.messages()` gets it. Default: the next. */
  read?: number;
}

export class PendingCorrections {
  #announced: Correction[] = [];
  readonly #sent = new Set<Correction>();

  /** Call it before each action, with the steps that follow that. */
  announce(following: readonly ScriptStep[]): void {
    const until = (ends: (step: ScriptStep) => boolean): number => [...following.map(ends), true].indexOf(true);
    const [next, ofTask] = [until((step) => !("correct" in step)), until((step) => "send" in step)];
    this.#announced = following
      .slice(0, ofTask)
      .filter((step, at): step is Correction => "correct" in step && (at < next || step.read !== undefined));
  }

  isSent(correction: Correction): boolean {
    return this.#sent.has(correction);
  }

  markSent(correction: Correction): void {
    this.#sent.add(correction);
  }

  /** Those to send before this call of `task.messages()`. */
  take(call: number): Correction[] {
    const due = this.#announced.filter((one) => !this.isSent(one) && (one.read ?? call) === call);
    for (const one of due) this.markSent(one);
    return due;
  }
}
