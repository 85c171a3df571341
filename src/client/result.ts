import { type Result, resultOfTask } from "../protocol/result.ts";
import { unreadMessageIds } from "../protocol/steering.ts";
import type { Message, Task } from "../protocol/types.ts";
import { withoutUnreadNote } from "./corrections.ts";

/** The result of a task that the client has followed, or of a direct reply. */
export interface ClientResult extends Result {
  /**
   * The ids of the corrections that the task had not read when it ended. Absent if there are none.
   * @example if (result.unreadMessageIds?.includes(correction.messageId)) await client.send(correction.parts);
   */
  unreadMessageIds?: string[];
}

export function clientResultOf(task: Task, message?: Message): ClientResult {
  const result = resultOfTask(task, message);
  const unread = unreadMessageIds(task.status);
  if (unread.length === 0) return result;
  return { ...result, text: resultOfTask(withoutUnreadNote(task), message).text, unreadMessageIds: unread };
}
