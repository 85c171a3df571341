import { expect, test } from "vitest";
import { textOf, userMessage } from "../support/rpc.ts";
import { artifactText, stage } from "./stage.ts";

test("a deadline and a sleep that fall due while no server runs fire at the next start", async () => {
  const ms = 2500;
  const play = stage();
  const first = await play.serve();
  const sleeping = await first.start(["sleep", { data: { ms } }]);
  await expect.poll(async () => (await first.get(sleeping.id)).status.message?.parts).toEqual([{ text: "asleep" }]);
  const asking = await first.send(["deadline", { data: { ms } }]);
  expect(asking.status.state).toBe("TASK_STATE_INPUT_REQUIRED");
  await first.kill();
  const due = Date.now() + ms;
  await expect.poll(Date.now).toBeGreaterThan(due);

  const second = await play.serve();
  await expect(second.send("yes", { taskId: asking.id })).rejects.toMatchObject({ code: -32004 });
  expect(artifactText(await second.until(asking.id, "COMPLETED"))).toBe("timed out");
  expect(artifactText(await second.until(sleeping.id, "COMPLETED"))).toBe("awake");
});

test("text of any kind is unchanged after a restart", async () => {
  const odd = "a\0b 👩‍👩‍👧 \udc00 \ud800 مرحبا 配達 e\u0301 \u2028\r\n'\"\\#1";
  const play = stage();
  const first = await play.serve();
  const paused = await first.send(["echo", { data: { odd } }], { contextId: odd, messageId: odd });
  // What is left of the context's id if the NUL cuts it.
  await first.send("quick", { contextId: "a" });
  await first.kill();

  const second = await play.serve();
  expect(await second.get(paused.id)).toEqual(paused);
  const done = await second.send(odd, { taskId: paused.id, contextId: odd });
  expect(done.history.map(textOf)).toEqual(["echo", odd, odd]);
  expect(done.history[0].messageId).toBe(odd);
  expect(artifactText(done, odd)).toBe(odd + odd);
  expect(done.artifacts.at(-1).parts[0].data).toEqual({ result: { [odd]: odd }, answer: odd, contextId: odd });
  expect((await second.call("ListTasks", { contextId: odd })).tasks.map(({ id }) => id)).toEqual([paused.id]);
  expect(play.names()).toEqual(["echo"]);
});

test("a send that is retried after a restart gets the first task", async () => {
  const play = stage();
  const message = userMessage("bystander");
  const first = await play.serve();
  const lost = first.call("SendMessage", { message }).catch((error) => error);
  await play.reached("bystander");
  const [{ id }] = (await first.call("ListTasks", {})).tasks;
  await first.kill();
  expect(await lost).toBeInstanceOf(Error);

  play.open("bystander");
  const second = await play.serve();
  const { task } = await second.call("SendMessage", { message });
  expect(task).toMatchObject({ id, status: { state: "TASK_STATE_COMPLETED" } });
  expect((await second.call("ListTasks", {})).totalSize).toBe(1);
});

test("changed code holds a task, and the old code finishes it", async () => {
  const play = stage();
  play.open("old", "new");
  const first = await play.serve({ env: { FIRST_STEP: "old" } });
  const { id } = await first.send("upgraded");
  await first.kill();

  const changed = await play.serve({ env: { FIRST_STEP: "new" } });
  const { status } = await changed.send("go", { taskId: id });
  expect(status).toMatchObject({ state: "TASK_STATE_WORKING", message: { metadata: { held: true } } });
  expect(textOf(status.message)).toMatch(/step "old".*step "new"/);
  await changed.kill();

  const restored = await play.serve({ env: { FIRST_STEP: "old" } });
  expect(artifactText(await restored.until(id, "COMPLETED"))).toBe("done");
  expect(play.names()).toEqual(["old"]);
});

test("a second process on the same file is refused, and the first goes on", async () => {
  const play = stage();
  const first = await play.serve();
  const { id } = await first.start("bystander");
  await play.reached("bystander");

  const { code, stderr } = await play.launch().exited;
  expect(code).toBe(1);
  expect(stderr).toMatch(/^error: The store .*errand\.db is in use by another Errand server/);
  play.open("bystander");
  await first.until(id, "COMPLETED");
  expect(play.names()).toEqual(["bystander"]);
});
