/** A question that was shown stays open while its task is held, or is at work in another branch. */
import { expect, test } from "vitest";
import { defineAgent } from "../../src/index.ts";
import { operated } from "../operator/support.ts";
import { underTest } from "../support/agent.ts";
import { textOf } from "../support/rpc.ts";
import { gate } from "../support/server.ts";

test.each(["message", "link"])("a task that is held again after a start still takes its answer by %s", async (by) => {
  const urls = [];
  const code = (step) => ({
    name: "Test",
    description: "Refunds",
    async run(task) {
      await task.step(step, () => {});
      return String((await task.approve("refund", "Refund?", { notify: ({ url }) => void urls.push(url) })).approved);
    },
  });
  const agent = underTest(code("first"));
  const task = await agent.send("go");
  const { questionId } = task.task.status.message.metadata;
  for (const _ of [1, 2, 3]) {
    await agent.redefine(code("renamed"));
    expect((await agent.get(task)).task.status.message.metadata).toEqual({ held: true, questionId });
  }
  await (by === "link" ? agent.answerLink(urls[0], "yes") : agent.answer(task, "yes"));
  await agent.redefine(code("renamed"));
  expect((await agent.get(task)).task.status.message.metadata).toEqual({ held: true });
  await agent.redefine(code("first"));
  expect((await agent.get(task)).text).toBe("true");
});

test("while another branch works, a message must say whether it answers or corrects", async () => {
  const working = gate();
  const run = async (task) => {
    const other = task.waitFor("wake").then(() => task.step("work", () => working.opened));
    const [{ approved }] = await Promise.all([task.approve("pay", "Pay?"), other]);
    return `${approved} ${(await task.messages()).map(({ text }) => text)}`;
  };
  const { ann, bob, server, until } = await operated(
    defineAgent({ name: "T", description: "Pays", steerable: true, run }),
  );
  const { id: taskId, status } = await ann.send("go");
  const { questionId } = status.message.metadata;
  await server.sendEvent(taskId, "wake", null);
  await expect(ann.start("yes", { taskId })).rejects.toThrow(new RegExp(`${questionId}.*metadata.correction`));
  await expect(bob.start("yes", { taskId })).rejects.toThrow("was not found");
  await ann.start("By card", { taskId, metadata: { correction: true } });
  await ann.start("yes", { taskId, metadata: { questionId } });
  working.open();
  await until(taskId, "COMPLETED");
  expect(textOf((await ann.get(taskId)).artifacts[0])).toBe("true By card");
});
