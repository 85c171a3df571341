import { v5 as uuidFrom } from "uuid";
import type { Wait } from "../../store/records.ts";
import type { Note } from "../../store/trail-records.ts";
import type { Transition } from "../state/draft.ts";
import { describeKey } from "./replay.ts";
import type { Run } from "./run.ts";

/** One operation while it is done for real. */
export class Operation {
  readonly run: Run;
  readonly key: string;
  /** Goes into the transaction that records the result, whether that is a value or an error. */
  onRecord: Transition | undefined;
  /** Goes into the trail with the operation's next write. */
  lastTry: Extract<Note, { kind: "tried" }> | undefined;

  constructor(run: Run, key: string) {
    this.run = run;
    this.key = key;
  }

  get label(): string {
    return describeKey(this.key);
  }

  /** The same in every run of this task, and of a task that resumes it. */
  get id(): string {
    return operationId(this.run.start.origin, this.key);
  }

  /** The wait that an earlier run of this operation left open. */
  get openWait(): Wait | undefined {
    return this.run.task.waits[this.key];
  }

  write(transition: Transition): Promise<void> {
    const { lastTry } = this;
    this.lastTry = undefined;
    return this.run.write((draft) => {
      if (lastTry) draft.note(lastTry);
      transition(draft);
    });
  }

  /** Opens a wait with `open`, unless one is open already, and resolves when it is settled. */
  async wait(open: Transition | undefined): Promise<Wait> {
    if (open) await this.write(open);
    return this.run.settled(this.key);
  }
}

export function operationId(taskId: string, key: string): string {
  return uuidFrom(Buffer.from(key), taskId);
}
