/** Decides what a request of the chat means for the agent: a new task, an answer, or a task to pick up again. */
import type { ChatTransport, UIMessage, UIMessageChunk } from "ai";
import { v4 as randomId } from "uuid";
import type { Client, Following, SendOptions } from "../../../client/browser.ts";
import { A2AError, ErrandError } from "../../../protocol/errors.ts";
import { isTerminal } from "../../../protocol/states.ts";
import { answerIn, questionClosed, sendAnswer } from "./answers.ts";
import { chunksOf, type Exchange, toStream } from "./chunks.ts";
import { recentTasks } from "./context.ts";
import { aboutTask, NOTE, type Note } from "./metadata.ts";
import { toAgentParts } from "./parts.ts";
import { type Turn, turnsOf } from "./task-view.ts";

type SendRequest = Parameters<ChatTransport<UIMessage>["sendMessages"]>[0];

/** A send whose outcome the chat has not seen. */
interface Pending {
  /** The user's message, to recognise a retry. */
  prompt: string;
  messageId: string;
  following: Following;
}

/** By agent and chat. This is not in the transport, because a component may make a new one at each render. */
const pendingSends = new Map<string, Pending>();

export class Conversation {
  readonly #client: Client;
  readonly #chatId: string;
  readonly #contextId: string | undefined;
  readonly #key: string;

  constructor(client: Client, chatId: string, contextId: string | undefined) {
    this.#client = client;
    this.#chatId = chatId;
    this.#contextId = contextId;
    this.#key = JSON.stringify([client.interface.url, client.interface.tenant, chatId]);
  }

  async send(request: SendRequest, given: SendOptions): Promise<ReadableStream<UIMessageChunk>> {
    const { messages, trigger, messageId: target } = request;
    const options = { ...given, ...keepFollowing(request.abortSignal) };
    const last = messages.at(-1);
    const user = messages.findLast(({ role }) => role === "user");
    const prompt = JSON.stringify([user?.id, user?.parts]);
    if (trigger === "submit-message" && target !== undefined && target !== last?.id) throw questionClosed();

    const answer = answerIn(messages);
    if (answer) {
      const exchange = await sendAnswer(this.#client, answer, options);
      if (exchange) return this.#open(exchange, { prompt, messageId: answer.messageId });
      // The user is told once that the question has closed. Their next message starts a task.
      if (answer.continued || messages.at(-2)?.role === "assistant") throw questionClosed();
    }
    if (last?.role !== "user") {
      const message = "There is no new message or approval response to send. To go on, call resumeStream().";
      throw new ErrandError("INVALID_CONTENT", message);
    }

    const contextId = aboutTask(messages.findLast(aboutTask))?.contextId ?? this.#contextId;
    const pending = pendingSends.get(this.#key);
    const retried = pending?.prompt === prompt ? pending : undefined;
    // A regenerated or edited message needs a new id, or the agent would take it for a retry.
    const messageId = retried?.messageId ?? (trigger === "submit-message" && !target ? last.id : randomId());
    const taskId = retried && (retried.following.taskId ?? (await this.#findTask(messageId, contextId, options)));
    const note: Note = { id: last.id, sentAt: Date.now() };
    const metadata = { ...options.metadata, [NOTE]: note };
    const following = taskId
      ? this.#client.follow(taskId, keepFollowing(options.signal))
      : this.#client.stream(toAgentParts(last), { ...options, contextId, messageId, metadata });
    return this.#open({ following, view: lastTurn }, { prompt, messageId });
  }

  /** Replays the latest task, even one that has ended: it may have done so while the page was away. */
  async resume(signal: AbortSignal | undefined): Promise<ReadableStream<UIMessageChunk> | null> {
    const taskId = await this.#latestTaskId(signal);
    if (taskId === undefined) return null;
    return this.#open({ following: this.#client.follow(taskId, keepFollowing(signal)), view: lastTurn });
  }

  async cancel(): Promise<void> {
    const pending = pendingSends.get(this.#key);
    // For a send that is under way, this waits for the task's id. If it fails, the context's tasks are tried.
    const result = await pending?.following.cancel().catch(() => undefined);
    const id = result ? undefined : await this.#latestTaskId();
    if (id !== undefined && !isTerminal((await this.#client.getTask({ id, historyLength: 0 })).status.state)) {
      await this.#client.cancelTask({ id }).catch((error: unknown) => {
        if (!(error instanceof A2AError && error.code === "TASK_NOT_CANCELABLE")) throw error;
      });
    }
    this.#settle(pending);
  }

  async #latestTaskId(signal?: AbortSignal): Promise<string | undefined> {
    const known = pendingSends.get(this.#key)?.following.taskId;
    return known ?? (await recentTasks(this.#client, this.#contextId, signal)).at(-1)?.id;
  }

  async #findTask(sent: string, contextId: string | undefined, { signal }: SendOptions): Promise<string | undefined> {
    const tasks = await recentTasks(this.#client, contextId, signal);
    return tasks.find(({ history }) => history?.some(({ messageId }) => messageId === sent))?.id;
  }

  #open(exchange: Exchange, sent?: Omit<Pending, "following">): ReadableStream<UIMessageChunk> {
    const { following } = exchange;
    if (sent) pendingSends.set(this.#key, { ...sent, following });
    const pending = pendingSends.get(this.#key);
    const onOutcome = (): void => {
      // A resume may have shown an older task than that of the pending send.
      const isItsTask =
        pending?.following.taskId === following.taskId ||
        following.task?.history?.some(({ messageId }) => messageId === pending?.messageId);
      if (isItsTask) this.#settle(pending);
    };
    return toStream(chunksOf(exchange, this.#chatId, onOutcome), () => following.stop());
  }

  #settle(pending: Pending | undefined): void {
    if (pendingSends.get(this.#key) === pending) pendingSends.delete(this.#key);
  }
}

/** With an `onAuth` that gives no answer, the client waits while the user gives the credential elsewhere. */
function keepFollowing(signal: AbortSignal | undefined): Pick<SendOptions, "signal" | "onAuth"> {
  return { signal, onAuth: () => undefined };
}

const lastTurn: Exchange["view"] = (task) => turnsOf(task).at(-1) as Turn;
