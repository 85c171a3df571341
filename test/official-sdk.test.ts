/** The official clients, given only the server's URL and a token. */
import * as sdk from "@a2a-js/sdk";
import { ClientFactory, JsonRpcTransportFactory, RestTransportFactory } from "@a2a-js/sdk/client";
import { GrpcTransportFactory } from "@a2a-js/sdk/client/grpc";
import { TaskNotCancelableError, TaskNotFoundError } from "@a2a-js/sdk/errors";
import * as sdk03 from "a2a-sdk-03/client";
import { describe, expect, test } from "vitest";
import { agent, asker } from "./bindings/support/agents.ts";
import { BINDINGS, refusal, TOKENS } from "./bindings/support/callers.ts";
import { collect, textOf, userMessage } from "./support/rpc.ts";
import { serveForTest } from "./support/server.ts";

const options = { serviceParameters: { Authorization: `Bearer ${TOKENS.alice}` } };

/** The agent under test is the second, so that a client reaches it only by what its card says. */
async function cardUrl() {
  const desk = asker({ name: "Desk", reply: (input) => (input.text === "ping" ? "pong" : undefined) });
  const server = await serveForTest([agent({ run: () => "The wrong agent" }), desk], { tokens: TOKENS });
  return `${server.agents[1].url}/.well-known/agent-card.json`;
}

describe.each(BINDINGS)("the 1.3 client on %s", (binding) => {
  const transport = {
    JSONRPC: new JsonRpcTransportFactory(),
    "HTTP+JSON": new RestTransportFactory(),
    GRPC: new GrpcTransportFactory(),
  }[binding];
  const connect = async () => new ClientFactory({ transports: [transport] }).createFromUrl(await cardUrl(), "");
  const request = (content, fields = {}) => sdk.SendMessageRequest.fromJSON({ message: userMessage(content, fields) });
  const send = async (client, content, fields = {}) =>
    sdk.Task.toJSON(await client.sendMessage(request(content, fields), options));
  const outline = (events) => events.map(({ payload }) => [payload.$case, payload.value.status?.state]);
  const { TASK_STATE_SUBMITTED, TASK_STATE_WORKING, TASK_STATE_COMPLETED, TASK_STATE_INPUT_REQUIRED } = sdk.TaskState;

  test("sends, and gets a task or a message", async () => {
    const client = await connect();
    const parts = [{ text: "🌊" }, { raw: "AP8=" }, { url: "https://files.example/a" }, { data: { a: [1, null] } }];
    const task = await send(client, parts);
    expect(task).toMatchObject({ status: { state: "TASK_STATE_COMPLETED" }, artifacts: [{ parts }] });
    expect(sdk.Task.toJSON(await client.getTask(sdk.GetTaskRequest.fromJSON({ id: task.id }), options))).toEqual(task);
    expect(textOf(sdk.Message.toJSON(await client.sendMessage(request("ping"), options)))).toBe("pong");
  });

  test("streams to a question, subscribes, and answers", async () => {
    const client = await connect();
    const asked = await collect(client.sendMessageStream(request("ask"), options));
    expect(outline(asked)).toEqual([
      ["task", TASK_STATE_SUBMITTED],
      ["statusUpdate", TASK_STATE_WORKING],
      ["statusUpdate", TASK_STATE_INPUT_REQUIRED],
    ]);
    const { id, contextId } = asked[0].payload.value;
    const subscription = client.resubscribeTask(sdk.SubscribeToTaskRequest.fromJSON({ id }), options);
    const { value: first } = await subscription.next();
    expect(textOf((await send(client, "Leith", { taskId: id, contextId })).artifacts[0])).toBe("To Leith");
    expect(outline([first, ...(await collect(subscription))])).toEqual([
      ["task", TASK_STATE_INPUT_REQUIRED],
      ["statusUpdate", TASK_STATE_WORKING],
      ["artifactUpdate", undefined],
      ["statusUpdate", TASK_STATE_COMPLETED],
    ]);
  });

  test("lists by page and by state", async () => {
    const client = await connect();
    const tasks = [await send(client, "ask"), await send(client, "hi")];
    const list = (filters) => client.listTasks(sdk.ListTasksRequest.fromJSON(filters), options);
    const first = await list({ pageSize: 1 });
    const second = await list({ pageSize: 1, pageToken: first.nextPageToken });
    expect([...first.tasks, ...second.tasks].map(({ id }) => id).sort()).toEqual(tasks.map(({ id }) => id).sort());
    expect(second).toMatchObject({ nextPageToken: "", totalSize: 2 });
    expect((await list({ status: "TASK_STATE_INPUT_REQUIRED" })).tasks).toMatchObject([{ id: tasks[0].id }]);
  });

  test("cancels, and knows the errors", async () => {
    const client = await connect();
    const cancel = (id) => client.cancelTask(sdk.CancelTaskRequest.fromJSON({ id }), options);
    const { id } = await send(client, "ask");
    expect((await cancel(id)).status.state).toBe(sdk.TaskState.TASK_STATE_CANCELED);
    expect(await refusal(cancel(id))).toBeInstanceOf(TaskNotCancelableError);
    expect(await refusal(cancel("t1"))).toBeInstanceOf(TaskNotFoundError);
    expect((await refusal(client.sendMessage(request("hi")))).message).toContain("Authorization: Bearer");
  });
});

