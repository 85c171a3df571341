import * as proto from "@a2a-js/sdk";
import { A2AService } from "@a2a-js/sdk/server/grpc";
import { Client, credentials, Metadata } from "@grpc/grpc-js";
import { onTestFinished } from "vitest";
import { wireError } from "./http.ts";
import { fieldsOf, stringOf } from "./protobuf.ts";

const CODECS = {
  ...proto,
  SendStreamingMessageRequest: proto.SendMessageRequest,
  CreateTaskPushNotificationConfigRequest: proto.TaskPushNotificationConfig,
};
const RESPONSES = {
  SendMessage: proto.SendMessageResponse,
  GetTask: proto.Task,
  CancelTask: proto.Task,
  GetExtendedAgentCard: proto.AgentCard,
  CreateTaskPushNotificationConfig: proto.TaskPushNotificationConfig,
  GetTaskPushNotificationConfig: proto.TaskPushNotificationConfig,
  DeleteTaskPushNotificationConfig: { toJSON: () => ({}) },
  ListTaskPushNotificationConfigs: {
    toJSON: (page) => ({ ...page, configs: page.configs.map(proto.TaskPushNotificationConfig.toJSON) }),
  },
  // Protobuf does not send a field that has its default value.
  ListTasks: { toJSON: (page) => ({ ...page, tasks: page.tasks.map(proto.Task.toJSON) }) },
};

const definitionOf = (method) => A2AService[method[0].toLowerCase() + method.slice(1)];
const same = (bytes) => bytes;

/** A Buffer is sent as it is. */
function encode(method, params) {
  if (Buffer.isBuffer(params)) return params;
  const request = CODECS[`${method}Request`].fromJSON(params);
  for (const [index, part] of (params.message?.parts ?? []).entries()) {
    if (part.data === null) request.message.parts[index].content = { $case: "data", value: null };
  }
  return definitionOf(method).requestSerialize(request);
}

function readDetail(any) {
  const [body = Buffer.alloc(0)] = fieldsOf(any, 2);
  const pairs = (number) => fieldsOf(body, number).map((pair) => [stringOf(pair, 1), stringOf(pair, 2)]);
  const type = stringOf(any, 1);
  return type.endsWith("BadRequest")
    ? { "@type": type, fieldViolations: pairs(1).map(([field, description]) => ({ field, description })) }
    : { "@type": type, reason: stringOf(body, 1), domain: stringOf(body, 2), metadata: Object.fromEntries(pairs(3)) };
}

function toError(error) {
  const [status] = error.metadata.get("grpc-status-details-bin");
  return wireError(error.code, error.details, status && fieldsOf(status, 3).map(readDetail));
}

export function grpcTransport({ grpcAddress }, tls = undefined) {
  const pems = tls && [tls.ca, tls.key, tls.cert].map((pem) => pem && Buffer.from(pem));
  const client = new Client(grpcAddress, pems ? credentials.createSsl(...pems) : credentials.createInsecure(), {
    ...(tls && { "grpc.ssl_target_name_override": "localhost" }),
    "grpc.use_local_subchannel_pool": 1,
    "grpc.enable_http_proxy": 0,
    "grpc.max_receive_message_length": -1,
  });
  onTestFinished(() => client.close());
  const argumentsOf = (method, params, headers) => [
    definitionOf(method).path,
    same,
    same,
    encode(method, params),
    Metadata.fromHttp2Headers(headers),
  ];
  const decode = (method, bytes) =>
    (RESPONSES[method] ?? proto.StreamResponse).toJSON(definitionOf(method).responseDeserialize(bytes));

  return {
    unary: (method, params, headers, signal) =>
      new Promise((resolve, reject) => {
        let received = {};
        const call = client.makeUnaryRequest(...argumentsOf(method, params, headers), (error, bytes) =>
          error ? reject(toError(error)) : resolve({ value: decode(method, bytes), headers: received, bytes }),
        );
        call.on("metadata", (metadata) => {
          received = metadata.getMap();
        });
        signal.addEventListener("abort", () => call.cancel());
      }),
    stream: (method, params, headers, signal) =>
      new Promise((resolve, reject) => {
        const call = client.makeServerStreamRequest(...argumentsOf(method, params, headers));
        async function* events() {
          try {
            for await (const bytes of call) yield decode(method, bytes);
          } catch (error) {
            throw toError(error);
          }
        }
        call.on("metadata", (metadata) => resolve({ events: events(), headers: metadata.getMap() }));
        call.on("error", (error) => reject(toError(error)));
        signal.addEventListener("abort", () => call.cancel());
      }),
  };
}
