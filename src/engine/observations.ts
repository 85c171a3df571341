import type { Message, TaskState } from "../protocol/types.ts";
import type { Hold } from "./records/task.ts";
import type { Question, Wait } from "./records/wait.ts";

/** What a transition tells the observers after its commit. A feature adds its own kinds by extending this interface. */
export interface Observations {
  accepted: { message: Message };
  moved: { from: TaskState; since: number; to: TaskState; quoted?: boolean };
  /** The task was ended from outside its code, as by a cancel or a timeout. */
  stopped: object;
  held: { hold: Hold };
  asked: { question: Question };
  /** The wait was settled, or its task has ended. */
  waited: { key: string; wait: Wait };
  delivered: { artifactId: string; name?: string; bytes: number; sha256: string };
  /** The task no longer needs the secret of this name. */
  secretReleased: { name: string };
}

export type Observation = { [Kind in keyof Observations]: { kind: Kind } & Observations[Kind] }[keyof Observations];
