import { fromExecutor } from "errand/integrations";
import { expect, test } from "vitest";
import { CARD, executorOf, forever, said } from "../executor/executors.ts";
import { rpc, textOf, userMessage } from "../support/rpc.ts";
import { serveForTest } from "../support/server.ts";
import { newSchemaUrl } from "../support/stores.ts";

async function replica(store, options) {
  const executor = executorOf(async (out, { task, userMessage }) => {
    const text = said(userMessage);
    if (text === "hello") return out.reply("Hello to you");
    out.open({ metadata: { order: "A-1" } });
    out.artifact("log", `${text};`, { append: task !== undefined });
    if (text === "sign in") out.status("AUTH_REQUIRED", "Sign in");
    if (text === "hang" || text === "sign in") await forever();
    out.status(task ? "COMPLETED" : "INPUT_REQUIRED", task ? "Done" : "Go on?");
  });
  const server = await serveForTest(fromExecutor(executor, CARD), { store, grpcPort: false, ...options });
  return { ...rpc(server.localUrl), ...executor, server };
}

test("an executor's messages, turns and cancels cross replicas", async () => {
  const store = newSchemaUrl();
  const [one, two, worker] = await Promise.all(
    [{ role: "api" }, { role: "api" }, {}].map((options) => replica(store, options)),
  );

  const greeting = { message: userMessage("hello") };
  const replies = await Promise.all([one, two].map((api) => api.call("SendMessage", greeting)));
  expect(replies.map(({ message }) => textOf(message))).toEqual(["Hello to you", "Hello to you"]);
  expect(worker.calls).toHaveLength(1);

  const running = await one.start("hang");
  await two.call("CancelTask", { id: running.id });
  await expect.poll(() => worker.cancels).toEqual([running.id]);

  const signingIn = await one.send("sign in");
  expect((await two.send("done", { taskId: signingIn.id })).status.state).toBe("TASK_STATE_COMPLETED");

  const [paused, unwanted] = [await one.send("a"), await one.send("b")];
  await worker.server.close();
  await two.call("CancelTask", { id: unwanted.id });
  await expect.poll(() => two.cancels).toEqual([unwanted.id]);

  const next = await replica(store, {});
  expect(textOf((await two.send("c", { taskId: paused.id })).artifacts[0])).toBe("a;c;");
  expect(next.calls.map(({ task }) => [task.metadata, task.history.map(said)])).toEqual([
    [{ order: "A-1" }, ["a", "Go on?", "c"]],
  ]);
});
