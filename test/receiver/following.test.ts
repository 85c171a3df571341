import { describe, expect, test } from "vitest";
import { connected, failure, untilText } from "../client/support/clients.ts";
import { newScript, PEERS } from "../client/support/script.ts";
import { userMessage } from "../support/rpc.ts";
import { gist, pushing, receiving } from "./support.ts";

const start = (agent, text) =>
  agent.sendMessage({ message: userMessage(text), configuration: { returnImmediately: true } });

describe.each(PEERS)("$name", (peer) => {
  async function setUp() {
    const script = newScript();
    const agent = await connected((await peer.serve(script, { pushes: true })).url, peer.options);
    return { agent, open: script.open, ...(await receiving({ agent, allowUnsigned: peer.official })) };
  }

  test("a send is followed through a question, and a reply needs no task", async () => {
    const { agent, receiver: push, got, outcomes } = await setUp();
    const result = await agent.send("ask", { push, onInput: () => "Leeds" });
    expect(result).toMatchObject({ state: "completed", text: "To Leeds" });
    await expect.poll(() => got.map(gist)).toContain("completed");
    expect(got.map(gist)).toContain("input_required");
    expect((await agent.listTaskPushNotificationConfigs({ taskId: result.id })).configs).toHaveLength(1);
    expect((await agent.send("hello", { push })).state).toBe("replied");
    expect(outcomes().filter((outcome) => outcome !== "duplicate")).toEqual([]);
  });

  test("a task is picked up by its id, while it works and after its end", async () => {
    const { agent, receiver: push, open } = await setUp();
    const taskId = (await start(agent, "stream")).task.id;
    const result = agent.follow(taskId, { push }).result();
    await expect.poll(async () => (await agent.listTaskPushNotificationConfigs({ taskId })).configs).toHaveLength(1);
    open();
    expect((await result).text).toBe("Northwind");
    expect((await agent.follow(taskId, { push }).result()).text).toBe("Northwind");
  });
});

test("the task is read once for each notification at most, and never streamed", async () => {
  const methods = [];
  const onWire = ({ kind, body }) => kind === "request" && body && methods.push(JSON.parse(body).method);
  const { agent, server, open } = await pushing({ client: { onWire } });
  const { receiver: push, got } = await receiving({ agent });
  const result = agent.send("stream", { push });
  await expect.poll(() => got.map(gist)).toContain("working");
  // Time enough for a client that polled to have asked many times.
  const bystander = await connected(server.url);
  for (let round = 0; round < 10; round++) await bystander.send("one");
  open();
  expect((await result).text).toBe("Northwind");
  expect(new Set(methods)).toEqual(new Set(["SendMessage", "GetTask"]));
  expect(methods.length).toBeLessThanOrEqual(6);
});

test("when every notification is lost, the slow poll finds the end", async () => {
  const { agent, open } = await pushing();
  const swallow = () => (request, response) => request.resume().on("end", () => response.end());
  const { receiver: push, got } = await receiving({ agent, pollInterval: "30ms" }, swallow);
  const following = agent.stream("stream", { push });
  await untilText(following);
  open();
  expect([(await following.result()).text, got]).toEqual(["Northwind", []]);
});

test("a send that is repeated after a restart gives the agent the new receiver's token", async () => {
  const { agent, open } = await pushing();
  const { receiver: push, got } = await receiving({ agent });
  const message = userMessage("stream");
  const taskPushNotificationConfig = { ...push.config(), token: "from-before-the-restart" };
  await agent.sendMessage({ message, configuration: { returnImmediately: true, taskPushNotificationConfig } });
  const result = agent.send("stream", { push, messageId: message.messageId });
  await expect.poll(() => got.map(gist)).toContain("working");
  open();
  expect((await result).text).toBe("Northwind");
});

test("a followed task is not forgotten for others", async () => {
  const { agent } = await pushing();
  const { receiver: push } = await receiving({ agent, maxTasks: 1 });
  const following = agent.stream("stream", { push, onTask: () => push.expect("another") });
  const result = following.result();
  await expect.poll(() => following.task?.status.state).toBe("TASK_STATE_WORKING");
  await following.cancel();
  expect((await result).state).toBe("canceled");
});

test("a timeout and a closed client each end the wait", async () => {
  const { agent } = await pushing();
  const { receiver: push } = await receiving({ agent });
  expect((await failure(agent.send("stream", { push, timeout: 200 }))).code).toBe("TIMEOUT");
  const following = agent.stream("stream", { push });
  const failed = failure(following.result());
  await expect.poll(() => following.task?.status.state).toBe("TASK_STATE_WORKING");
  await agent.close();
  expect((await failed).code).toBe("CLOSED");
});

test("what cannot work is refused before anything is sent", async () => {
  const [{ agent }, { agent: other }] = [await pushing(), await pushing()];
  const { receiver: push } = await receiving({ agent });
  const said = async (client, options) => (await failure(client.send("one", { push, ...options }))).message;
  expect(await said(agent, { poll: true })).toMatch(/cannot go with poll/);
  expect(await said(agent, { pushConfig: push.config() })).toMatch(/cannot go with pushConfig/);
  expect(await said(agent, { push: { url: push.url } })).toMatch(/a receiver from createPushReceiver/);
  expect(await said(other, {})).toMatch(/a receiver of its own/);
  expect([(await agent.listTasks()).tasks, (await other.listTasks()).tasks]).toEqual([[], []]);
});

test("an agent with pushNotifications: false refuses following by push, and a config", async () => {
  const { agent } = await pushing({ definition: { pushNotifications: false } });
  const { receiver: push } = await receiving({ allowUnsigned: true });
  const refusal = { code: "PUSH_NOTIFICATION_NOT_SUPPORTED" };
  expect(await failure(agent.send("one", { push }))).toMatchObject(refusal);
  const taskId = (await agent.send("ask")).id;
  expect(await failure(agent.createTaskPushNotificationConfig({ ...push.config(), taskId }))).toMatchObject(refusal);
});
