/** A child is a task that this task started on another agent. Each child is stored as a row with its own due time. */
import type { JsonObject } from "../../protocol/json.ts";
import type { Message, Part, Task } from "../../protocol/types.ts";
import type { RowIndex } from "./rows.ts";

/** The fields that the engine needs to pass questions up and answers down. The delegation feature adds the rest. */
export interface Child {
  /** The id of the delegation, and the `messageId` of its first message. */
  id: string;
  name: string;
  /** The child's agent is in this server. */
  local: boolean;
  /** The parent is a stand-in: it shows the child's work as its own, and ends with it. */
  standIn?: true;
  openedAt: number;
  deadline: number;
  /** The child's task id and agent name, once they are known. */
  taskId?: string;
  agentName?: string;
  /** The parent's code still wants its outcome. `waitKey` is the key of the operation that waits for that. */
  wanted: boolean;
  waitKey?: string;
  outcome?: ChildOutcome;
  /** The child waits for an operator. */
  held?: true;

  /** When the next sync attempt is due, or when the lease of the current one expires. */
  dueAt?: number;
  /** Raised when a sync attempt begins or ends. An attempt may write only while it is unchanged. */
  epoch: number;
  /** `syncing`: a sync attempt is running. `notified`: the child has reported a change since that attempt began. */
  syncing?: true;
  notified?: true;
  /** How many attempts in a row have failed. */
  failures: number;
  /** A digest of the child as last seen, and when that digest last changed. */
  seen?: { digest: string; since: number };

  questions: ChildQuestion[];
  /** The answers still to be sent to the child, in order. */
  answers: ChildAnswer[];
  /** Incremented for each answer and each change of a question, to give each a unique id. */
  revision: number;
  /** Why the child refused the last answer. */
  refusal?: string;
}

export const CHILD_INDEX: RowIndex<Child, "asking" | "held" | "starting"> = {
  dueAt: (child) => child.dueAt,
  tags: {
    asking: (child) => child.questions.length > 0,
    held: (child) => child.held === true,
    starting: ({ wanted, outcome, seen, questions, failures }) =>
      wanted && !outcome && !seen && questions.length === 0 && failures === 0,
  },
};

export interface ChildOutcome {
  /** The child task, without its history. With an `error`, this is its last seen state. */
  task?: Task;
  message?: Message;
  error?: { code: string; message: string };
}

export interface ChildQuestion {
  id: string;
  /** The child's own id for the question. If the child gives none, a digest of its status. */
  source: { questionId: string } | { pause: string };
  /** The names of the agents that the question passed through. The one that asked is last. */
  from: string[];
  parts: Part[];
  /** For a stand-in: the metadata of the child's message. */
  metadata?: JsonObject;
  /** The same fields as in `metadata.question` of a task's own question. */
  about: {
    kind: "ask" | "approve" | "auth";
    name?: string;
    deadline?: string;
    schema?: JsonObject;
    queue?: string;
    scope?: string;
    self?: boolean;
    url?: string;
  };
  revision: number;
  /** The parent's `onInput` has not yet answered the question or passed it to the caller. */
  withCode?: true;
  shownAt?: number;
}

export interface ChildAnswer extends Pick<ChildQuestion, "source"> {
  messageId: string;
  parts: Part[];
  metadata?: JsonObject;
  /** For an answer that may be a credential: the name of the secret that holds its real parts and metadata. */
  secret?: string;
  /** Who answered, unless the parent's code did, and the scope that allowed it. */
  by?: string;
  scope?: string;
}
