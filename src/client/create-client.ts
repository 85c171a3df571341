import { v4 as randomId } from "uuid";
import type { AgentCard, AgentInterface } from "../protocol/card-types.ts";
import { type Content, toParts } from "../protocol/content.ts";
import { takesTerms } from "../protocol/delegation.ts";
import { A2AError, ErrandError, invalidOptions } from "../protocol/errors.ts";
import { compact, isObject } from "../protocol/json.ts";
import { DEFAULT_LIMITS } from "../protocol/limits.ts";
import { type Method, type RequestOf, type ResponseOf, recognisesRetries } from "../protocol/methods.ts";
import * as option from "../protocol/options.ts";
import { takesCorrections } from "../protocol/steering.ts";
import type { CancelTaskRequest, Message, StreamResponse, Task } from "../protocol/types.ts";
import { allTasks } from "./all-tasks.ts";
import type { Channel } from "./channel.ts";
import type { Client, StreamEvent } from "./client.ts";
import { checkTakesCorrections, correctionOf } from "./corrections.ts";
import { fitMessage } from "./files/fit.ts";
import { open } from "./files/open.ts";
import { upload } from "./files/upload.ts";
import { Follower, type Following, type FollowLink } from "./following/following.ts";
import type { CallOptions, CorrectOptions, SendOptions } from "./options.ts";
import { isTransient, mayHaveArrived, mayHaveArrivedError, NOT_REPEATED, Retries } from "./retry.ts";
import {
  callSchema,
  correctSchema,
  followSchema,
  openSchema,
  sendSchema,
  subscribeSchema,
  uploadSchema,
} from "./settings.ts";
import { AbortScope, overallTimeout } from "./timing.ts";
import { startByClient } from "./whole-request.ts";

const channels = new WeakMap<Client, Channel>();

/** A view of the client that adds these headers and extensions. Close the original client, not the view. */
export function withHeaders(client: Client, headers: Record<string, string>, extensions?: readonly string[]): Client {
  const channel = channels.get(client);
  return channel
    ? createClient(client.card, client.interface, channel.with(headers, extensions), async () => {})
    : client;
}

