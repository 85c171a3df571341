import { type Contents, readArtifact, readParts } from "./content.ts";
import type { Json } from "./json.ts";
import { stateName } from "./states.ts";
import type { Message, Task } from "./types.ts";

/**
 * A task or a direct reply at one moment, sorted for reading. `text`, `data` and `files` are those of the reply, or of
 * all the task's artifacts, or of the last words of a task that completed with no artifact.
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
  /** By name, or by id where there is none. Of two with one name, the later; `task.artifacts` has them all. */
  artifacts: Record<string, Contents>;
  task?: Task;
  message?: Message;
}

/** `message` is one that came in the task's stream, against §3.1.2. */
export function resultOfTask(task: Task, message?: Message): Result {
  const { id, contextId, status, artifacts = [] } = task;
  const read = artifacts.map(({ name, artifactId, parts }) => [name ?? artifactId, readArtifact(parts)] as const);
  const lastWords = message ?? (status.state === "TASK_STATE_COMPLETED" ? status.message : undefined);
  const all: Contents[] = read.length > 0 ? read.map(([, contents]) => contents) : [readParts(lastWords?.parts ?? [])];
  return {
    id,
    contextId,
    state: stateName(status.state) as Result["state"],
    status: readParts(status.message?.parts ?? []).text,
    text: all.flatMap(({ text }) => text || []).join("\n"),
    data: all.map(({ data }): Json | undefined => data).find((data) => data !== undefined),
    files: all.flatMap(({ files }) => files),
    artifacts: Object.fromEntries(read),
    task,
    ...(message && { message }),
  };
}

export function resultOfReply(message: Message): Result {
  const { messageId: id, contextId = "", parts } = message;
  return { id, contextId, state: "replied", status: "", ...readParts(parts), artifacts: {}, message };
}
