/** Valid requests, with every field in use. A target puts a paused task's id for `$task`, and a new id for `$new`. */
import { DELEGATION_EXTENSION } from "../../../src/protocol/delegation.ts";
import { METHODS } from "../../../src/protocol/methods.ts";
import { toV03Params } from "../../../src/protocol/v03/calls.ts";

export const WEBHOOK_HOST = "hooks.invalid";
export const TRACEPARENT = `00-${"a".repeat(32)}-${"b".repeat(16)}-01`;

export const PARTS = [
  { text: "Hello", mediaType: "text/plain", metadata: { a: 1 } },
  { data: { depot: "North", sizes: [1, 2] } },
  { data: [null] },
  { raw: "aGk=", filename: "hi.txt", mediaType: "text/plain" },
  { url: "https://files.invalid/a.png" },
];
export const CONFIG = {
  id: "hook",
  url: `https://${WEBHOOK_HOST}/a?b=c`,
  token: "t",
  authentication: { scheme: "Bearer", credentials: "c" },
};
const TERMS = {
  parent: { taskId: "p", agent: "Parent" },
  traceparent: TRACEPARENT,
  tracestate: "a=b",
  timeoutMs: 600_000,
  budget: { USD: 1 },
  depthLeft: 2,
  relayedFrom: "ann",
};

const message = (parts, fields = {}) => ({ messageId: "$new", role: "ROLE_USER", parts, ...fields });
const SENDS = [
  { message: message(PARTS, { contextId: "$new", extensions: ["urn:a"], referenceTaskIds: ["$task"] }) },
  { message: message([{ text: "reply" }]), metadata: { a: 1 } },
  { message: message([{ text: "Hello" }], { metadata: { [DELEGATION_EXTENSION]: TERMS } }) },
  { message: message([PARTS[1]], { metadata: { skillId: "typed" } }) },
  { message: message([{ data: { approved: true, note: "Fine" } }], { taskId: "$task", metadata: {} }) },
  {
    message: message([{ text: "Hello" }]),
    configuration: {
      acceptedOutputModes: ["text/plain"],
      historyLength: 1,
      returnImmediately: false,
      taskPushNotificationConfig: CONFIG,
    },
  },
];

/** Each is a method and its parameters. */
export const CALLS = [
  ...SENDS.flatMap((send) => [
    ["SendMessage", send],
    ["SendStreamingMessage", send],
  ]),
  ["GetTask", { tenant: "clerk", id: "$task", historyLength: 1 }],
  [
    "ListTasks",
    {
      contextId: "c",
      status: "TASK_STATE_COMPLETED",
      pageSize: 2,
      historyLength: 1,
      statusTimestampAfter: "2020-01-01T00:00:00Z",
      includeArtifacts: true,
    },
  ],
  ["CancelTask", { id: "$task", metadata: { reason: "No", [DELEGATION_EXTENSION]: { relayedFrom: "ann" } } }],
  ["SubscribeToTask", { id: "$task" }],
  ["CreateTaskPushNotificationConfig", { taskId: "$task", ...CONFIG }],
  ["GetTaskPushNotificationConfig", { taskId: "$task", id: "hook" }],
  ["ListTaskPushNotificationConfigs", { taskId: "$task", pageSize: 1 }],
  ["DeleteTaskPushNotificationConfig", { taskId: "$task", id: "hook" }],
  ["GetExtendedAgentCard", {}],
];

const envelope = (method, params) => ({ jsonrpc: "2.0", id: 1, method, params });

export const ENVELOPES = {
  "1.0": CALLS.map(([method, params]) => envelope(method, params)),
  0.3: CALLS.filter(([method]) => METHODS[method].v03).map(([method, params]) =>
    envelope(METHODS[method].v03, toV03Params(method, params)),
  ),
};
