import { Message, TaskState } from "@a2a-js/sdk";
import { ClientFactory } from "@a2a-js/sdk/client";
import { expect, test } from "vitest";
import { collect, textOf, userMessage } from "../support/rpc.ts";
import { artifactText, stage } from "./stage.ts";

const words = (count) => Array.from({ length: count }, (_, word) => `noon-${word} `).join("");

/** The plan as a client that follows §4.2.2 sees it after these events. */
function foldPlan(events) {
  let text = "";
  for (const { task, artifactUpdate } of events) {
    if (task) text = task.artifacts ? artifactText(task, "plan.md") : "";
    if (artifactUpdate) text = (artifactUpdate.append ? text : "") + textOf(artifactUpdate.artifact);
  }
  return text;
}

test("killed in a step: only that step runs again, with the same idempotency key", async () => {
  const play = stage();
  play.open("one", "three");
  const first = await play.serve();
  const { id } = await first.start("steps");
  await play.reached("two");
  await first.kill();

  play.open("two");
  const second = await play.serve();
  expect(artifactText(await second.until(id, "COMPLETED"))).toBe("one two three");
  expect(play.names()).toEqual(["one", "two", "two", "three"]);
  const [, cut, again] = play.effects();
  expect(again).toEqual(cut);
  expect(new Set(play.effects().map(({ idempotencyKey }) => idempotencyKey)).size).toBe(3);
});

test("killed in a stream: the artifact has no gap or repeat, in the store or for a subscriber who resumes", async () => {
  const play = stage("logistics.ts");
  const first = await play.serve();
  const before = [];
  for await (const event of first.stream("late parcel")) {
    before.push(event);
    // Some way behind the server, which stops at ten words.
    if (foldPlan(before) === words(4)) break;
  }
  const { id } = before[0].task;
  await expect.poll(async () => artifactText(await first.get(id), "plan.md")).toBe(words(10));
  await first.kill();

  play.open("explain");
  const second = await play.serve();
  expect(artifactText(await second.until(id, "INPUT_REQUIRED"), "plan.md")).toBe(words(20));
  await second.call("CancelTask", { id });
  const [snapshot, ...after] = await collect(second.subscribe(id, before.at(-1).seq));

  expect(foldPlan([snapshot])).toBe(words(4));
  const all = [...before, ...after];
  expect(all.map(({ seq }) => seq)).toEqual(all.map((_, index) => index + 1));
  expect(foldPlan(all)).toBe(words(20));
  expect(play.names()).toEqual(["find slots", "explain", "explain"]);
});

test("killed in a pause: the same question stands, and its answer finishes the task", async () => {
  const play = stage("logistics.ts");
  play.open("explain", "book");
  const first = await play.serve();
  const paused = await first.send("late parcel");
  await first.kill();

  const second = await play.serve();
  const subscription = second.subscribe(paused.id);
  expect((await subscription.next()).value.task).toEqual(paused);
  const done = await second.send("yes", { taskId: paused.id });

  expect([artifactText(done, "plan.md"), artifactText(done)]).toEqual([words(20), "Rebooked"]);
  expect((await collect(subscription)).at(-1).statusUpdate.status.state).toBe("TASK_STATE_COMPLETED");
  expect(play.names()).toEqual(["find slots", "explain", "book"]);
});

test("the official client sees one task through kills in its stream, its pause and its step", async () => {
  const play = stage("logistics.ts");
  let server;
  let client;
  const restart = async (...gates) => {
    await server?.kill();
    play.open(...gates);
    server = await play.serve();
    client = await new ClientFactory().createFromUrl(server.url);
  };
  const message = (text, fields) => Message.fromJSON(userMessage(text, fields));

  await restart();
  let id;
  for await (const { payload } of client.sendMessageStream({ message: message("late parcel") })) {
    id ??= payload.value.id;
    if (payload.$case === "artifactUpdate") break;
  }
  const state = async () => (await client.getTask({ id })).status.state;

  await restart("explain");
  await expect.poll(state).toBe(TaskState.TASK_STATE_INPUT_REQUIRED);

  await restart();
  await client.sendMessage({ message: message("yes", { taskId: id }), configuration: { returnImmediately: true } });
  await play.reached("book");

  await restart("book");
  await expect.poll(state).toBe(TaskState.TASK_STATE_COMPLETED);
  const { artifacts } = await client.getTask({ id });
  expect(artifacts.map(({ name, parts }) => [name, ...parts.map(({ content }) => content.value)])).toEqual([
    ["plan.md", words(20)],
    ["result", "Rebooked"],
  ]);
  expect(play.names()).toEqual(["find slots", "explain", "explain", "book", "book"]);
  expect(play.effects().at(-1)).toEqual(play.effects().at(-2));
});
