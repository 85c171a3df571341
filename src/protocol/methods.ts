import type { AgentCard } from "./card-types.ts";
import { extensionOf } from "./extensions.ts";
import type * as wire from "./types.ts";

/** The request and response types of the eleven operations. For a streaming operation, the response is one event. */
export interface Operations {
  SendMessage: [wire.SendMessageRequest, wire.SendMessageResponse];
  SendStreamingMessage: [wire.SendMessageRequest, wire.StreamResponse];
  GetTask: [wire.GetTaskRequest, wire.Task];
  ListTasks: [wire.ListTasksRequest, wire.ListTasksResponse];
  CancelTask: [wire.CancelTaskRequest, wire.Task];
  SubscribeToTask: [wire.SubscribeToTaskRequest, wire.StreamResponse];
  CreateTaskPushNotificationConfig: [wire.TaskPushNotificationConfig, wire.TaskPushNotificationConfig];
  GetTaskPushNotificationConfig: [wire.TaskPushNotificationConfigRequest, wire.TaskPushNotificationConfig];
  ListTaskPushNotificationConfigs: [
    wire.ListTaskPushNotificationConfigsRequest,
    wire.ListTaskPushNotificationConfigsResponse,
  ];
  DeleteTaskPushNotificationConfig: [wire.TaskPushNotificationConfigRequest, Record<string, never>];
  GetExtendedAgentCard: [{ tenant?: string }, AgentCard];
}

/** An operation's name, which is also its method on JSON-RPC and on gRPC. */
export type Method = keyof Operations;
export type RequestOf<M extends Method> = Operations[M][0];
export type ResponseOf<M extends Method> = Operations[M][1];

interface MethodInfo {
  /** HTTP+JSON verbs, the preferred one first. */
  verbs: readonly ("GET" | "POST" | "DELETE")[];
  /** HTTP+JSON path; `{name}` stands for that field of the request. */
  path: string;
  /** The JSON-RPC method in 0.3, where there is one. */
  v03?: string;
}

const CONFIGS = "/tasks/{taskId}/pushNotificationConfigs";

/** How each operation maps to each binding (§5.3). */
export const METHODS: Readonly<Record<Method, MethodInfo>> = {
  SendMessage: { verbs: ["POST"], path: "/message:send", v03: "message/send" },
  SendStreamingMessage: { verbs: ["POST"], path: "/message:stream", v03: "message/stream" },
  GetTask: { verbs: ["GET"], path: "/tasks/{id}", v03: "tasks/get" },
  ListTasks: { verbs: ["GET"], path: "/tasks" },
  CancelTask: { verbs: ["POST"], path: "/tasks/{id}:cancel", v03: "tasks/cancel" },
  // §5.3 says POST and a2a.proto says GET.
  SubscribeToTask: { verbs: ["POST", "GET"], path: "/tasks/{id}:subscribe", v03: "tasks/resubscribe" },
  CreateTaskPushNotificationConfig: { verbs: ["POST"], path: CONFIGS, v03: "tasks/pushNotificationConfig/set" },
  GetTaskPushNotificationConfig: { verbs: ["GET"], path: `${CONFIGS}/{id}`, v03: "tasks/pushNotificationConfig/get" },
  ListTaskPushNotificationConfigs: { verbs: ["GET"], path: CONFIGS, v03: "tasks/pushNotificationConfig/list" },
  DeleteTaskPushNotificationConfig: {
    verbs: ["DELETE"],
    path: `${CONFIGS}/{id}`,
    v03: "tasks/pushNotificationConfig/delete",
  },
  GetExtendedAgentCard: { verbs: ["GET"], path: "/extendedAgentCard", v03: "agent/getAuthenticatedExtendedCard" },
};

export const METHOD_NAMES = Object.keys(METHODS) as Method[];

export function isStreaming(method: Method | undefined): boolean {
  return method === "SendStreamingMessage" || method === "SubscribeToTask";
}

export type Binding = "JSONRPC" | "HTTP+JSON" | "GRPC";
export type Version = "1.0" | "0.3";

/** The `Major.Minor` that an `A2A-Version` value means: a patch number is ignored, and none means 0.3 (§3.6). */
export function requestedVersion(value: string | undefined): string {
  const version = value?.trim() || "0.3";
  return /^(\d+\.\d+)(\.\d+)?$/.exec(version)?.[1] ?? version;
}

export const CARD_PATH = "/.well-known/agent-card.json";
/** The header in which an Errand server accepts an API key. */
export const API_KEY_HEADER = "X-API-Key";

/** On a card, says that a repeated send gets the first one's result, so a client may retry it. */
export const IDEMPOTENCY_EXTENSION = "urn:errand:idempotent-send:v1";

export function recognisesRetries(card: AgentCard): boolean {
  return extensionOf(card, IDEMPOTENCY_EXTENSION) !== undefined;
}

/** On a card, gives the JSON Schema of each skill's data part in `params.schemas`, by the skill's id. */
export const SKILL_SCHEMAS_EXTENSION = "urn:errand:skill-schemas:v1";
