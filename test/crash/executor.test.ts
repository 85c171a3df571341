import { expect, test } from "vitest";
import { rpc, textOf, userMessage } from "../support/rpc.ts";
import { stage } from "./stage.ts";

const texts = ({ artifacts }) => Object.fromEntries(artifacts.map((one) => [one.artifactId, textOf(one)]));

test("an executor's server is killed: a pause goes on, and a turn fails or, with rerun, starts over", async () => {
  const play = stage("executor.ts");
  const given = (name) => play.effects().filter((one) => one.name === name);
  const first = await play.serve();
  const [once, again] = [first, rpc(`${first.url}/agents/again`)];
  const [paused, cut, rerun] = [await once.send("a"), await once.send("b"), await again.send("c")];
  for (const [agent, { id }, text] of [
    [once, cut, "cut"],
    [again, rerun, "rerun"],
  ]) {
    await agent.start(text, { taskId: id });
    await expect.poll(async () => (await agent.get(id)).status.message?.messageId).toBe("said Under way");
  }
  const greeting = { message: userMessage("hello") };
  for (const agent of [once, again]) agent.call("SendMessage", greeting).catch(() => {});
  await expect.poll(() => given("hello")).toHaveLength(2);
  await first.kill();

  play.open("work");
  const second = await play.serve();
  const secondAgain = rpc(`${second.url}/agents/again`);

  const failed = await second.until(cut.id, "FAILED");
  expect(textOf(failed.status.message)).toMatch(/^The server stopped while the agent was at work/);
  expect(failed.status.message.metadata).toEqual({ code: "INTERRUPTED" });
  expect(failed.artifacts[1]).toMatchObject({ artifactId: "first try", metadata: { incomplete: true } });
  expect(given("cut")).toHaveLength(1);

  await expect.poll(() => secondAgain.state(rerun.id)).toBe("TASK_STATE_COMPLETED");
  expect(texts(await secondAgain.get(rerun.id))).toEqual({ log: "c;rerun;", "second try": "Draft" });
  expect(given("rerun")).toEqual([given("rerun")[0], given("rerun")[0]]);

  expect((await second.call("SendMessage", greeting)).task.status.message.metadata.code).toBe("INTERRUPTED");
  expect(textOf((await secondAgain.call("SendMessage", greeting)).message)).toBe("Hello to you");
  expect(given("hello")).toHaveLength(3);

  const ended = await second.send("later", { taskId: paused.id });
  expect(texts(ended).log).toBe("a;later;");
  expect(given("later")[0].task).toEqual({ ...paused, history: ended.history.slice(0, 3) });
  expect(given("a")).toHaveLength(1);
});
