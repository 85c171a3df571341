/**
 * Schemas of requests and results exactly as the specification defines them, for validation and documentation. The
 * schemas that Errand parses with are too lenient for that, on purpose. Unknown fields are an error in a request that a
 * user wrote, and are allowed in a result (§5.7).
 */
import { z } from "zod";
import { base64, must, timestamp } from "../fields.ts";
import { isObject } from "../json.ts";
import type { Method, Version } from "../methods.ts";
import { stateName, TASK_STATES } from "../states.ts";

type Shapes = Partial<Record<Method, z.ZodType>>;
type ObjectSchemaFactory = (shape: z.ZodRawShape) => z.ZodObject;

const text = z.string(must("a string"));
const id = text.min(1, "must not be empty");
const flag = z.boolean(must("true or false"));
const count = z.int(must("a whole number")).min(0, "must not be negative");
const bytes = text.refine((value) => base64.safeParse(value).success, "must be valid base64");
const list = (item: z.ZodType): z.ZodArray => z.array(item, must("an array"));
const nonEmptyList = (item: z.ZodType): z.ZodArray => list(item).min(1, "must not be empty");
const enumOf = (...names: string[]): z.ZodType => z.enum(names, must(names.map((name) => `"${name}"`).join(" or ")));
const struct = z.looseObject({}, must("an object"));
const metadata = struct.optional();
const texts = list(text).optional();
const optionalText = text.optional();

const open: ObjectSchemaFactory = (shape) => z.looseObject(shape, must("an object"));
const closed: ObjectSchemaFactory = (shape) => z.strictObject(shape, must("an object"));

function oneOf(object: ObjectSchemaFactory, choices: Record<string, z.ZodType>, others: z.ZodRawShape = {}): z.ZodType {
  const names = Object.keys(choices);
  const optional = Object.fromEntries(Object.entries(choices).map(([name, shape]) => [name, shape.optional()]));
  return object({ ...optional, ...others }).refine(
    (value) => names.filter((name) => value[name] !== undefined).length === 1,
    `must hold exactly one of ${names.join(", ")}`,
  );
}

function byKind(first: z.ZodObject, ...others: z.ZodObject[]): z.ZodType {
  const kinds = [first, ...others].map(({ shape }) => `"${shape.kind.value}"`).join(" or ");
  const error = ({ input }: { input?: unknown }): string => `must be ${isObject(input) ? kinds : "an object"}`;
  return z.discriminatedUnion("kind", [first, ...others], { error });
}

function kind(name: string): { kind: z.ZodType } {
  return { kind: z.literal(name, must(`"${name}"`)) };
}

function partOf(version: Version, object: ObjectSchemaFactory): z.ZodType {
  if (version === "1.0") {
    return oneOf(
      object,
      { text, raw: bytes, url: text, data: z.unknown() },
      { filename: optionalText, mediaType: optionalText, metadata },
    );
  }
  const file = oneOf(object, { bytes, uri: text }, { name: optionalText, mimeType: optionalText });
  return byKind(
    object({ ...kind("text"), text, metadata }),
    object({ ...kind("file"), file, metadata }),
    object({ ...kind("data"), data: struct, metadata }),
  );
}

function messageOf(version: Version, object: ObjectSchemaFactory): z.ZodObject {
  return object({
    ...(version === "0.3" && kind("message")),
    messageId: id,
    role: version === "0.3" ? enumOf("user", "agent") : enumOf("ROLE_USER", "ROLE_AGENT"),
    parts: nonEmptyList(partOf(version, object)),
    contextId: optionalText,
    taskId: optionalText,
    referenceTaskIds: texts,
    extensions: texts,
    metadata,
  });
}

function webhookOf(version: Version, object: ObjectSchemaFactory): z.ZodObject {
  const scheme: z.ZodRawShape = version === "0.3" ? { schemes: list(text) } : { scheme: id };
  const fields = {
    url: id,
    id: optionalText,
    token: optionalText,
    authentication: object({ ...scheme, credentials: optionalText }).optional(),
  };
  return object(version === "0.3" ? fields : { ...fields, taskId: optionalText, tenant: optionalText });
}

function requests10(): Shapes {
  const request: ObjectSchemaFactory = (shape) => closed({ ...shape, tenant: optionalText });
  const historyLength = count.optional();
  const paging = { pageSize: count.optional(), pageToken: optionalText };
  const webhook = webhookOf("1.0", closed);
  const configuration = closed({
    acceptedOutputModes: texts,
    returnImmediately: flag.optional(),
    historyLength,
    taskPushNotificationConfig: webhook.optional(),
  });
  const send = request({ message: messageOf("1.0", closed), configuration: configuration.optional(), metadata });
  return {
    SendMessage: send,
    SendStreamingMessage: send,
    GetTask: request({ id, historyLength }),
    ListTasks: request({
      contextId: optionalText,
      status: enumOf(...TASK_STATES, "TASK_STATE_UNSPECIFIED").optional(),
      statusTimestampAfter: timestamp.optional(),
      includeArtifacts: flag.optional(),
      historyLength,
      ...paging,
    }),
    CancelTask: request({ id, metadata }),
    SubscribeToTask: request({ id }),
    CreateTaskPushNotificationConfig: webhook.extend({ taskId: id }),
    GetTaskPushNotificationConfig: request({ taskId: id, id }),
    ListTaskPushNotificationConfigs: request({ taskId: id, ...paging }),
    DeleteTaskPushNotificationConfig: request({ taskId: id, id }),
    GetExtendedAgentCard: request({}).optional(),
  };
}

