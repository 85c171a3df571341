import { A2AError } from "errand/client";
import { describe, expect, test } from "vitest";
import { collect, textOf, userMessage } from "../support/rpc.ts";
import { serveForTest } from "../support/server.ts";
import { connected, failure, Transcript } from "./support/clients.ts";
import { serveOfficial } from "./support/official.ts";
import { clerk, newScript, PEERS, ROUTES } from "./support/script.ts";

const PARTS = [
  { text: "Marées 潮 🌊\u0000\r\n", metadata: { lang: "mixed" } },
  { data: { list: [1, 2.5, null, true], nested: { "": "x" } } },
  { data: [1, "two"] },
  { raw: Buffer.from([0, 255, 254, 62, 63]).toString("base64"), filename: "a.bin", mediaType: "application/x-bin" },
  { url: "http://127.0.0.1/never-fetched.pdf", filename: "b.pdf", mediaType: "application/pdf" },
];

describe.each(PEERS)("$name", (peer) => {
  const begin = async (client) =>
    (await client.sendMessage({ message: userMessage("stream"), configuration: { returnImmediately: true } })).task;

  test("SendMessage gives a task or a reply, and GetTask the same task", async () => {
    const { client } = await peer.start();
    expect(client.interface.protocolVersion).toBe(peer.old ? "0.3" : "1.0");
    const { task } = await client.sendMessage({ message: userMessage("one", { contextId: "c7" }) });
    expect(task).toMatchObject({ contextId: "c7", status: { state: "TASK_STATE_COMPLETED" } });
    const read = await client.getTask({ id: task.id, historyLength: 1 });
    expect(read).toMatchObject({ id: task.id, status: task.status, artifacts: task.artifacts });
    expect(read.history).toMatchObject([{ role: "ROLE_USER", parts: [{ text: "one" }] }]);

    const { message } = await client.sendMessage({ message: userMessage("hello") });
    expect([message.role, textOf(message)]).toEqual(["ROLE_AGENT", "Hello to you"]);
  });

  test("every kind of part comes back as it was sent", async () => {
    const { client } = await peer.start();
    const result = await client.send(PARTS);
    expect(result.task.artifacts[0].parts).toEqual(PARTS);
    expect(result).toMatchObject({ text: PARTS[0].text, data: PARTS[1].data, files: PARTS.slice(3) });
  });

  test("SendStreamingMessage gives the task and then its updates", async () => {
    const { client, open } = await peer.start();
    open();
    const events = await collect(client.sendStreamingMessage({ message: userMessage("stream") }));
    expect(events[0].task.id).toEqual(expect.any(String));
    expect(Transcript.of(events)).toEqual({ text: "Northwind", replacements: 0 });
    expect(events.at(-1).statusUpdate.status.state).toBe("TASK_STATE_COMPLETED");
  });

  test("SubscribeToTask joins a running task", async () => {
    const { client, open } = await peer.start();
    const events = [];
    for await (const event of client.subscribeToTask({ id: (await begin(client)).id })) {
      events.push(event);
      open();
    }
    expect(Transcript.of(events).text).toBe("Northwind");
    expect(events.at(-1).statusUpdate.status.state).toBe("TASK_STATE_COMPLETED");
  });

  test("CancelTask ends a running task", async () => {
    const { client } = await peer.start();
    const { id } = await begin(client);
    expect(await client.cancelTask({ id })).toMatchObject({ id, status: { state: "TASK_STATE_CANCELED" } });
  });

  test(peer.old ? "ListTasks is refused by name" : "ListTasks filters and pages", async () => {
    const { client } = await peer.start();
    if (peer.old) {
      const error = await failure(client.listTasks());
      return expect(error).toMatchObject({
        code: "UNSUPPORTED_OPERATION",
        message: "A2A 0.3 has no ListTasks on JSON-RPC.",
      });
    }
    const contextId = "a b&c/é";
    const ids = [];
    for (const text of ["one", "two", "three"]) ids.push((await client.send(text, { contextId })).id);
    await client.send("elsewhere");
    const filter = { contextId, status: "TASK_STATE_COMPLETED", pageSize: 2, includeArtifacts: true };
    const first = await client.listTasks(filter);
    const second = await client.listTasks({ ...filter, pageToken: first.nextPageToken });
    expect([first.totalSize, second.nextPageToken]).toEqual([3, ""]);
    expect([...first.tasks, ...second.tasks].map(({ id }) => id).sort()).toEqual(ids.sort());
    expect(second.tasks[0].artifacts).toHaveLength(1);
  });

  test("push configs are made, read, listed and deleted", async () => {
    const { client, url } = await peer.start();
    const taskId = (await client.send("ask")).id;
    const authentication = { scheme: "Bearer", credentials: "demo" };
    const config = { taskId, id: "p1", url: `${url}/hook`, token: "t", authentication };
    // Errand never gives the credentials back.
    const shown = peer.official ? config : { ...config, authentication: { scheme: "Bearer" } };
    expect(await client.createTaskPushNotificationConfig(config)).toEqual(shown);
    expect(await client.getTaskPushNotificationConfig({ taskId, id: "p1" })).toEqual(shown);
    expect((await client.listTaskPushNotificationConfigs({ taskId })).configs).toEqual([shown]);
    expect(await client.deleteTaskPushNotificationConfig({ taskId, id: "p1" })).toBeUndefined();
    expect((await client.listTaskPushNotificationConfigs({ taskId })).configs).toEqual([]);

    const { id } = await client.send("ask", { pushConfig: { id: "p2", url: config.url } });
    expect((await client.listTaskPushNotificationConfigs({ taskId: id })).configs).toMatchObject([{ id: "p2" }]);
  });

  test("the extended card has the shape of 1.0", async () => {
    const { client } = await peer.start();
    expect(client.card.capabilities.extendedAgentCard).toBe(true);
    const card = await client.getExtendedAgentCard();
    expect(card.description).toBe("For friends");
    expect(card.supportedInterfaces).toContainEqual(client.interface);
  });

  test("errors are typed", async () => {
    const { client } = await peer.start();
    const { id } = await client.send("done");
    const errors = await Promise.all(
      [
        client.getTask({ id: "no/such:task" }),
        client.cancelTask({ id: "none" }),
        client.follow("none").result(),
        client.send("x", { taskId: "none" }),
        client.cancelTask({ id }),
        client.send("more", { taskId: id }),
        client.sendMessage({ message: userMessage("x", { messageId: "" }) }),
      ].map(failure),
    );
    for (const error of errors) expect(error).toBeInstanceOf(A2AError);
    expect(errors.map(({ code }) => code)).toEqual([
      ...Array(4).fill("TASK_NOT_FOUND"),
      "TASK_NOT_CANCELABLE",
      peer.official && peer.old ? "INVALID_REQUEST" : "UNSUPPORTED_OPERATION",
      "INVALID_PARAMS",
    ]);
  });
});

