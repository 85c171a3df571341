import type { Cost } from "../../protocol/delegation.ts";
import type { Message, TaskState } from "../../protocol/types.ts";
import type { Hop } from "../../store/hop-records.ts";
import type { Question, Wait } from "../../store/records.ts";

/** What a transition did that is worth a log line, a span or a count, once it is committed. */
export type Fact =
  | { kind: "accepted"; message: Message }
  | { kind: "moved"; from: TaskState; since: number; to: TaskState }
  | { kind: "asked"; question: Question }
  /** It has been settled, or its task has ended. */
  | { kind: "waited"; key: string; wait: Wait }
  | { kind: "delivered"; artifactId: string; name?: string; bytes: number; sha256: string }
  /** By the task itself, and not by a child. */
  | { kind: "spent"; cost: Cost }
  | { kind: "hopClosed"; hop: Hop };
