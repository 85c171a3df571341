import { type Contents, readArtifact, readParts } from "./content.ts";
import type { Json } from "./json.ts";
import { stateName } from "./states.ts";
import { unreadMessageIds, withoutUnreadNote } from "./steering.ts";
import type { Message, Task } from "./types.ts";

/**
 * A snapshot of a task or a direct reply. `text`, `data` and `files` come from the reply, or from all the task's
 * artifacts, or from the final status message of a task that completed with no artifact.
 */
export interface Result extends Contents {
  /** The task's id, or the reply's. */
  id: string;
  contextId: string;
  /** "replied" for a direct Message. */
  state:
    | "replied"
    | "submitted"
    | "working"
    | "input-required"
    | "auth-required"
    | "completed"
    | "failed"
    | "canceled"
    | "rejected"
    | "unspecified";
  /** The text of the status message: the question, the progress, or why the task ended. */
  status: string;
  /**
   * Artifacts by name, or by id if they have no name. If two share a name, the later one wins; `task.artifacts` has
   * them all.
   */
  artifacts: Record<string, Contents>;
  /**
   * The ids of the corrections that the task had not read when it ended. Absent if there are none.
   * @example if (result.unreadMessageIds?.includes(correction.messageId)) await client.send(correction.parts);
   */
  unreadMessageIds?: string[];
  task?: Task;
  message?: Message;
}

/** `message` is a Message that arrived in the task's stream, although §3.1.2 forbids that. */
export function resultOfTask(task: Task, message?: Message): Result {
  const { id, contextId, status, artifacts = [] } = task;
  const read = artifacts.map(({ name, artifactId, parts }) => [name ?? artifactId, readArtifact(parts)] as const);
  const finalMessage =
    message ?? (status.state === "TASK_STATE_COMPLETED" ? withoutUnreadNote(task).status.message : undefined);
  const unread = unreadMessageIds(status);
  const all: Contents[] =
    read.length > 0 ? read.map(([, contents]) => contents) : [readParts(finalMessage?.parts ?? [])];
  return {
    id,
    contextId,
    state: stateName(status.state) as Result["state"],
    status: readParts(status.message?.parts ?? []).text,
    text: all.flatMap(({ text }) => text || []).join("\n"),
    data: all.map(({ data }): Json | undefined => data).find((data) => data !== undefined),
    files: all.flatMap(({ files }) => files),
    artifacts: Object.fromEntries(read),
    ...(unread.length > 0 && { unreadMessageIds: unread }),
    task,
    ...(message && { message }),
  };
}

export function resultOfReply(message: Message): Result {
  const { messageId: id, contextId = "", parts } = message;
  return { id, contextId, state: "replied", status: "", ...readParts(parts), artifacts: {}, message };
}