/** `release` frees what the channel's transport does not own. */
export function createClient(
  card: AgentCard,
  chosen: AgentInterface,
  channel: Channel,
  release: () => Promise<void>,
): Client {
  const { settings } = channel;
  const closed = new AbortController();
  const deduplicates = recognisesRetries(card);
  const repeatsSends = deduplicates || settings.retry.sends;

  /** Retries until the first response. Calls `onMayHaveArrived` when a failed attempt may have reached the agent. */
  async function* exchange<M extends Method>(
    method: M,
    request: RequestOf<M>,
    { signal, timeout, lastEventId }: { signal?: AbortSignal; timeout?: number; lastEventId?: string },
    onMayHaveArrived?: () => void,
  ): AsyncGenerator<{ value: ResponseOf<M>; id?: string }> {
    checkRequest(method, request, chosen);
    const abortScope = new AbortScope(signal, closed.signal).expireIn(timeout, overallTimeout);
    const retries = new Retries(settings, abortScope.signal);
    try {
      for (let begun = false, mayHaveBeenSent = false; ; ) {
        try {
          for await (const received of channel.open(method, request, abortScope.signal, lastEventId)) {
            begun = true;
            yield received;
          }
          return;
        } catch (error) {
          if (begun || abortScope.signal.aborted) throw error;
          if (isTransient(error) && mayHaveArrived(error)) {
            if (method.startsWith("Send") && !repeatsSends) throw mayHaveArrivedError(error, NOT_REPEATED);
            // Without an id from the caller, a retry would create a second config.
            if (method === "CreateTaskPushNotificationConfig" && !("id" in request && request.id)) throw error;
            mayHaveBeenSent = method.startsWith("Send");
            onMayHaveArrived?.();
          }
          await retries.after(error).catch((last: unknown) => {
            throw mayHaveBeenSent && isTransient(last) && !abortScope.signal.aborted ? mayHaveArrivedError(last) : last;
          });
        }
      }
    } finally {
      abortScope.release();
    }
  }

  async function call<M extends Method>(
    method: M,
    request: RequestOf<M>,
    options: CallOptions = {},
    onMayHaveArrived?: () => void,
  ): Promise<ResponseOf<M>> {
    const values: ResponseOf<M>[] = [];
    const parsed = option.parse(callSchema, options, `The call of ${method}`);
    for await (const { value } of exchange(method, request, parsed, onMayHaveArrived)) values[0] ??= value;
    return values[0] as ResponseOf<M>;
  }

  async function* events<M extends "SendStreamingMessage" | "SubscribeToTask">(
    method: M,
    request: RequestOf<M>,
    options: CallOptions = {},
  ): AsyncGenerator<StreamEvent> {
    const parsed = option.parse(
      method === "SubscribeToTask" ? subscribeSchema : callSchema,
      options,
      `The call of ${method}`,
    );
    for await (const { value, id } of exchange(method, request, parsed)) {
      yield id === undefined ? value : { ...(value as StreamResponse), eventId: id };
    }
  }

  async function cancelTask(request: CancelTaskRequest, options?: CallOptions): Promise<Task> {
    let mayHaveBeenSent = false;
    try {
      return await call("CancelTask", request, options, () => {
        mayHaveBeenSent = true;
      });
    } catch (error) {
      // Our own earlier attempt may have canceled the task.
      if (!mayHaveBeenSent || !(error instanceof A2AError && error.code === "TASK_NOT_CANCELABLE")) throw error;
      const task = await call("GetTask", { id: request.id, tenant: request.tenant }, options);
      if (task.status.state === "TASK_STATE_CANCELED") return task;
      throw error;
    }
  }

  async function correct(taskId: string, content: Content, options: CorrectOptions = {}): Promise<Message> {
    const parsed = option.parse(correctSchema, options, "The correction");
    const given = correctionOf(option.parse(option.name, taskId, "The task's id"), content, parsed);
    checkTakesCorrections(card);
    const configuration = { returnImmediately: true, historyLength: 0 };
    return inScope(parsed, async (signal) => {
      const message = await fitMessage(channel.files, given, signal, parsed.onUpload);
      await call("SendMessage", { message, configuration }, { signal });
      return message;
    });
  }

  async function inScope<Value>(
    { signal, timeout }: { signal?: AbortSignal; timeout?: number },
    work: (signal: AbortSignal) => Promise<Value>,
  ): Promise<Value> {
    const abortScope = new AbortScope(signal, closed.signal).expireIn(timeout, overallTimeout);
    try {
      return await work(abortScope.signal);
    } finally {
      abortScope.release();
    }
  }

  const link: FollowLink = {
    card,
    channel,
    streams: card.capabilities.streaming === true,
    repeatsSends,
    deduplicates,
    isSteerable: takesCorrections(card),
    isErrand: takesTerms(card),
    closed: closed.signal,
    correct,
    cancelTask: (id, reason) => cancelTask(reason === undefined ? { id } : { id, metadata: { reason } }),
  };

  function stream(content: Content, options: SendOptions = {}): Following {
    const parsed = option.parse(sendSchema, options, "The send");
    const { messageId = randomId(), taskId, contextId, skill, metadata, referenceTaskIds } = parsed;
    const message: Message = compact({
      messageId,
      taskId,
      contextId: contextId || undefined,
      role: "ROLE_USER",
      parts: toParts(content, "The message", DEFAULT_LIMITS.jsonDepth),
      metadata: skill === undefined ? metadata : { ...metadata, skillId: skill },
      referenceTaskIds,
    });
    const configuration = compact({
      acceptedOutputModes: parsed.acceptedOutputModes,
      taskPushNotificationConfig: parsed.pushConfig,
    });
    return new Follower(link, { message, configuration }, parsed);
  }

  const client: Client = {
    card,
    interface: chosen,
    send: async (content, options) => stream(content, options).result(),
    stream,
    follow: (taskId, options = {}) =>
      new Follower(
        link,
        option.parse(option.name, taskId, "The task's id"),
        option.parse(followSchema, options, "The call of follow"),
      ),
    correct,
    async upload(source, options = {}) {
      const parsed = option.parse(uploadSchema, options, "The upload");
      return inScope(parsed, (signal) => upload(channel.files, source, { ...parsed, signal }));
    },
    async open(part, options = {}) {
      const { from, signal } = option.parse(openSchema, options, "The call of open");
      return open(channel.files, part, from, signal, closed.signal);
    },

    sendMessage: (request, options) => call("SendMessage", request, options),
    sendStreamingMessage: (request, options) => events("SendStreamingMessage", request, options),
    getTask: (request, options) => call("GetTask", request, options),
    listTasks: (request, options) => call("ListTasks", request ?? {}, options),
    allTasks: (request, options) => allTasks((page) => call("ListTasks", page, options), request ?? {}),
    cancelTask,
    subscribeToTask: (request, options) => events("SubscribeToTask", request, options),
    createTaskPushNotificationConfig: (request, options) => call("CreateTaskPushNotificationConfig", request, options),
    getTaskPushNotificationConfig: (request, options) => call("GetTaskPushNotificationConfig", request, options),
    listTaskPushNotificationConfigs: (request, options) => call("ListTaskPushNotificationConfigs", request, options),
    async deleteTaskPushNotificationConfig(request, options) {
      await call("DeleteTaskPushNotificationConfig", request, options);
    },
    getExtendedAgentCard: (options) => call("GetExtendedAgentCard", {}, options),

    async close() {
      if (closed.signal.aborted) return;
      closed.abort(new ErrandError("CLOSED", "The client has been closed. Connect again."));
      channel.close();
      await release();
    },
  };
  channels.set(client, channel);
  startByClient.set(client, (request, signal) => new Follower(link, request, { signal }));
  return client;
}

/** The agent validates the request's fields. This rejects only a request that could not be sent as given. */
function checkRequest(method: Method, request: unknown, { protocolVersion }: AgentInterface): void {
  if (!isObject(request)) {
    throw invalidOptions(`The request of ${method} must be an object, as the protocol defines it.`);
  }
  if (request.tenant && protocolVersion === "0.3") {
    throw invalidOptions("A2A 0.3 has no tenant. Leave it out, or use 1.0.");
  }
}
