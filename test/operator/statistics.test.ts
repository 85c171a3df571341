import { Rejected } from "errand";
import { expect, test } from "vitest";
import { z } from "zod";
import { agentOf, operated } from "./support.ts";

const skills = ["refund", "report"].map((id) => ({ id, description: id }));
const desk = agentOf("Desk", {
  skills,
  async run(task) {
    const { text } = task.input;
    if (text === "no") throw new Rejected("Not here");
    if (text === "crash") throw new Error("Broken");
    if (task.skill === "report") {
      await task.file("big", new Uint8Array(100_000), { mediaType: "application/pdf" });
      await task.artifact("words", async function* () {
        yield* ["12345", "67890"];
      });
      return;
    }
    await task.ask("amount", "How much?", { schema: z.object({ euros: z.number() }) });
    await task.approve("pay", "Pay?");
  },
});
const front = agentOf("Front", (task) => task.delegate("help", "desk", "go").then(() => {}));

test("outcomes, questions, approvals and artifacts are counted by skill, each once", async () => {
  const { ann, as, call } = await operated([desk, front]);
  for (const [caller, verdict] of [
    [ann, "yes"],
    [ann, "no"],
    [as("ann", "front"), "yes"],
  ]) {
    const { id: taskId } = await caller.send("go");
    await caller.send({ data: { euros: "many" } }, { taskId }).catch(() => {});
    await caller.send({ data: { euros: 5 } }, { taskId });
    expect((await caller.send(verdict, { taskId })).status.state).toBe("TASK_STATE_COMPLETED");
  }
  await ann.send("no");
  await ann.send("still open");
  for (const text of ["go", "go", "crash"]) await ann.send(text, { metadata: { skillId: "report" } });

  const none = { questions: 0, approvals: 0, approved: 0, declined: 0, artifactBytes: 0 };
  const expected = [
    {
      ...none,
      agent: "desk",
      skill: "refund",
      ended: { TASK_STATE_COMPLETED: 3, TASK_STATE_REJECTED: 1 },
      questions: 3,
      approvals: 3,
      approved: 2,
      declined: 1,
    },
    {
      ...none,
      agent: "desk",
      skill: "report",
      ended: { TASK_STATE_COMPLETED: 2, TASK_STATE_FAILED: 1 },
      artifactBytes: 200_020,
    },
    { ...none, agent: "front", skill: "front", ended: { TASK_STATE_COMPLETED: 1 } },
  ];
  for (const range of ["1h", "1h", "30d"]) expect((await call(`statistics?range=${range}`)).skills).toEqual(expected);
});
