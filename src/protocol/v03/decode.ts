/** From 0.3 to 1.0. These schemas check what only 0.3 has, so that an error names the field as its sender wrote it. */

import { z } from "zod";
import * as field from "../fields.ts";
import { compact, isObject, type JsonObject } from "../json.ts";
import { authScheme, headerValue, webhookFields } from "../schemas.ts";
import type * as v1 from "../types.ts";
import { WRAPPED_DATA } from "./types.ts";

const metadata = field.struct.nullish().transform((value) => value ?? undefined);

const file = field
  .message({
    bytes: field.base64.optional(),
    uri: field.absoluteUrl.optional(),
    name: field.text.optional(),
    mimeType: field.text.optional(),
  })
  .refine(({ bytes, uri }) => (bytes === undefined) !== (uri === undefined), "must hold exactly one of bytes and uri");

export function decodeData(data: JsonObject, metadata: JsonObject | undefined): v1.Part {
  if (metadata?.[WRAPPED_DATA] !== true || data.value === undefined) return { data, metadata };
  const { [WRAPPED_DATA]: _, ...rest } = metadata;
  return { data: data.value, metadata: Object.keys(rest).length > 0 ? rest : undefined };
}

export const partSchema: z.ZodType<v1.Part> = z
  .discriminatedUnion(
    "kind",
    [
      z.object({ kind: z.literal("text"), text: field.text, metadata }),
      z.object({ kind: z.literal("file"), file, metadata }),
      z.object({ kind: z.literal("data"), data: field.struct, metadata }),
    ],
    { error: ({ input }) => (isObject(input) ? 'must be "text", "file" or "data" in A2A 0.3' : "must be an object") },
  )
  .transform((part): v1.Part => {
    if (part.kind === "text") return compact({ text: part.text, metadata: part.metadata });
    if (part.kind === "data") return compact(decodeData(part.data, part.metadata));
    const { bytes, uri, name, mimeType } = part.file;
    return compact({ raw: bytes, url: uri, filename: name, mediaType: mimeType, metadata: part.metadata });
  });

const userMessage: z.ZodType<v1.Message> = field.message({
  messageId: field.identifier,
  contextId: field.identifier.optional(),
  taskId: field.identifier.optional(),
  role: z.literal("user", field.must('"user" in A2A 0.3')).transform(() => "ROLE_USER" as const),
  parts: z.array(partSchema, field.must("an array of parts")).min(1, "must hold at least one part"),
  metadata: field.struct.optional(),
  extensions: field.strings.optional(),
  referenceTaskIds: field.strings.optional(),
});

/** The id of a push config that has none. At first, 0.3 allowed only one config for each task. */
export const ONLY_CONFIG = "default";

const pushConfig: z.ZodType<v1.TaskPushNotificationConfig> = field
  .message({
    ...webhookFields,
    authentication: field
      .message({
        schemes: z.tuple([authScheme], authScheme, field.must("an array of at least one scheme")),
        credentials: headerValue.optional(),
      })
      .transform(({ schemes: [scheme], credentials }) => compact({ scheme, credentials }))
      .optional(),
  })
  .transform((config) => ({ id: ONLY_CONFIG, ...config }));

export const createPushConfigRequest: z.ZodType<v1.TaskPushNotificationConfig & { taskId: string }> = field
  .message({ taskId: field.identifier, pushNotificationConfig: pushConfig })
  .transform(({ taskId, pushNotificationConfig }) => ({ ...pushNotificationConfig, taskId }));

export const pushConfigRequest: z.ZodType<v1.TaskPushNotificationConfigRequest> = field
  .message({ id: field.identifier, pushNotificationConfigId: field.identifier.optional() })
  .transform(({ id, pushNotificationConfigId = ONLY_CONFIG }) => ({ taskId: id, id: pushNotificationConfigId }));

export const listPushConfigsRequest: z.ZodType<v1.ListTaskPushNotificationConfigsRequest> = field
  .message({ id: field.identifier })
  .transform(({ id }) => ({ taskId: id }));

const configuration: z.ZodType<v1.SendMessageConfiguration> = field
  .message({
    acceptedOutputModes: field.strings.optional(),
    historyLength: field.integer(0).optional(),
    pushNotificationConfig: pushConfig.optional(),
    blocking: field.flag.optional(),
  })
  .transform(({ blocking, pushNotificationConfig, ...rest }) =>
    compact({ ...rest, taskPushNotificationConfig: pushNotificationConfig, returnImmediately: blocking === false }),
  );

export const sendMessageRequest: z.ZodType<v1.SendMessageRequest> = field.message({
  message: userMessage,
  configuration: configuration.optional(),
  metadata: field.struct.optional(),
});
