import { expect, test } from "vitest";
import { agentOf, operated } from "../operator/support.ts";
import { underTest } from "../support/agent.ts";

/** The task "pay" fails the first time, and any other works for an hour. */
function failingOnce() {
  let calls = 0;
  return (task) =>
    task.input.text === "pay"
      ? task.step("pay", () => (calls++ === 0 ? Promise.reject(new Error("Down")) : "Paid"))
      : task.sleep("work", "1h");
}

test.each([
  ["queue", ["working", "submitted"], ["completed", "completed"]],
  ["interrupt", ["canceled", "completed"], ["canceled", "completed"]],
])("with overlap %s, a caller's resume is a new message like any other", async (overlap, atOnce, later) => {
  const agent = underTest({ overlap, resume: true, run: failingOnce() });
  const failed = await agent.send("pay", { contextId: "c" });
  const working = await agent.send("work", { contextId: "c" });
  const resumed = await agent.send("again", { referenceTaskIds: [failed.id] });
  const states = () => Promise.all([working, resumed].map(async (task) => (await agent.get(task)).state));
  expect(await states()).toEqual(atOnce);
  await agent.advance("1h");
  expect(await states()).toEqual(later);
});

test("an operator's resume waits its turn, and interrupts nothing", async () => {
  const { ann, call, until, ids } = await operated({ ...agentOf("Busy", failingOnce()), overlap: "interrupt" });
  const failed = await ann.send("pay", { contextId: "c" });
  const working = await ann.start("work", { contextId: "c" });
  await until(working.id, "WORKING");
  await call(`tasks/${failed.id}/resume`, {});
  const [resumed] = await ids();
  expect((await ann.get(resumed)).status.state).toBe("TASK_STATE_SUBMITTED");
  await ann.call("CancelTask", { id: working.id });
  await until(resumed, "COMPLETED");
});
