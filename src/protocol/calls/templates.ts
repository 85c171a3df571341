/** A body to start from, for each method in each dialect. */
import { v4 as randomId } from "uuid";
import { isObject } from "../json.ts";
import type { Method, RequestOf } from "../methods.ts";
import { bodyFor, type Dialect } from "./call.ts";

/** What is known already, and so needs no placeholder. */
interface Seed {
  text?: string;
  taskId?: string;
  tenant?: string;
}

export function templateOf(dialect: Dialect, operation: Method, seed: Seed = {}): object {
  const { text = "Hello", taskId = "TASK_ID", tenant } = seed;
  const send = { message: { messageId: randomId(), role: "ROLE_USER" as const, parts: [{ text }] } };
  const requests: { [M in Method]: RequestOf<M> } = {
    SendMessage: send,
    SendStreamingMessage: send,
    GetTask: { id: taskId },
    ListTasks: { pageSize: 20 },
    CancelTask: { id: taskId },
    SubscribeToTask: { id: taskId },
    CreateTaskPushNotificationConfig: { taskId, id: "CONFIG_ID", url: "https://receiver.example/a2a" },
    GetTaskPushNotificationConfig: { taskId, id: "CONFIG_ID" },
    ListTaskPushNotificationConfigs: { taskId },
    DeleteTaskPushNotificationConfig: { taskId, id: "CONFIG_ID" },
    GetExtendedAgentCard: {},
  };
  const body = bodyFor(dialect, operation, { ...(tenant && { tenant }), ...requests[operation] }, randomId());
  // Through JSON, which leaves out the fields that the translation to 0.3 has no value for.
  return JSON.parse(JSON.stringify(body));
}

/** A copy that an agent will not take for a retry: its message and its envelope each have a new id. */
export function withFreshIds(body: unknown): unknown {
  if (!isObject(body)) return body;
  if ("jsonrpc" in body)
    return { ...body, id: randomId(), ...("params" in body && { params: withFreshIds(body.params) }) };
  return isObject(body.message) ? { ...body, message: { ...body.message, messageId: randomId() } } : body;
}
