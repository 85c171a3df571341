/** Converts between protobuf bytes and wire-shaped JSON, using the official generated code. */
import * as proto from "@a2a-js/sdk";
import { A2AService } from "@a2a-js/sdk/server/grpc";
import { BinaryReader } from "@bufbuild/protobuf/wire";
import type { MethodDefinition } from "@grpc/grpc-js";
import { A2AError, invalidParams } from "../../protocol/errors.ts";
import { isObject } from "../../protocol/json.ts";
import type { Limits } from "../../protocol/limits.ts";
import type { Method } from "../../protocol/methods.ts";
import { countValues, tooManyValues } from "../../protocol/value-count.ts";
import { encodeWithProtoKeys, PLACEHOLDER, PROTO_KEY, rename } from "./proto-key.ts";

interface JsonCodec {
  fromJSON(json: unknown): unknown;
  toJSON(message: never): unknown;
}

const EMPTY: JsonCodec = { fromJSON: () => ({}), toJSON: () => ({}) };

const CODECS: Record<Method, [request: JsonCodec, response: JsonCodec]> = {
  SendMessage: [proto.SendMessageRequest, proto.SendMessageResponse],
  SendStreamingMessage: [proto.SendMessageRequest, proto.StreamResponse],
  GetTask: [proto.GetTaskRequest, proto.Task],
  ListTasks: [proto.ListTasksRequest, proto.ListTasksResponse],
  CancelTask: [proto.CancelTaskRequest, proto.Task],
  SubscribeToTask: [proto.SubscribeToTaskRequest, proto.StreamResponse],
  CreateTaskPushNotificationConfig: [proto.TaskPushNotificationConfig, proto.TaskPushNotificationConfig],
  GetTaskPushNotificationConfig: [proto.GetTaskPushNotificationConfigRequest, proto.TaskPushNotificationConfig],
  ListTaskPushNotificationConfigs: [
    proto.ListTaskPushNotificationConfigsRequest,
    proto.ListTaskPushNotificationConfigsResponse,
  ],
  DeleteTaskPushNotificationConfig: [proto.DeleteTaskPushNotificationConfigRequest, EMPTY],
  GetExtendedAgentCard: [proto.GetExtendedAgentCardRequest, proto.AgentCard],
};

export function definitionOf(method: Method): MethodDefinition<unknown, unknown> {
  const name = (method.charAt(0).toLowerCase() + method.slice(1)) as Uncapitalize<Method>;
  return A2AService[name] as MethodDefinition<unknown, unknown>;
}

/** Rejects invalid UTF-8, which the generated code would read as U+FFFD. */
class StrictReader extends BinaryReader {
  usedPlaceholder = false;

  override string(): string {
    const value = super.string(true);
    if (value !== PROTO_KEY) return value;
    this.usedPlaceholder = true;
    return PLACEHOLDER;
  }
}

/** The maximum number of tags and lengths in one JSON value. An entry of a Struct has this many. */
const READS_PER_VALUE = 8;

/** Stops a request that is far over the limit before it is all in memory. */
class RequestReader extends StrictReader {
  constructor(bytes: Buffer, limits: Limits) {
    super(bytes);
    const read = this.uint32.bind(this);
    let left = limits.requestValues * READS_PER_VALUE;
    this.uint32 = () => {
      if (--left < 0) throw tooManyValues(limits);
      return read();
    };
  }
}

function decode(codec: JsonCodec, deserialize: (bytes: Buffer) => unknown, reader: StrictReader): unknown {
  // `deserialize` is typed to take bytes, but passes them to a decoder that also accepts a reader.
  const json = codec.toJSON(deserialize(reader as unknown as Buffer) as never);
  return reader.usedPlaceholder ? rename(json, PLACEHOLDER, PROTO_KEY) : json;
}

function encode(codec: JsonCodec, serialize: (message: unknown) => Buffer, value: unknown): Buffer {
  return encodeWithProtoKeys(value, (json) => {
    const message = codec.fromJSON(json);
    restoreNullData(message);
    return serialize(message);
  });
}

export function decodeRequest(method: Method, bytes: Buffer, limits: Limits): unknown {
  try {
    const json = decode(CODECS[method][0], definitionOf(method).requestDeserialize, new RequestReader(bytes, limits));
    if (countValues(json) > limits.requestValues) throw tooManyValues(limits);
    return json;
  } catch (error) {
    if (error instanceof A2AError) throw error;
    if (error instanceof RangeError && error.message.includes("call stack")) {
      throw invalidParams({ field: "params", description: "nests deeper than the limit (limits.jsonDepth)" });
    }
    const badText = isObject(error) && error.code === "ERR_ENCODING_INVALID_ENCODED_DATA";
    const problem = badText ? "holds a string that is not valid UTF-8" : `is not a valid request of ${method}`;
    throw new A2AError("PARSE_ERROR", `The protobuf message ${problem}.`);
  }
}

export function decodeResponse(method: Method, bytes: Buffer): unknown {
  try {
    return decode(CODECS[method][1], definitionOf(method).responseDeserialize, new StrictReader(bytes));
  } catch (cause) {
    throw new A2AError("INVALID_AGENT_RESPONSE", `The agent's response to ${method} is not valid protobuf.`, { cause });
  }
}

export function encodeRequest(method: Method, request: unknown): Buffer {
  return encode(CODECS[method][0], definitionOf(method).requestSerialize, request);
}

export function encodeResponse(method: Method, response: unknown): Buffer {
  return encode(CODECS[method][1], definitionOf(method).responseSerialize, response);
}

const HOLDS_PARTS = ["payload", "value", "tasks", "status", "message", "history", "artifacts", "artifact"];

/** `fromJSON` reads the part `{ "data": null }` as an empty one, though protobuf can carry it. No other part is empty. */
function restoreNullData(node: unknown): void {
  if (Array.isArray(node)) node.forEach(restoreNullData);
  if (!isObject(node)) return;
  for (const key of HOLDS_PARTS) restoreNullData(node[key]);
  for (const part of (node.parts ?? []) as proto.Part[]) part.content ??= { $case: "data", value: null };
}
