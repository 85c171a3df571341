import type { AgentCard, AgentInterface } from "../protocol/card-types.ts";
import type { Content } from "../protocol/content.ts";
import type { Result } from "../protocol/result.ts";
import type * as wire from "../protocol/types.ts";
import type { Following } from "./following/following.ts";
import type { CallOptions, FollowOptions, SendOptions } from "./options.ts";

/** An event of a raw stream, with its SSE id where the agent gives one. */
export type StreamEvent = wire.StreamResponse & { eventId?: string };

/** One agent. Whatever its binding and its version, what goes in and comes out is A2A 1.0 JSON. */
export interface Client {
  /** The public card, in the shape of 1.0. */
  readonly card: AgentCard;
  /** The interface in use. */
  readonly interface: AgentInterface;

  /** Sends a message, and resolves when there is a reply, or the task has ended or waits for an answer. */
  send(content: Content, options?: SendOptions): Promise<Result>;
  /** The same, event by event. It streams or polls, as the agent allows. */
  stream(content: Content, options?: SendOptions): Following;
  /** Picks up a task by its id. */
  follow(taskId: string, options?: FollowOptions): Following;

  // The protocol's own operations. They retry what is safe to, but do not follow: a stream that is cut throws.
  sendMessage(request: wire.SendMessageRequest, options?: CallOptions): Promise<wire.SendMessageResponse>;
  sendStreamingMessage(request: wire.SendMessageRequest, options?: CallOptions): AsyncIterable<StreamEvent>;
  getTask(request: wire.GetTaskRequest, options?: CallOptions): Promise<wire.Task>;
  listTasks(request?: wire.ListTasksRequest, options?: CallOptions): Promise<wire.ListTasksResponse>;
  cancelTask(request: wire.CancelTaskRequest, options?: CallOptions): Promise<wire.Task>;
  subscribeToTask(
    request: wire.SubscribeToTaskRequest,
    options?: CallOptions & { lastEventId?: string },
  ): AsyncIterable<StreamEvent>;
  createTaskPushNotificationConfig(
    request: wire.TaskPushNotificationConfig,
    options?: CallOptions,
  ): Promise<wire.TaskPushNotificationConfig>;
  getTaskPushNotificationConfig(
    request: wire.TaskPushNotificationConfigRequest,
    options?: CallOptions,
  ): Promise<wire.TaskPushNotificationConfig>;
  listTaskPushNotificationConfigs(
    request: wire.ListTaskPushNotificationConfigsRequest,
    options?: CallOptions,
  ): Promise<wire.ListTaskPushNotificationConfigsResponse>;
  deleteTaskPushNotificationConfig(
    request: wire.TaskPushNotificationConfigRequest,
    options?: CallOptions,
  ): Promise<void>;
  getExtendedAgentCard(options?: CallOptions): Promise<AgentCard>;

  /** Stops all that is under way and closes the connections. An idle client does not keep a process alive. */
  close(): Promise<void>;
}
