/** Reads a chat back from the tasks of its context. */
import type { Client } from "../../../client/browser.ts";
import { A2AError } from "../../../protocol/errors.ts";
import type { Task } from "../../../protocol/types.ts";
import { type A2AChatMessage, noteOf } from "./metadata.ts";
import { toChatParts } from "./parts.ts";
import { metadataOf, turnsOf } from "./task-view.ts";

/** The tasks that changed most recently, without artifacts, the oldest first. None if the agent cannot list tasks. */
export async function recentTasks(
  client: Client,
  contextId: string | undefined,
  signal?: AbortSignal,
): Promise<Task[]> {
  if (contextId === undefined) return [];
  try {
    const { tasks } = await client.listTasks({ contextId, pageSize: 20 }, { signal });
    return inOrder(tasks, contextId);
  } catch (error) {
    if (error instanceof A2AError && ["UNSUPPORTED_OPERATION", "METHOD_NOT_FOUND"].includes(error.code)) return [];
    throw error;
  }
}

export async function loadMessages(client: Client, contextId: string, chatId: string): Promise<A2AChatMessage[]> {
  const tasks = new Map<string, Task>();
  let pageToken: string | undefined;
  do {
    const page = await client.listTasks({ contextId, includeArtifacts: true, pageToken });
    for (const task of page.tasks) tasks.set(task.id, task);
    pageToken = page.nextPageToken;
  } while (pageToken);

  const messages: A2AChatMessage[] = [];
  for (const message of inOrder([...tasks.values()], contextId).flatMap((task) => messagesOf(task, chatId))) {
    // A message that was edited or regenerated replaces the first one and all after it, as it did in the chat.
    const earlier = messages.findIndex(({ id }) => id === message.id);
    if (earlier >= 0) messages.length = earlier;
    messages.push(message);
  }
  return messages;
}

function messagesOf(task: Task, chatId: string): A2AChatMessage[] {
  return turnsOf(task).flatMap(({ id, prompt, parts }, index, turns): A2AChatMessage[] => {
    const metadata = index === turns.length - 1 ? metadataOf(task, chatId) : undefined;
    const answer: A2AChatMessage = { id, role: "assistant", parts: parts.map(({ part }) => part), metadata };
    if (!prompt) return [answer];
    return [{ id: noteOf(prompt)?.id ?? prompt.messageId, role: "user", parts: toChatParts(prompt.parts) }, answer];
  });
}

/** Also drops the tasks of other contexts, in case the agent ignores the filter. */
function inOrder(tasks: Task[], contextId: string): Task[] {
  const startOf = ({ history, status }: Task): number =>
    noteOf(history?.[0])?.sentAt ?? (Date.parse(status.timestamp ?? "") || 0);
  return tasks
    .filter((task) => task.contextId === contextId)
    .reverse()
    .sort((a, b) => startOf(a) - startOf(b));
}
