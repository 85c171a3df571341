/**
 * The client's side of 0.3: translates requests from 1.0, and results back to 1.0. Results are validated afterwards, as
 * 1.0.
 */
import { compact, isObject, type JsonObject } from "../json.ts";
import type { Method } from "../methods.ts";
import type * as v1 from "../types.ts";
import { decodeData } from "./decode.ts";
import { encodeMessage, encodePushConfig, encodeTaskPushConfig } from "./encode.ts";

type Fields = Record<string, unknown>;

export function toV03Params(method: Method, request: object): object | undefined {
  const { tenant: _, ...fields } = request as Fields;
  switch (method) {
    case "SendMessage":
    case "SendStreamingMessage": {
      const { message, configuration = {}, metadata } = request as v1.SendMessageRequest;
      const { returnImmediately, taskPushNotificationConfig: push, ...rest } = configuration;
      const translated = {
        ...rest,
        blocking: !returnImmediately,
        pushNotificationConfig: push && encodePushConfig(push),
      };
      return { message: encodeMessage(message), configuration: translated, metadata };
    }
    case "CreateTaskPushNotificationConfig":
      return encodeTaskPushConfig(request as v1.TaskPushNotificationConfig);
    case "GetTaskPushNotificationConfig":
    case "DeleteTaskPushNotificationConfig":
      return { id: fields.taskId, pushNotificationConfigId: fields.id };
    case "ListTaskPushNotificationConfigs":
      return { id: fields.taskId };
    case "GetExtendedAgentCard":
      return undefined;
    default:
      return fields;
  }
}

export function fromV03Result(method: Method, result: unknown): unknown {
  switch (method) {
    case "SendMessage":
    case "SendStreamingMessage":
    case "SubscribeToTask":
      return mapObject(result, (event) => ({ [fieldOfEvent(event)]: decodeHolder(event) }));
    case "GetTask":
    case "CancelTask":
      return mapObject(result, decodeHolder);
    case "CreateTaskPushNotificationConfig":
    case "GetTaskPushNotificationConfig":
      return mapObject(result, decodePushConfig);
    case "ListTaskPushNotificationConfigs":
      return { configs: mapObject(result, decodePushConfig) };
    default:
      return result;
  }
}

/** Maps an object, or each object in an array. Other values pass unchanged, so that validation reports them. */
function mapObject(value: unknown, map: (fields: Fields) => unknown): unknown {
  if (Array.isArray(value)) return value.map((item) => (isObject(item) ? map(item) : item));
  return isObject(value) ? map(value) : value;
}

/** Detects the kind of event by its fields too, because some servers leave out `kind`. */
function fieldOfEvent(event: Fields): keyof v1.StreamResponse {
  if (event.kind === "message" || "parts" in event) return "message";
  if (event.kind === "artifact-update" || "artifact" in event) return "artifactUpdate";
  return event.kind === "status-update" || !("id" in event) ? "statusUpdate" : "task";
}

/** Decodes a task, a message or an update. */
function decodeHolder(holder: Fields): Fields {
  return {
    ...decodeParts(holder),
    status: mapObject(holder.status, ({ state, message, timestamp }) => ({
      state: typeof state === "string" ? decodeState(state) : state,
      message: mapObject(message, decodeParts),
      timestamp,
    })),
    artifact: mapObject(holder.artifact, decodeParts),
    artifacts: mapObject(holder.artifacts, decodeParts),
    history: mapObject(holder.history, decodeParts),
  };
}

function decodeState(state: string): string {
  return `TASK_STATE_${state === "unknown" ? "UNSPECIFIED" : state.toUpperCase().replace("-", "_")}`;
}

/** Decodes a message or an artifact. */
function decodeParts(holder: Fields): Fields {
  const role = typeof holder.role === "string" ? `ROLE_${holder.role.toUpperCase()}` : holder.role;
  return { ...holder, role, parts: mapObject(holder.parts, decodePart) };
}

function decodePart({ text, data, file, metadata }: Fields): unknown {
  if (isObject(file))
    return { raw: file.bytes, url: file.uri, filename: file.name, mediaType: file.mimeType, metadata };
  if (!isObject(data) || !isObject(metadata)) return compact({ text, data: data ?? undefined, metadata });
  return decodeData(data as JsonObject, metadata as JsonObject);
}

function decodePushConfig({ taskId, pushNotificationConfig: config }: Fields): unknown {
  return mapObject(config, (fields) => ({
    ...fields,
    taskId,
    authentication: mapObject(fields.authentication, ({ schemes, credentials }) => ({
      scheme: Array.isArray(schemes) ? schemes[0] : schemes,
      credentials,
    })),
  }));
}
