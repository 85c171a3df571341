import { missingScopes } from "../../agent/scopes.ts";
import type { Feature } from "../../engine/feature.ts";
import type { Reservation } from "../../engine/memory/budget.ts";
import { memoryFor } from "../../engine/memory/estimates.ts";
import { readTask } from "../../engine/read/read-task.ts";
import type { Owner } from "../../engine/records/task.ts";
import type { Operation } from "../../engine/run/operation.ts";
import type { Outcome } from "../../engine/storage.ts";
import { ifDamaged } from "../../engine/storage.ts";
import type { Json } from "../../protocol/json.ts";
import { compact } from "../../protocol/json.ts";
import * as option from "../../protocol/options.ts";
import { isTerminal } from "../../protocol/states.ts";
import type { Message } from "../../protocol/types.ts";
import type { Store } from "../../store/store.ts";
import type { FeatureEnvironment } from "../environment.ts";
import { dropAtCompletion } from "../journal-copies/journal-copies.ts";

const optionsSchema = option.object({ last: option.count(1).default(100) });

/** Adds `task.conversation`. */
export function conversations(env: FeatureEnvironment): Feature {
  const read = async (operation: Operation, last: number): Promise<Json> => {
    const { run } = operation;
    const messages = await run.loadLarge((memory) => readConversation(env, run.task, last, memory));
    dropAtCompletion(operation, JSON.stringify(messages), { last });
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
  memory?: Pick<Reservation, "add">,
): Promise<Message[]> {
  const newestFirst: Message[] = [];
  let bytes = 0;
  for (const exchange of await store.exchanges(here, here.contextId, here.id, last)) {
    const { scopes = [] } = agents.get(here.agent)?.skills.get((exchange.task ?? exchange.reply).skill) ?? {};
    if (missingScopes(here.caller, scopes).length > 0) continue;
    for (const message of (await messagesOf(store, exchange).catch(ifDamaged([]))).reverse()) {
      const json = JSON.stringify(message);
      bytes += Buffer.byteLength(json);
      if (bytes > limits.conversationBytes) return newestFirst.reverse();
      memory?.add(memoryFor(json));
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
