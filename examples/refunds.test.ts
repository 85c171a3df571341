import { testAgent } from "errand/testing";
import { expect, test } from "vitest";
import refunds from "./refunds.ts";

test("pays after a yes, however often it crashes", async () => {
  const agent = testAgent(refunds, { crashAfterEachOperation: true });
  const task = await agent.send("Broken vase");
  expect(task.status).toBe("Refund 11 euros?");
  expect((await agent.answer(task, "yes")).text).toBe("Paid 11 euros");
});

test("fails when nobody answers for three days", async () => {
  const agent = testAgent(refunds);
  const task = await agent.send("Broken vase");
  await agent.advance("3d");
  expect((await agent.get(task)).state).toBe("failed");
});