function requests03(): Shapes {
  const ofTask = closed({ id, metadata });
  const pushNotificationConfig = webhookOf("0.3", closed);
  const configuration = closed({
    acceptedOutputModes: texts,
    blocking: flag.optional(),
    historyLength: count.optional(),
    pushNotificationConfig: pushNotificationConfig.optional(),
  });
  const send = closed({ message: messageOf("0.3", closed), configuration: configuration.optional(), metadata });
  return {
    SendMessage: send,
    SendStreamingMessage: send,
    GetTask: ofTask.extend({ historyLength: count.optional() }),
    CancelTask: ofTask,
    SubscribeToTask: ofTask,
    CreateTaskPushNotificationConfig: closed({ taskId: id, pushNotificationConfig }),
    GetTaskPushNotificationConfig: ofTask.extend({ pushNotificationConfigId: optionalText }),
    ListTaskPushNotificationConfigs: ofTask,
    DeleteTaskPushNotificationConfig: ofTask.extend({ pushNotificationConfigId: id }),
    GetExtendedAgentCard: closed({}).optional(),
  };
}

function results(version: Version): Shapes {
  const old = version === "0.3";
  const tagged = (name: string, shape: z.ZodRawShape): z.ZodObject => open({ ...(old && kind(name)), ...shape });
  const message = messageOf(version, open);
  const parts = nonEmptyList(partOf(version, open));
  const artifact = open({
    artifactId: id,
    name: optionalText,
    description: optionalText,
    parts,
    extensions: texts,
    metadata,
  });
  const status = open({
    state: old ? enumOf(...TASK_STATES.map(stateName), "unknown") : enumOf(...TASK_STATES),
    message: message.optional(),
    timestamp: (old ? text : z.iso.datetime(must("a time in UTC, such as 2026-01-31T09:30:00Z"))).optional(),
  });
  const history = list(message).optional();
  const artifacts = list(artifact).optional();
  const task = tagged("task", { id, contextId: old ? id : optionalText, status, artifacts, history, metadata });
  const update = { taskId: id, contextId: id, metadata };
  const statusUpdate = tagged("status-update", { ...update, status, ...(old && { final: flag }) });
  const chunk = { artifact, append: flag.optional(), lastChunk: flag.optional() };
  const artifactUpdate = tagged("artifact-update", { ...update, ...chunk });
  const event = old
    ? byKind(task, message, statusUpdate, artifactUpdate)
    : oneOf(open, { task, message, statusUpdate, artifactUpdate });
  const webhook = webhookOf(version, open);
  const config = old ? open({ taskId: id, pushNotificationConfig: webhook }) : webhook;
  return {
    SendMessage: old ? byKind(task, message) : oneOf(open, { task, message }),
    SendStreamingMessage: event,
    GetTask: task,
    ListTasks: open({ tasks: list(task), nextPageToken: text, pageSize: count, totalSize: count }),
    CancelTask: task,
    SubscribeToTask: event,
    CreateTaskPushNotificationConfig: config,
    GetTaskPushNotificationConfig: config,
    ListTaskPushNotificationConfigs: old
      ? list(config)
      : open({ configs: list(config).optional(), nextPageToken: optionalText }),
    DeleteTaskPushNotificationConfig: struct.nullish(),
    // The card linter checks the card's fields.
    GetExtendedAgentCard: struct,
  };
}

const REQUESTS = { "1.0": requests10(), "0.3": requests03() };
const RESULTS = { "1.0": results("1.0"), "0.3": results("0.3") };

/** The schema of a request. On JSON-RPC, that is the envelope's `params`. */
export function requestShape(version: Version, operation: Method): z.ZodType {
  return REQUESTS[version][operation] ?? z.never();
}

/** The schema of a response or of one stream event. On JSON-RPC, that is the envelope's `result`. */
export function resultShape(version: Version, operation: Method): z.ZodType {
  return RESULTS[version][operation] ?? z.never();
}

/** The schema of a JSON-RPC request for one of these methods. */
export function envelopeShape(methods: string[], params: z.ZodType): z.ZodType {
  const requestId = z.union([text, z.int()], must("a string or a whole number"));
  return closed({ jsonrpc: enumOf("2.0"), id: requestId, method: enumOf(...methods), params });
}
