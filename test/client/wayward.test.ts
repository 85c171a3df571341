/** Agents that show a stale pause, lose a message or go away at the worst moment. */
import { expect, test } from "vitest";
import { agentMessage, asking, chunk, DEDUPLICATES, mockAgent, status, task } from "./support/mock.ts";

const quick = { retry: { backoff: 2, patience: 100 } };
const asUpdate = ({ status: current }) => ({ statusUpdate: { taskId: "t1", contextId: "c1", status: current } });
const stamped = (paused, nth) => ({
  ...paused,
  status: { ...paused.status, timestamp: new Date(nth * 1000).toISOString() },
});

test("a pause that a subscription repeats, however it is stamped, is answered once", async () => {
  const paused = asking("Pay?");
  const mock = await mockAgent(
    {
      SendStreamingMessage: (call) =>
        call.nth === 1 ? call.events({ task: paused }).end() : call.events({ task: paused }).cut(),
      SubscribeToTask: (call) => call.events({ task: stamped(paused, call.nth) }, asUpdate(paused)).end(),
      GetTask: (call) => call.result(call.nth < 3 ? stamped(paused, 10 + call.nth) : task("COMPLETED")),
    },
    quick,
  );
  expect((await mock.client.send("go", { onInput: () => "yes" })).state).toBe("completed");
  expect(mock.methods().filter((method) => method === "SendStreamingMessage")).toHaveLength(2);
});

test.each([
  ["send", (client) => client.send("pay")],
  [
    "sendMessage",
    (client) => client.sendMessage({ message: { messageId: "m", role: "ROLE_USER", parts: [{ text: "pay" }] } }),
  ],
])("a %s that was once in doubt stays so, though its retries are turned away", async (_, send) => {
  const handle = (call) => (call.nth === 1 ? call.response.destroy() : call.send(503, "", { "retry-after": "0" }));
  const { client } = await mockAgent(handle, { ...quick, capabilities: DEDUPLICATES });
  await expect(send(client)).rejects.toThrow("The message may have arrived.");
});

test.each([
  ["working", task("WORKING")],
  ["paused", asking("Where to?")],
])("a message to a %s task is not taken as delivered just because the task has moved on", async (_, before) => {
  const history = [agentMessage("first", { role: "ROLE_USER" })];
  const { client } = await mockAgent(
    {
      GetTask: (call) => call.result({ ...(call.nth === 1 ? before : task("COMPLETED")), history }),
      SendStreamingMessage: (call) => call.response.destroy(),
    },
    quick,
  );
  await expect(client.send("the new address", { taskId: "t1" })).rejects.toMatchObject({ mayHaveArrived: true });
});

test("a result that has been streamed whole is kept, though the agent then goes away", async () => {
  const { client } = await mockAgent(
    {
      SendStreamingMessage: (call) => call.events({ task: task("WORKING", "one ") }).cut(),
      SubscribeToTask: (call) =>
        call.events({ task: task("WORKING", "one ") }, chunk("two"), status("COMPLETED")).end(),
      GetTask: (call) => call.response.destroy(),
    },
    { retry: { backoff: 2 } },
  );
  expect(await client.send("go")).toMatchObject({ state: "completed", text: "one two" });
});

test("streams that break after every snapshot give way to GetTask", async () => {
  const { client } = await mockAgent(
    {
      SubscribeToTask: (call) => call.events({ task: task("WORKING") }).cut(),
      GetTask: (call) => call.result(task("COMPLETED")),
    },
    quick,
  );
  expect((await client.follow("t1").result()).state).toBe("completed");
});
