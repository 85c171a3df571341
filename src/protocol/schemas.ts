/** Schemas for 1.0 requests. Nothing is coerced: a wrong type is an error that names the field. */
import { z } from "zod";
import { invalidParams } from "./errors.ts";
import * as field from "./fields.ts";
import { findNonJson, isObject } from "./json.ts";
import { describeLimit, type Limits } from "./limits.ts";
import { TASK_STATES } from "./states.ts";
import type * as wire from "./types.ts";

const CONTENT_FIELDS = ["text", "raw", "url", "data"] as const;

export const partSchema: z.ZodType<wire.Part> = field
  .message(
    {
      text: field.text.optional(),
      raw: field.base64.optional(),
      url: field.absoluteUrl.optional(),
      data: field.json.optional(),
      filename: field.text.optional(),
      mediaType: field.text.optional(),
      metadata: field.struct.optional(),
    },
    { text: "", data: null },
  )
  .superRefine((part, context) => {
    const held = CONTENT_FIELDS.filter((name) => part[name] !== undefined);
    if (held.length === 1) return;
    const found = held.length === 0 ? "none of them" : held.join(" and ");
    context.addIssue(`must hold exactly one of text, raw, url and data, but holds ${found}`);
  });

const userMessage: z.ZodType<wire.Message> = field.message({
  messageId: field.identifier,
  contextId: field.identifier.optional(),
  taskId: field.identifier.optional(),
  role: z.literal(["ROLE_USER", 1], field.must("ROLE_USER")).transform(() => "ROLE_USER" as const),
  parts: z.array(partSchema, field.must("an array of parts")).min(1, "must hold at least one part"),
  metadata: field.struct.optional(),
  extensions: field.strings.optional(),
  referenceTaskIds: field.strings.optional(),
});

const tenant = field.identifier.optional();
const historyLength = field.integer(0).optional();

const MAX_HEADER_LENGTH = 8192;
const TOO_LONG = `must be at most ${MAX_HEADER_LENGTH} characters long`;
export const headerValue: z.ZodString = field.text
  .max(MAX_HEADER_LENGTH, TOO_LONG)
  .regex(/^[!-~]([ -~]*[!-~])?$/, "must be ASCII on one line with no space at either end, as it travels in a header");

export const webhookFields = {
  id: field.identifier.optional(),
  url: field.absoluteUrl.max(MAX_HEADER_LENGTH, TOO_LONG),
  token: headerValue.optional(),
};
export const authScheme: z.ZodString = field.text.regex(
  /^[\w!#$%&'*+.^`|~-]{1,100}$/,
  'must be one word, such as "Bearer"',
);

const pushConfigFields = {
  tenant,
  ...webhookFields,
  authentication: field.message({ scheme: authScheme, credentials: headerValue.optional() }).optional(),
};

export const pushConfig: z.ZodType<wire.TaskPushNotificationConfig> = field.message({
  ...pushConfigFields,
  taskId: field.identifier.optional(),
});

export const createPushConfigRequest: z.ZodType<wire.TaskPushNotificationConfig & { taskId: string }> = field.message({
  ...pushConfigFields,
  taskId: field.identifier,
});

export const pushConfigRequest: z.ZodType<wire.TaskPushNotificationConfigRequest> = field.message({
  tenant,
  taskId: field.identifier,
  id: field.identifier,
});

export const listPushConfigsRequest: z.ZodType<wire.ListTaskPushNotificationConfigsRequest> = field.message({
  tenant,
  taskId: field.identifier,
  pageSize: field.integer(0).optional(),
  // A page token contains an id, so it may be longer than the limit for ids.
  pageToken: field.text.optional(),
});

export const sendMessageRequest: z.ZodType<wire.SendMessageRequest> = field.message({
  tenant,
  message: userMessage,
  configuration: field
    .message({
      acceptedOutputModes: field.strings.optional(),
      taskPushNotificationConfig: pushConfig.optional(),
      historyLength,
      returnImmediately: field.flag.optional(),
    })
    .optional(),
  metadata: field.struct.optional(),
});

export const getTaskRequest: z.ZodType<wire.GetTaskRequest> = field.message({
  tenant,
  id: field.identifier,
  historyLength,
});

export const listTasksRequest: z.ZodType<wire.ListTasksRequest> = field.message({
  tenant,
  contextId: field.identifier.optional(),
  status: field.enumeration(TASK_STATES, "TASK_STATE_UNSPECIFIED").optional(),
  pageSize: field.integer(1).optional(),
  pageToken: field.identifier.optional(),
  historyLength,
  statusTimestampAfter: field.timestamp.optional(),
  includeArtifacts: field.flag.optional(),
});

export const cancelTaskRequest: z.ZodType<wire.CancelTaskRequest> = field.message({
  tenant,
  id: field.identifier,
  metadata: field.struct.optional(),
});

export const subscribeToTaskRequest: z.ZodType<wire.SubscribeToTaskRequest> = field.message({
  tenant,
  id: field.identifier,
});

export const getExtendedAgentCardRequest: z.ZodType<{ tenant?: string }> = field.message({ tenant });

/** Checks the limits first, so that the schema only ever walks a request of bounded shape. */
export function parseRequest<Request>(schema: z.ZodType<Request>, params: unknown, limits: Limits): Request {
  const parts = isObject(params) && isObject(params.message) ? params.message.parts : undefined;
  if (Array.isArray(parts) && parts.length > limits.messageParts) {
    const description = `holds ${parts.length} parts, over ${describeLimit(limits, "messageParts")}`;
    throw invalidParams({ field: "message.parts", description });
  }
  const nonJson = findNonJson(params, limits.jsonDepth);
  if (nonJson) throw invalidParams(nonJson);
  const result = schema.safeParse(params);
  if (result.success) return result.data;
  throw invalidParams(
    ...field.violationsOf(result.error).map((found) => ({ ...found, field: found.field || "params" })),
  );
}
