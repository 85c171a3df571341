import type { AgentCard, AgentInterface } from "../protocol/card-types.ts";
import type { Content } from "../protocol/content.ts";
import type { Result } from "../protocol/result.ts";
import type * as wire from "../protocol/types.ts";
import type { OpenedFile } from "./files/open.ts";
import type { UploadSource } from "./files/source.ts";
import type { Following } from "./following/following.ts";
import type { CallOptions, CorrectOptions, FollowOptions, OpenOptions, SendOptions, UploadOptions } from "./options.ts";

/** An event of a raw stream, with its SSE id where the agent gives one. */
export type StreamEvent = wire.StreamResponse & { eventId?: string };

/** A client for one agent. Requests and responses are A2A 1.0 JSON, whatever binding and version the agent speaks. */
export interface Client {
  /** The public card, in the shape of 1.0. */
  readonly card: AgentCard;
  /** The interface in use. */
  readonly interface: AgentInterface;

  /**
   * Sends a message, and resolves when there is a reply, or the task has ended or waits for an answer.
   *
   * @example
   * ```ts
   * const result = await client.send("Where is order 1042?");
   * console.log(result.state, result.text);
   * ```
   */
  send(content: Content, options?: SendOptions): Promise<Result>;
  /**
   * Like `send`, but yields each event. It streams if the agent can, and polls otherwise.
   *
   * @example
   * ```ts
   * for await (const event of client.stream("Write the report")) console.log(event);
   * ```
   */
  stream(content: Content, options?: SendOptions): Following;
  /**
   * Follows an existing task by its id.
   *
   * @example
   * ```ts
   * const result = await client.follow(taskId).result();
   * ```
   */
  follow(taskId: string, options?: FollowOptions): Following;
  /**
   * Sends a correction to a task that has not ended, and resolves to the message once the agent has stored it. It never
   * answers a question. Throws, and sends nothing, if the card does not announce corrections.
   *
   * @example
   * ```ts
   * const { messageId } = await client.correct(taskId, "No, Rome");
   * ```
   */
  correct(taskId: string, content: Content, options?: CorrectOptions): Promise<wire.Message>;
  /**
   * Streams a file to the agent, and resolves to a part for a message. Throws, and sends nothing, if the card does not
   * announce uploads.
   *
   * @example
   * ```ts
   * const part = await client.upload(await openAsBlob("video.mp4"), { filename: "video.mp4", mediaType: "video/mp4" });
   * await client.send(["Add subtitles", part]);
   * ```
   */
  upload(source: UploadSource, options?: UploadOptions): Promise<wire.Part>;
  /**
   * Streams a file that this agent stores, or a `raw` part. It refuses any other URL. The stream throws at its end if
   * the size or the hash is wrong. In a browser, only the size is checked.
   *
   * @example
   * ```ts
   * const { stream } = await client.open(result.files[0]);
   * await pipeline(stream, createWriteStream("subtitled.mp4"));
   * ```
   */
  open(part: wire.Part, options?: OpenOptions): Promise<OpenedFile>;

  // The methods below are the protocol's raw operations. They retry when that is safe, but do not follow a task: a
  // stream that is cut throws.

  /**
   * Sends a message, and resolves to the task or the direct reply.
   *
   * @example
   * ```ts
   * const { task, message } = await client.sendMessage({
   *   message: { messageId: crypto.randomUUID(), role: "ROLE_USER", parts: [{ text: "Hello" }] },
   * });
   * ```
   */
  sendMessage(request: wire.SendMessageRequest, options?: CallOptions): Promise<wire.SendMessageResponse>;
  /**
   * Sends a message, and yields the events of the response stream.
   *
   * @example
   * ```ts
   * for await (const event of client.sendStreamingMessage({ message })) console.log(event);
   * ```
   */
  sendStreamingMessage(request: wire.SendMessageRequest, options?: CallOptions): AsyncIterable<StreamEvent>;
  /**
   * Reads a task.
   *
   * @example
   * ```ts
   * const task = await client.getTask({ id: taskId, historyLength: 10 });
   * ```
   */
  getTask(request: wire.GetTaskRequest, options?: CallOptions): Promise<wire.Task>;
  /**
   * Reads one page of tasks.
   *
   * @example
   * ```ts
   * const { tasks, nextPageToken } = await client.listTasks({ status: "TASK_STATE_WORKING", pageSize: 20 });
   * ```
   */
  listTasks(request?: wire.ListTasksRequest, options?: CallOptions): Promise<wire.ListTasksResponse>;
  /**
   * Yields each task of all the pages once, also one that changes while they are read. `timeout` is for each page.
   *
   * @example
   * ```ts
   * for await (const task of client.allTasks({ contextId })) console.log(task.id);
   * ```
   */
  allTasks(request?: wire.ListTasksRequest, options?: CallOptions): AsyncIterable<wire.Task>;
  /**
   * Asks the agent to cancel a task.
   *
   * @example
   * ```ts
   * const task = await client.cancelTask({ id: taskId });
   * ```
   */
  cancelTask(request: wire.CancelTaskRequest, options?: CallOptions): Promise<wire.Task>;
  /**
   * Yields the events of an existing task. To resume a stream, pass the last `eventId` as `lastEventId`.
   *
   * @example
   * ```ts
   * for await (const event of client.subscribeToTask({ id: taskId }, { lastEventId: "7" })) console.log(event);
   * ```
   */
  subscribeToTask(
    request: wire.SubscribeToTaskRequest,
    options?: CallOptions & { lastEventId?: string },
  ): AsyncIterable<StreamEvent>;
  /**
   * Registers a webhook for a task.
   *
   * @example
   * ```ts
   * const config = await client.createTaskPushNotificationConfig({ taskId, url: "https://example.com/hook" });
   * ```
   */
  createTaskPushNotificationConfig(
    request: wire.TaskPushNotificationConfig,
    options?: CallOptions,
  ): Promise<wire.TaskPushNotificationConfig>;
  /**
   * Reads one webhook of a task.
   *
   * @example
   * ```ts
   * const config = await client.getTaskPushNotificationConfig({ taskId, id: configId });
   * ```
   */
  getTaskPushNotificationConfig(
    request: wire.TaskPushNotificationConfigRequest,
    options?: CallOptions,
  ): Promise<wire.TaskPushNotificationConfig>;
  /**
   * Lists the webhooks of a task.
   *
   * @example
   * ```ts
   * const { configs } = await client.listTaskPushNotificationConfigs({ taskId });
   * ```
   */
  listTaskPushNotificationConfigs(
    request: wire.ListTaskPushNotificationConfigsRequest,
    options?: CallOptions,
  ): Promise<wire.ListTaskPushNotificationConfigsResponse>;
  /**
   * Removes a webhook from a task.
   *
   * @example
   * ```ts
   * await client.deleteTaskPushNotificationConfig({ taskId, id: configId });
   * ```
   */
  deleteTaskPushNotificationConfig(
    request: wire.TaskPushNotificationConfigRequest,
    options?: CallOptions,
  ): Promise<void>;
  /**
   * Reads the card that the agent shows to authenticated callers.
   *
   * @example
   * ```ts
   * const { skills } = await client.getExtendedAgentCard();
   * ```
   */
  getExtendedAgentCard(options?: CallOptions): Promise<AgentCard>;

  /**
   * Aborts all calls in progress and closes the connections. An idle client does not keep a process alive.
   *
   * @example
   * ```ts
   * await client.close();
   * ```
   */
  close(): Promise<void>;
}
