/** The text that model calls add to one artifact. One call streams at a time, so that the texts of parallel calls do not mix. */
import type { TaskContext } from "../../index.ts";

/** Puts a blank line before the text, if the text so far needs one and this does not begin with a space. */
export function withBreak(needsBreak: boolean, text: string): string {
  return needsBreak && /^\S/.test(text) ? `\n\n${text}` : text;
}

const lanes = new WeakMap<TaskContext, Map<string | false, TextLane>>();

export class TextLane {
  /** The text so far needs a blank line before the next. */
  needsBreak = false;
  /** How many of the model calls that use it are running. */
  calls = 0;
  #holder: Promise<unknown> | undefined;

  /** All the loops of a run share it. */
  static of(task: TaskContext, artifact: string | false): TextLane {
    const byName = lanes.get(task) ?? new Map<string | false, TextLane>();
    const lane = byName.get(artifact) ?? new TextLane();
    lanes.set(task, byName.set(artifact, lane));
    return lane;
  }

  get isFree(): boolean {
    return this.#holder === undefined;
  }

  /** Calls `write` at once if the lane is free, and otherwise when it is. */
  async take<Value>(write: () => Promise<Value>): Promise<Value> {
    while (this.#holder) await this.#holder;
    const written = write().finally(() => {
      this.#holder = undefined;
    });
    this.#holder = written.catch(() => {});
    return written;
  }
}
