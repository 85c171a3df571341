import { expect } from "vitest";
import { AUTH, editJson, rpcError, rpcResult } from "../support.ts";
import { asAda, capability, editErrors, extended, guarded, isRest, rpc, when } from "./planting.ts";

export const OPERATION_FAULTS = [
  [
    "error-code",
    "an unknown task is an internal error",
    {
      tamper: when(
        rpc("CancelTask"),
        editErrors((error) => Object.assign(error, { code: -32603 })),
      ),
    },
    { send: false },
    { section: "§5.4", fix: expect.stringContaining("-32001") },
  ],
  [
    "error-code",
    "an unknown task is a bad request",
    {
      tamper: when(
        (call) => isRest(call) && call.path.endsWith(":cancel"),
        (response) => editJson(response, () => {}, 400),
      ),
    },
    { send: false },
  ],
  [
    "error-code",
    "push is refused as an unknown method",
    { tamper: when(rpc("ListTaskPushNotificationConfigs"), () => rpcError(-32601)) },
  ],
  [
    "error-info",
    "HTTP+JSON errors have no details",
    {
      tamper: when(
        isRest,
        editErrors((error) => delete error.details),
      ),
    },
    {},
    { severity: "error", section: "§11.6" },
  ],
  [
    "error-info",
    "JSON-RPC errors have no details",
    {
      tamper: when(
        rpc("GetTask"),
        editErrors((error) => delete error.data),
      ),
    },
    {},
    { severity: "warning", section: "§9.5" },
  ],
  ["capability-missing", "it does not stream", { agent: { streaming: false }, card: capability("streaming", true) }],
  ["capability-missing", "it has no push", { card: capability("pushNotifications", true) }],
  ["capability-missing", "it has no extended card", { card: capability("extendedAgentCard", true) }],
  ["capability-undeclared", "it streams in secret", { card: capability("streaming", false) }],
  [
    "capability-undeclared",
    "it has push in secret",
    { tamper: when(rpc("ListTaskPushNotificationConfigs"), () => rpcResult({ configs: [] })) },
  ],
  [
    "capability-undeclared",
    "it has an extended card in secret",
    { agent: extended, options: guarded, card: capability("extendedAgentCard", false) },
    { auth: AUTH },
  ],
  [
    "extended-card-public",
    "anyone gets the extended card",
    {
      agent: extended,
      options: guarded,
      tamper: ({ path }, next) => next(path.endsWith("extendedAgentCard") ? asAda : {}),
    },
    { auth: AUTH },
  ],
  [
    "duplicate-skill",
    "the extended card has a fault",
    {
      agent: extended,
      options: guarded,
      tamper: when(rpc("GetExtendedAgentCard"), (response) =>
        editJson(response, ({ result }) => result?.skills.push(result.skills[0])),
      ),
    },
    { auth: AUTH },
    { where: "extended card: skills[1].id" },
  ],
  ["operation-fails", "it cannot list tasks", { tamper: when(rpc("ListTasks"), () => rpcError(-32601)) }],
  [
    "invalid-response",
    "a send is answered in the shape of 0.3",
    { tamper: when(rpc("SendMessage"), () => rpcResult({ kind: "message", parts: [] })) },
  ],
  [
    "bindings-disagree",
    "one binding has another result",
    {
      tamper: when(
        (call) => isRest(call) && /tasks\/[\w-]+$/.test(call.path),
        (response) => editJson(response, (task) => task.id && Object.assign(task, { contextId: "other" })),
      ),
    },
  ],
];
