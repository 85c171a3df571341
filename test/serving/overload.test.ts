import { connect } from "errand/client";
import { expect, onTestFinished, test } from "vitest";
import { BINDINGS, refusal, serveOn } from "../bindings/support/callers.ts";
import { rpc, textOf, userMessage } from "../support/rpc.ts";
import { gate, serveForTest } from "../support/server.ts";
import { echo } from "./common.ts";

const FULL_AT_TWO = { concurrency: 1, backlog: 2 };

/** Asks when it is sent "ask", and otherwise keeps its runner until `open` is called. */
function busyAgent() {
  const { open, opened } = gate();
  const run = async (task) => {
    if (task.input.text === "ask") return (await task.ask("name", "Name?")).text;
    await task.step("wait", () => opened);
    return "Done";
  };
  return { agent: echo("Busy", { run }), open };
}

async function fill(caller) {
  const running = await caller.start("work");
  await expect.poll(() => caller.state(running.id)).toBe("TASK_STATE_WORKING");
  return [await caller.start("work"), await caller.start("work")];
}

test.each(BINDINGS)("%s: past the backlog a new message is refused, and is taken when sent again", async (binding) => {
  const { agent, open } = busyAgent();
  const caller = await serveOn(binding, agent, FULL_AT_TWO);
  await fill(caller);
  const send = () => caller.send("work", { messageId: "late" });
  expect(await refusal(send())).toMatchObject({
    status: { JSONRPC: -32603, "HTTP+JSON": 503, GRPC: 14 }[binding],
    code: "UNAVAILABLE",
    message: expect.stringContaining("(backlog)"),
  });
  expect((await caller.list()).totalSize).toBe(3);

  open();
  await expect.poll(() => send().then(({ status }) => status.state)).toBe("TASK_STATE_COMPLETED");
  expect((await caller.list()).totalSize).toBe(4);
});

test("a full server says when to retry, stays ready, and takes answers and cancels", async () => {
  const { agent, open } = busyAgent();
  const server = await serveForTest(agent, FULL_AT_TWO);
  const caller = rpc(server.url);
  const paused = await caller.send("ask");
  const [queued] = await fill(caller);

  const refused = await caller.post("SendMessage", { message: userMessage("work") });
  expect([refused.status, refused.headers.get("retry-after")]).toEqual([503, "1"]);
  expect((await fetch(`${server.url}/readyz`)).status).toBe(200);
  await caller.start("Ann", { taskId: paused.id });
  expect((await caller.call("CancelTask", { id: queued.id })).status.state).toBe("TASK_STATE_CANCELED");

  open();
  await expect.poll(() => caller.state(paused.id)).toBe("TASK_STATE_COMPLETED");
  expect(server.warnings).toEqual([]);
});

test("a child in the same server is not refused, as its parent was taken", async () => {
  const { agent: busy, open } = busyAgent();
  const [full, end] = [gate(), gate()];
  const parent = echo("Parent", {
    async run(task) {
      await task.step("begin", () => full.opened);
      await Promise.all([task.step("keep the runner", () => end.opened), task.delegate("help", "busy", "work")]);
    },
  });
  const server = await serveForTest([parent, busy], { concurrency: 2, backlog: 2 });
  const [parents, children] = [rpc(server.url), rpc(`${server.url}/agents/busy`)];
  const { id } = await parents.start("hi");
  await fill(children);
  await expect(children.start("work")).rejects.toMatchObject({ status: 503 });

  full.open();
  await expect.poll(() => server.logs.find(({ parentTaskId }) => parentTaskId === id)).toBeDefined();
  open();
  end.open();
  await expect.poll(() => parents.state(id)).toBe("TASK_STATE_COMPLETED");
});

test("the client outlasts an overload, whatever its number of retries", async () => {
  const { agent, open } = busyAgent();
  const server = await serveForTest(agent, FULL_AT_TWO);
  await fill(rpc(server.url));
  const client = await connect(server.url, { retry: { retries: 1, backoff: 1 } });
  onTestFinished(() => client.close());

  const sent = client.send("work");
  await expect.poll(() => server.logs.filter(({ code }) => code === "UNAVAILABLE").length).toBeGreaterThan(1);
  open();
  expect(textOf((await sent).task.artifacts[0])).toBe("Done");
});