describe("the 0.3 client on JSON-RPC", () => {
  const connect = async () => new sdk03.ClientFactory().createFromUrl(await cardUrl(), "");
  const text = (value) => [{ kind: "text", text: value }];
  const request = (parts, fields = {}) => ({
    message: { kind: "message", messageId: crypto.randomUUID(), role: "user", parts, ...fields },
  });

  test("reads the card's security, sends, and gets a task or a message", async () => {
    const client = await connect();
    expect(await client.getAgentCard()).toMatchObject({
      securitySchemes: { bearer: { type: "http", scheme: "Bearer" } },
      security: [{ bearer: [] }],
    });
    const parts = [...text("🌊"), { kind: "file", file: { bytes: "AP8=" } }, { kind: "data", data: { a: 1 } }];
    const task = await client.sendMessage(request(parts), options);
    expect(task).toMatchObject({ kind: "task", status: { state: "completed" }, artifacts: [{ parts }] });
    expect(await client.getTask({ id: task.id }, options)).toEqual(task);
    const reply = await client.sendMessage(request(text("ping")), options);
    expect(reply).toMatchObject({ kind: "message", parts: text("pong") });
  });

  test("streams to a question, subscribes, and answers", async () => {
    const client = await connect();
    const asked = await collect(client.sendMessageStream(request(text("ask")), options));
    expect(asked.at(-1)).toMatchObject({ final: true, status: { state: "input-required" } });
    const [{ id, contextId }] = asked;
    const subscription = client.resubscribeTask({ id }, options);
    expect((await subscription.next()).value).toMatchObject({ kind: "task", id });
    const task = await client.sendMessage(request(text("Leith"), { taskId: id, contextId }), options);
    expect(task.artifacts[0].parts).toEqual(text("To Leith"));
    expect((await collect(subscription)).at(-1)).toMatchObject({ final: true, status: { state: "completed" } });
  });

  test("cancels, and knows the errors", async () => {
    const client = await connect();
    const { id } = await client.sendMessage(request(text("ask")), options);
    expect((await client.cancelTask({ id }, options)).status.state).toBe("canceled");
    expect(await refusal(client.cancelTask({ id }, options))).toBeInstanceOf(sdk03.TaskNotCancelableError);
    expect(await refusal(client.getTask({ id: "t1" }, options))).toBeInstanceOf(sdk03.TaskNotFoundError);
  });
});