describe.each(ROUTES)("on $route", ({ options }) => {
  test("an agent that is not its server's first gets its own calls", async () => {
    const second = clerk(newScript(), { name: "Second", reply: () => "I am the second" });
    const { url } = await serveForTest([clerk(), second]);
    const client = await connected(`${url}/agents/second`, options);
    expect((await client.send("hello")).text).toBe("I am the second");
  });

  test("Errand's token opens the extended card, and its absence is a typed error", async () => {
    const token = "t".repeat(32);
    const { url } = await serveForTest(clerk(), { tokens: { ann: token } });
    const known = await connected(url, { ...options, auth: async () => `Bearer ${token}` });
    expect((await known.getExtendedAgentCard()).description).toBe("For friends");
    const stranger = await connected(url, options);
    expect((await failure(stranger.getExtendedAgentCard())).code).toBe("UNAUTHENTICATED");
    expect((await failure(stranger.send("x"))).code).toBe("UNAUTHENTICATED");
  });

  test("an invalid field is named, and a request over the limit is not tried again", async () => {
    const { url } = await serveForTest(clerk(), { limits: { requestBytes: 2000 } });
    const client = await connected(url, options);
    const invalid = await failure(client.getTask({ id: "t", historyLength: -1 }));
    expect(invalid).toMatchObject({ code: "INVALID_PARAMS", violations: [{ field: "historyLength" }] });
    expect((await failure(client.send("x".repeat(3000)))).code).toBe("REQUEST_TOO_LARGE");
  });
});

test.each(ROUTES.slice(0, 3))("the card's tenant is echoed to the SDK on $route", async ({ options }) => {
  const { url } = await serveOfficial(newScript(), { tenant: "acme" });
  const client = await connected(url, options);
  const { id } = await client.send("ask");
  // That server keeps each tenant's tasks apart.
  expect((await client.getTask({ id, tenant: "acme" })).id).toBe(id);
  expect((await failure(client.getTask({ id, tenant: "other" }))).code).toBe("TASK_NOT_FOUND");
  expect((await client.send("Leeds", { taskId: id })).text).toBe("To Leeds");
});
