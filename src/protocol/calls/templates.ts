/** Template bodies for each method, in each version and binding. */
import { v4 as randomId } from "uuid";
import { isObject } from "../json.ts";
import type { Method, RequestOf } from "../methods.ts";
import { bodyFor, type Dialect } from "./call.ts";

/** Known values, which replace the template's placeholders. */
interface TemplateValues {
  text?: string;
  taskId?: string;
  tenant?: string;
}

export function templateOf(dialect: Dialect, operation: Method, values: TemplateValues = {}): object {
  const { text = "Hello", taskId = "TASK_ID", tenant } = values;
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
  // The JSON round trip drops the fields that the translation to 0.3 left undefined.
  return JSON.parse(JSON.stringify(body));
}

/** Copies a body with a new message id and a new JSON-RPC id, so that the agent does not treat it as a retry. */
export function withFreshIds(body: unknown): unknown {
  if (!isObject(body)) return body;
  if ("jsonrpc" in body)
    return { ...body, id: randomId(), ...("params" in body && { params: withFreshIds(body.params) }) };
  return isObject(body.message) ? { ...body, message: { ...body.message, messageId: randomId() } } : body;
}
