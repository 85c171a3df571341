import { missingScopes } from "../../agent/scopes.ts";
import type { Feature } from "../../engine/feature.ts";
import { readTask } from "../../engine/read/read-task.ts";
import { bytesOf } from "../../engine/recordable.ts";
import type { Owner } from "../../engine/records/task.ts";
import type { Operation } from "../../engine/run/operation.ts";
import type { BulkStatement, Outcome } from "../../engine/storage.ts";
import type { Json } from "../../protocol/json.ts";
import { compact } from "../../protocol/json.ts";
import * as option from "../../protocol/options.ts";
import { isTerminal } from "../../protocol/states.ts";
import type { Message } from "../../protocol/types.ts";
import type { Store } from "../../store/store.ts";
import type { FeatureEnvironment } from "../environment.ts";

const optionsSchema = option.object({ last: option.count(1).default(100) });

const DROP_COPY: BulkStatement = {
  columns: "task_id text, position integer, body text",
  sql: "UPDATE journal SET body = given.body FROM given WHERE journal.task_id = given.task_id AND journal.position = given.position",
};

declare module "../../engine/records/task.ts" {
  interface FeatureState {
    /** The journal entries that hold a copy of the conversation: a map from key to position. */
    conversationCopies?: Readonly<Record<string, number>>;
  }
}

/**
 * Adds `task.conversation`. The journal gets a copy, so that a replay sees the same even if earlier tasks are deleted.
 * A completed task is never replayed, so its copies are dropped. Otherwise every task would store the whole chat.
 */
export function conversations(env: FeatureEnvironment): Feature {
  const read = async (operation: Operation, last: number): Promise<Json> => {
    const { run, key } = operation;
    const messages = await run.retryWhileUnavailable(() => readConversation(env, run.task, last));
    operation.onRecord = ({ task: { features, journalLength } }) => {
      features.conversationCopies = { ...features.conversationCopies, [key]: journalLength };
    };
    return messages as unknown as Json;
  };
  return {
    operations: ({ performUnnamed }) => ({
      conversation: (options) =>
        performUnnamed("conversation", () => {
          const { last } = parseConversationOptions(options);
          return { live: (operation) => read(operation, last) };
        }),
    }),
    onEnd(tx, { state }) {
      const { id, features } = tx.task;
      if (!features.conversationCopies || state !== "TASK_STATE_COMPLETED") return;
      for (const [key, position] of Object.entries(features.conversationCopies))
        tx.write(DROP_COPY, id, position, JSON.stringify({ at: tx.now, key }));
      features.conversationCopies = undefined;
    },
  };
}

export function parseConversationOptions(options: unknown = {}): { last: number } {
  return option.parse(optionsSchema, options, "The call of conversation()");
}

/** The messages before `here` in its context that its caller may read, oldest first. The limit drops the oldest. */
export async function readConversation(
  { store, agents, limits }: FeatureEnvironment,
  here: Owner & { id: string; contextId: string },
  last: number,
): Promise<Message[]> {
  const newestFirst: Message[] = [];
  let bytes = 0;
  for (const exchange of await store.exchanges(here, here.contextId, here.id, last)) {
    const { scopes = [] } = agents.get(here.agent)?.skills.get((exchange.task ?? exchange.reply).skill) ?? {};
    if (missingScopes(here.caller, scopes).length > 0) continue;
    for (const message of (await messagesOf(store, exchange)).reverse()) {
      bytes += bytesOf(message);
      if (bytes > limits.conversationBytes) return newestFirst.reverse();
      newestFirst.push(message);
    }
  }
  return newestFirst.reverse();
}

async function messagesOf(store: Store, { task: record, reply }: Outcome): Promise<Message[]> {
  if (reply) return [reply.request, reply.response];
  const { id: taskId, contextId, status, history = [], artifacts = [] } = await readTask(store, record);
  const results = artifacts.map(
    ({ artifactId, name, parts, metadata }): Message => ({
      messageId: artifactId,
      contextId,
      taskId,
      role: "ROLE_AGENT",
      parts,
      metadata: compact({ ...metadata, artifact: name }),
    }),
  );
  return [...history, ...results, ...(isTerminal(status.state) && status.message ? [status.message] : [])];
}
