import type { ChatRequestOptions, ChatTransport, UIMessage } from "ai";
import { type AgentCard, type Client, type ConnectOptions, connect } from "../../../client/browser.ts";
import { invalidOptions } from "../../../protocol/errors.ts";
import { isObject, type JsonObject } from "../../../protocol/json.ts";
import { loadMessages } from "./context.ts";
import { Conversation } from "./conversation.ts";
import type { A2AChatMessage } from "./metadata.ts";

/** The options of the client's `connect`, such as `auth` and `headers`, and these. */
export interface A2AChatOptions extends ConnectOptions {
  /** The skill to run. @example "refund" */
  skill?: string;
  /**
   * The A2A context of a chat. Default: the chat's id. Return undefined for an agent that must choose the context
   * itself, but then a reload finds no task.
   * @example (chatId) => `web-${chatId}`
   */
  contextId?: (chatId: string) => string | undefined;
}

export interface A2AChatTransport<Message extends UIMessage = A2AChatMessage> extends ChatTransport<Message> {
  /**
   * Reads the chat's earlier messages from the tasks of its context. Direct replies are in no task, and are missing.
   *
   * @example
   * ```ts
   * const messages = await transport.loadMessages(id); // for useChat({ id, messages, transport })
   * ```
   */
  loadMessages(chatId: string): Promise<Message[]>;
  /**
   * Cancels the chat's latest task, unless it has ended. `stop()` only stops listening, because `useChat` also calls
   * it when its component unmounts.
   *
   * @example
   * ```tsx
   * <button onClick={() => transport.cancel(id)}>Cancel</button>
   * ```
   */
  cancel(chatId: string): Promise<void>;
}

/**
 * A transport with which `useChat` talks to an A2A agent, given by its URL or its card.
 *
 * @example
 * ```ts
 * const chat = useChat({
 *   id,
 *   transport: a2aChatTransport("https://agent.example.com", { auth: `Bearer ${token}` }),
 *   resume: true,
 *   sendAutomaticallyWhen: lastAssistantMessageIsCompleteWithApprovalResponses,
 * });
 * ```
 */
export function a2aChatTransport<Message extends UIMessage = UIMessage>(
  agent: string | URL | AgentCard,
  { skill, contextId = (chatId) => chatId, ...options }: A2AChatOptions = {},
): A2AChatTransport<Message> {
  let shared: Promise<Client> | undefined;

  function clientFor({ headers }: ChatRequestOptions = {}): Promise<Client> {
    if (headers) return connect(resolved(agent), withHeaders(options, headers));
    shared ??= connect(resolved(agent), options).catch((error: unknown) => {
      shared = undefined;
      throw error;
    });
    return shared;
  }

  async function conversation(chatId: string, request?: ChatRequestOptions): Promise<Conversation> {
    return new Conversation(await clientFor(request), chatId, contextId(chatId));
  }

  return {
    resumeStreamIsReplay: true,
    async sendMessages(request) {
      const metadata = { ...request.body, ...(isObject(request.metadata) && request.metadata) } as JsonObject;
      return (await conversation(request.chatId, request)).send(request, { skill, metadata });
    },
    reconnectToStream: async (request) => (await conversation(request.chatId, request)).resume(request.abortSignal),
    cancel: async (chatId) => (await conversation(chatId)).cancel(),
    async loadMessages(chatId) {
      const context = contextId(chatId);
      if (context === undefined) {
        throw invalidOptions("loadMessages needs a context, but the contextId option gave none.");
      }
      return (await loadMessages(await clientFor(), context, chatId)) as UIMessage[] as Message[];
    },
  };
}

/** A path such as "/agents/support" is on the page's own origin. */
function resolved(agent: string | URL | AgentCard): string | URL | AgentCard {
  const page = (globalThis as { location?: { href: string } }).location?.href;
  return typeof agent === "string" && agent.startsWith("/") && page ? new URL(agent, page) : agent;
}

/** Adds the headers of one request. The client takes Authorization only as `auth`. */
function withHeaders(options: ConnectOptions, added: Record<string, string> | Headers): ConnectOptions {
  const all = { ...Object.fromEntries(new Headers(options.headers)), ...Object.fromEntries(new Headers(added)) };
  const { authorization, ...headers } = all;
  return { ...options, headers, ...(authorization && { auth: authorization }) };
}
