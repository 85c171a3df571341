import { describe, expect, test } from "vitest";
import { BINDINGS, callerOf, refusal, serveOn } from "../bindings/support/callers.ts";
import { collect, userMessage } from "../support/rpc.ts";
import { agentOf, LOOPBACK, webhook } from "./support.ts";

const asking = agentOf(async (task) => (await task.ask("which", "Which?")).text);

describe.each(BINDINGS)("on %s", (binding) => {
  test("configs are created, read, listed in pages and deleted, and never give their credentials back", async () => {
    const { call, send } = await serveOn(binding, asking, LOOPBACK);
    const [kept, dropped] = [await webhook(), await webhook()];
    const { id: taskId } = await send("go");
    const authentication = { scheme: "Bearer", credentials: "private" };
    const first = await call("CreateTaskPushNotificationConfig", {
      taskId,
      id: "é/1",
      url: kept.url,
      token: "t",
      authentication,
    });
    expect(first).toEqual({ taskId, id: "é/1", url: kept.url, token: "t", authentication: { scheme: "Bearer" } });
    const second = await call("CreateTaskPushNotificationConfig", { taskId, url: dropped.url });
    expect(await call("GetTaskPushNotificationConfig", { taskId, id: "é/1" })).toEqual(first);
    const page = await call("ListTaskPushNotificationConfigs", { taskId, pageSize: 1 });
    const next = await call("ListTaskPushNotificationConfigs", { taskId, pageSize: 1, pageToken: page.nextPageToken });
    expect([page.configs, next.configs, next.nextPageToken]).toEqual([[second], [first], ""]);

    const ref = { taskId, id: second.id };
    for (const _ of ["once", "again"]) expect(await call("DeleteTaskPushNotificationConfig", ref)).toEqual({});
    expect((await refusal(call("GetTaskPushNotificationConfig", ref))).code).toBe("TASK_NOT_FOUND");
    await send("this", { taskId });
    await kept.until("COMPLETED");
    expect(kept.outline()).toEqual(["WORKING", "artifact this", "COMPLETED"]);
    expect(dropped.attempts).toEqual([]);
  });

  test("one that comes with a message is served however the message is sent, and once though it comes twice", async () => {
    const { send, stream } = await serveOn(binding, asking, LOOPBACK);
    const ways = [
      (config) => send("go", {}, config),
      (config) => send("go", {}, { ...config, returnImmediately: true }),
      async (config) => (await collect(await stream("go", {}, config)))[0].task,
    ];
    for (const begin of ways) {
      const hook = await webhook();
      const config = { taskPushNotificationConfig: { url: hook.url } };
      const { id: taskId } = await begin(config);
      await hook.until("INPUT_REQUIRED");
      await send("this", { taskId }, config);
      await hook.until("COMPLETED");
      expect(hook.outline()).toEqual([
        "SUBMITTED",
        "WORKING",
        "INPUT_REQUIRED",
        "WORKING",
        "artifact this",
        "COMPLETED",
      ]);
    }
  });

  test("one that can be judged without a lookup is refused, and nothing is stored", async () => {
    const { call, send, list } = await serveOn(binding, asking);
    const { url, port } = await webhook();
    const { id: taskId } = await send("go");
    const configs = [
      [{ url }, "url"],
      [{ url: `https://localhost:${port}` }, "url"],
      [{ url: `https://0x7f.1:${port}` }, "url"],
      [{ url: "file:///hook" }, "url"],
      [{ url, token: "a\r\nX-Other: b" }, "token"],
    ];
    for (const [config, field] of configs) {
      expect((await refusal(call("CreateTaskPushNotificationConfig", { taskId, ...config }))).fields).toEqual([field]);
      const inline = await refusal(send("go", {}, { taskPushNotificationConfig: config }));
      expect(inline.fields).toEqual([`configuration.taskPushNotificationConfig.${field}`]);
    }
    expect((await list()).totalSize).toBe(1);
    expect((await call("ListTaskPushNotificationConfigs", { taskId })).configs).toEqual([]);
  });
});

test("a repeated message that brings another config has that one take effect", async () => {
  const { call, send } = await serveOn("JSONRPC", asking, LOOPBACK);
  const hook = await webhook();
  const message = userMessage("go");
  const { task } = await call("SendMessage", { message });
  for (const token of ["old", "new"]) {
    await call("SendMessage", { message, configuration: { taskPushNotificationConfig: { url: hook.url, token } } });
  }
  await send("this", { taskId: task.id });
  await hook.until("COMPLETED");
  expect(hook.attempts.map(({ headers }) => headers["a2a-notification-token"])).toEqual(["new", "new", "new"]);
});

test("a task has only so many, and an answer that brings one too many is not taken", async () => {
  const { call, send, state } = await serveOn("JSONRPC", asking, { ...LOOPBACK, limits: { pushConfigs: 1 } });
  const { url } = await webhook();
  const { id: taskId } = await send("go");
  for (const _ of ["once", "again"]) await call("CreateTaskPushNotificationConfig", { taskId, id: "one", url });
  const error = await refusal(send("this", { taskId }, { taskPushNotificationConfig: { url } }));
  expect(error.message).toMatch(/limits.pushConfigs.*delete one/);
  expect(await state(taskId)).toBe("TASK_STATE_INPUT_REQUIRED");
});

test("a 0.3 client has its own shapes, and is sent the whole task", async () => {
  const { server } = await serveOn("JSONRPC", asking, LOOPBACK);
  const { call } = callerOf("JSONRPC", server, { headers: { "a2a-version": undefined } });
  const message = (text, more = {}) => ({
    kind: "message",
    messageId: text,
    role: "user",
    parts: [{ kind: "text", text }],
    ...more,
  });
  const hook = await webhook();
  const { id } = await call("message/send", { message: message("go"), configuration: { blocking: true } });
  const pushNotificationConfig = {
    url: hook.url,
    token: "t",
    authentication: { schemes: ["Bearer"], credentials: "demo" },
  };
  const set = await call("tasks/pushNotificationConfig/set", { taskId: id, pushNotificationConfig });
  expect(set).toEqual({
    taskId: id,
    pushNotificationConfig: { id: "default", url: hook.url, token: "t", authentication: { schemes: ["Bearer"] } },
  });
  expect(await call("tasks/pushNotificationConfig/get", { id })).toEqual(set);
  expect(await call("tasks/pushNotificationConfig/list", { id })).toEqual([set]);

  const done = await call("message/send", {
    message: message("this", { taskId: id }),
    configuration: { blocking: true },
  });
  await hook.until("completed");
  expect(hook.taken().at(-1).body).toEqual(done);
  expect(hook.taken().at(-1).headers).toMatchObject({
    "content-type": "application/json",
    authorization: "Bearer demo",
  });
  expect(await call("tasks/pushNotificationConfig/delete", { id, pushNotificationConfigId: "default" })).toBeNull();
  expect(await call("tasks/pushNotificationConfig/list", { id })).toEqual([]);
});
