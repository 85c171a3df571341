/**
 * Lenient schemas for 1.0 responses. A required field that a caller can do without gets a default, because ProtoJSON
 * leaves out empty values. A value of the wrong type is an error that names the field.
 */
import { z } from "zod";
import * as field from "./fields.ts";
import { isObject } from "./json.ts";
import type { Method, ResponseOf } from "./methods.ts";
import { TASK_STATES } from "./states.ts";
import type * as wire from "./types.ts";

const text = field.text.optional();
const metadata = field.struct.optional();
const extensions = field.strings.optional();

function list<Item>(item: z.ZodType<Item>): z.ZodType<Item[]> {
  return z.array(item, field.must("an array"));
}

const partFields = field.message(
  {
    text,
    raw: field.base64.optional(),
    url: text,
    data: field.json.optional(),
    filename: text,
    mediaType: text,
    metadata,
  },
  { text: "", raw: "", data: null },
);

const part: z.ZodType<wire.Part> = z
  .unknown()
  .refine((given) => !(isObject(given) && isObject(given.file)), "is a file part of A2A 0.3")
  .pipe(partFields)
  .transform(({ data, ...rest }) => {
    const hasOther = rest.text !== undefined || rest.raw !== undefined || rest.url !== undefined;
    // The official codecs write `{ "data": null }` as an empty part, and some servers write null for what is unset.
    return hasOther && data == null ? rest : { ...rest, data: data ?? null };
  });

const message: z.ZodType<wire.Message> = field.message({
  messageId: field.text.default(""),
  contextId: text,
  taskId: text,
  role: field
    .enumeration(["ROLE_USER", "ROLE_AGENT"], "ROLE_UNSPECIFIED")
    .optional()
    .transform((role) => role ?? "ROLE_AGENT"),
  parts: list(part).default([]),
  metadata,
  extensions,
  referenceTaskIds: field.strings.optional(),
});

const artifact: z.ZodType<wire.Artifact> = field.message({
  artifactId: field.text.default(""),
  name: text,
  description: text,
  parts: list(part).default([]),
  metadata,
  extensions,
});

const status: z.ZodType<wire.TaskStatus> = field.message({
  state: field
    .enumeration(TASK_STATES, "TASK_STATE_UNSPECIFIED")
    .optional()
    .transform((state) => state ?? "TASK_STATE_UNSPECIFIED"),
  message: message.optional(),
  timestamp: text,
});

const contextId = field.text.default("");

const task: z.ZodType<wire.Task> = field.message({
  id: field.text,
  contextId,
  status,
  artifacts: list(artifact).optional(),
  history: list(message).optional(),
  metadata,
});

function oneOf<Shape extends z.ZodRawShape>(shape: Shape): z.ZodType<z.output<z.ZodObject<Shape>>> {
  const problem = `must hold exactly one of ${Object.keys(shape).join(", ")}`;
  return field.message(shape).refine((value) => Object.keys(value).length === 1, problem);
}

const sent = { task: task.optional(), message: message.optional() };

const event: z.ZodType<wire.StreamResponse> = oneOf({
  ...sent,
  statusUpdate: field.message({ taskId: field.text, contextId, status, metadata }).optional(),
  artifactUpdate: field
    .message({
      taskId: field.text,
      contextId,
      artifact,
      append: field.flag.optional(),
      lastChunk: field.flag.optional(),
      metadata,
    })
    .optional(),
});

const pushConfig: z.ZodType<wire.TaskPushNotificationConfig> = field.message({
  tenant: text,
  id: text,
  taskId: text,
  url: field.text,
  token: text,
  authentication: field.message({ scheme: field.text.default(""), credentials: text }).optional(),
});

type CheckedMethod = Exclude<Method, "GetExtendedAgentCard">;

export const RESPONSES: { [M in CheckedMethod]: z.ZodType<ResponseOf<M>> } = {
  SendMessage: oneOf(sent),
  SendStreamingMessage: event,
  GetTask: task,
  ListTasks: field.message({
    tasks: list(task).default([]),
    nextPageToken: field.text.default(""),
    pageSize: field.integer(0).default(0),
    totalSize: field.integer(0).default(0),
  }),
  CancelTask: task,
  SubscribeToTask: event,
  CreateTaskPushNotificationConfig: pushConfig,
  GetTaskPushNotificationConfig: pushConfig,
  ListTaskPushNotificationConfigs: field.message({ configs: list(pushConfig).default([]), nextPageToken: text }),
  DeleteTaskPushNotificationConfig: z.unknown().transform(() => ({})),
};
