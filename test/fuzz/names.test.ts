/** A name that an agent gives is only a name: a task goes the same way with any other. */
import { fromExecutor } from "errand/integrations";
import { testAgent } from "errand/testing";
import fc from "fast-check";
import { expect, test } from "vitest";
import { CARD, executorOf } from "../executor/executors.ts";
import { fuzz } from "./support/runs.ts";
import { inheritedKey, oddText } from "./support/values.ts";

const name = fc.noBias(
  fc.oneof(
    inheritedKey,
    oddText.filter((text) => text.trim() !== "" && text.length <= 100),
  ),
);

/** What a caller sees of the task, with "NAME" in the place of `given`. */
async function storyOf(agentNamed, given) {
  const agent = testAgent(agentNamed(given));
  try {
    const task = await agent.send("Go");
    const { state, task: whole } = task.state === "input-required" ? await agent.answer(task, "yes") : task;
    const named = (text) => (text === given ? "NAME" : undefined);
    const artifacts = (whole.artifacts ?? []).map((one) => [
      named(one.name ?? one.artifactId),
      one.parts,
      one.metadata,
    ]);
    const chunks = (await agent.events(task)).flatMap(({ artifactUpdate }) => artifactUpdate ?? []);
    return { state, artifacts, chunks: chunks.map(({ append, lastChunk }) => [append, lastChunk]) };
  } finally {
    await agent.close();
  }
}

test("the id of an executor's artifact", async () => {
  const chunks = fc.array(fc.record({ append: fc.boolean(), lastChunk: fc.boolean() }), { minLength: 1, maxLength: 3 });
  await fuzz(
    fc.tuple(name, chunks, fc.constantFrom("COMPLETED", "FAILED")),
    { runs: 25 },
    async ([id, places, end]) => {
      const publishing = (artifactId) =>
        fromExecutor(
          executorOf((out) => {
            out.open();
            for (const place of places) out.artifact(artifactId, "a", place);
            out.status(end);
          }),
          CARD,
        );
      expect(await storyOf(publishing, id)).toEqual(await storyOf(publishing, "plain"));
    },
  );
});

test("the names of steps, artifacts, timers and questions", async () => {
  const using = (given) => ({
    name: "Namer",
    description: "Uses one name for everything",
    async run(task) {
      const { text } = await task.ask(given, "Go on?");
      await task.sleep(given, 0);
      await task.artifact(given, () => [text, text]);
      await task.step(given, () => 1);
    },
  });
  const plain = await storyOf(using, "plain");
  expect(plain).toMatchObject({ state: "completed", artifacts: [["NAME", [{ text: "yesyes" }], undefined]] });
  await fuzz(name, { runs: 20 }, async (given) => expect(await storyOf(using, given)).toEqual(plain));
});
