import { type Contents, readArtifact, readParts } from "./content.ts";
import { isPlainText } from "./fold.ts";
import type { Json } from "./json.ts";
import { stateName } from "./states.ts";
import { unreadMessageIds, withoutUnreadNote } from "./steering.ts";
import { answersIn, continuesText, hasContent, thoughtsIn, withoutThoughts } from "./thoughts.ts";
import type { Artifact, Message, Task } from "./types.ts";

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
   * The text that the agent marked as its reasoning. It is left out of `text`. Absent if there is none.
   * @example if (result.thoughts) console.error(result.thoughts);
   */
  thoughts?: string;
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
  const read = readAnswers(artifacts);
  const unread = unreadMessageIds(status);
  const reply = replyIn(task, message);
  const isAnswered = read.some(({ text, data, files }) => text !== "" || data !== undefined || files.length > 0);
  const all: Contents[] = isAnswered ? read : [readParts(reply?.parts ?? [])];
  const thoughts = thoughtsIn([...artifacts, message, status.message]);
  return {
    id,
    contextId,
    state: stateName(status.state) as Result["state"],
    status: readParts(withoutThoughts(status.message ?? { parts: [] }).parts).text,
    text: all.flatMap(({ text }) => text || []).join("\n"),
    data: all.map(({ data }): Json | undefined => data).find((data) => data !== undefined),
    files: all.flatMap(({ files }) => files),
    artifacts: Object.fromEntries(read.map(({ key, name: _, ...contents }) => [key, contents])),
    ...(thoughts && { thoughts }),
    ...(unread.length > 0 && { unreadMessageIds: unread }),
    task,
    ...(message && { message }),
  };
}

/** The Message of a task's stream, or the final status message of a task that completed with no other answer. */
export function replyIn(task: Task, message?: Message): Message | undefined {
  if (message && hasContent(message)) return withoutThoughts(message);
  if (task.status.state !== "TASK_STATE_COMPLETED" || answersIn(task.artifacts ?? []).some(hasContent))
    return undefined;
  const last = withoutUnreadNote(task).status.message;
  return last && withoutThoughts(last);
}

function readAnswers(artifacts: readonly Artifact[]): (Contents & { key: string; name?: string })[] {
  const read: ReturnType<typeof readAnswers> = [];
  for (const { name, artifactId, parts } of answersIn(artifacts)) {
    const next = { key: name ?? artifactId, name, ...readArtifact(parts) };
    const last = read.at(-1);
    if (last && parts.every(isPlainText) && continuesText(last, next)) last.text += next.text;
    else read.push(next);
  }
  return read;
}

export function resultOfReply(message: Message): Result {
  const { messageId: id, contextId = "" } = message;
  const contents = readParts(withoutThoughts(message).parts);
  const thoughts = thoughtsIn([message]);
  return {
    id,
    contextId,
    state: "replied",
    status: "",
    ...contents,
    artifacts: {},
    ...(thoughts && { thoughts }),
    message,
  };
}
