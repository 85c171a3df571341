import { describe, expect, test } from "vitest";
import { userMessage } from "../support/rpc.ts";
import { echo } from "./support/agents.ts";
import { BINDINGS, callerOf, refusal, serveOn, TOKENS } from "./support/callers.ts";

const hook = { taskId: "t1", id: "p1", url: "https://hooks.example/a2a" };
const REQUIRED = "urn:test:required";

/** §5.4: the status on JSON-RPC, HTTP+JSON and gRPC, and calls that cause the error. */
const MAPPING = {
  TASK_NOT_FOUND: [
    [-32001, 404, 5],
    (caller) => caller.get("no such/task:🌊"),
    (caller) => caller.get("🌊".repeat(500)),
    (caller) => caller.cancel("t1"),
    (caller) => caller.subscribe("t1"),
    (caller) => caller.send("hi", { taskId: "t1" }),
    (caller) => caller.stream("hi", { taskId: "t1" }),
  ],
  TASK_NOT_CANCELABLE: [[-32002, 400, 9], async (caller) => caller.cancel((await caller.send("hi")).id)],
  PUSH_NOTIFICATION_NOT_SUPPORTED: [
    [-32003, 400, 9],
    (caller) => caller.call("CreateTaskPushNotificationConfig", hook),
    (caller) => caller.call("GetTaskPushNotificationConfig", { taskId: "t1", id: "p1" }),
    (caller) => caller.call("ListTaskPushNotificationConfigs", { taskId: "t1" }),
    (caller) => caller.call("DeleteTaskPushNotificationConfig", { taskId: "t1", id: "p1" }),
    (caller) => caller.send("hi", {}, { taskPushNotificationConfig: hook }),
  ],
  UNSUPPORTED_OPERATION: [
    [-32004, 400, 9],
    (caller) => caller.call("GetExtendedAgentCard"),
    async (caller) => caller.subscribe((await caller.send("hi")).id),
  ],
  CONTENT_TYPE_NOT_SUPPORTED: [[-32005, 400, 3], (caller) => caller.send({ data: 1 })],
  EXTENSION_SUPPORT_REQUIRED: [
    [-32008, 400, 9],
    (caller) => caller.call("SendMessage", { message: userMessage("hi") }, { "a2a-extensions": undefined }),
  ],
  VERSION_NOT_SUPPORTED: [[-32009, 400, 9], (caller) => caller.call("ListTasks", {}, { "a2a-version": "2.0" })],
  INVALID_PARAMS: [[-32602, 400, 3], (caller) => caller.send([]), (caller) => caller.stream([])],
};

describe.each(BINDINGS)("errors on %s", (binding) => {
  const column = BINDINGS.indexOf(binding);

  test.each(Object.keys(MAPPING))("%s has its status and its ErrorInfo", async (code) => {
    const strict = echo({
      pushNotifications: false,
      inputModes: ["text/plain"],
      extensions: [{ uri: REQUIRED, required: true }],
    });
    const { server } = await serveOn(binding, strict);
    const caller = callerOf(binding, server, { headers: { "a2a-extensions": REQUIRED } });
    const [statuses, ...causes] = MAPPING[code];
    for (const cause of causes) {
      expect(await refusal(cause(caller))).toMatchObject({
        code,
        status: statuses[column],
        domain: "a2a-protocol.org",
        message: expect.stringMatching(/\w+ \w+/),
      });
    }
  });

  test("ErrorInfo names the task", async () => {
    const caller = await serveOn(binding, echo());
    expect((await refusal(caller.get("a/b:c 🌊"))).metadata).toEqual({ taskId: "a/b:c 🌊" });
  });

  test("no operation is served without a valid token", async () => {
    const { server, list } = await serveOn(binding, echo(), { tokens: TOKENS });
    for (const token of [undefined, "c".repeat(32)]) {
      const caller = callerOf(binding, server, { token });
      const calls = [caller.send("hi"), caller.stream("hi"), caller.list(), caller.call("GetExtendedAgentCard")];
      calls.push(caller.get("t1"), caller.cancel("t1"), caller.subscribe("t1"));
      for (const error of await Promise.all(calls.map(refusal))) {
        expect(error).toMatchObject({ code: "UNAUTHENTICATED", status: [-32000, 401, 16][column] });
      }
    }
    expect((await list()).totalSize).toBe(0);
  });
});
