import { describe, expect, test } from "vitest";
import { MODES, underTest } from "../../../test/support/agent.ts";
import { gate } from "../../../test/support/server.ts";

const chunksOf = async (agent, task) => (await agent.events(task)).flatMap((event) => event.artifactUpdate ?? []);

describe.each(MODES)("an artifact, %s", (_, mode) => {
  test("goes out once, whole or streamed, and can be read back", async () => {
    const agent = underTest(async (task) => {
      await task.artifact("table", { data: [1] }, { description: "Rows", metadata: { rows: 1 } });
      const text = await task.artifact("text", async function* () {
        yield* ["North", "", "wind"];
      });
      return (await text.read()).text.toUpperCase();
    }, mode);
    const result = await agent.send("go");
    expect(result.task.artifacts).toMatchObject([
      { name: "table", description: "Rows", metadata: { rows: 1 }, parts: [{ data: [1] }] },
      { name: "text", parts: [{ text: "Northwind" }] },
      { name: "result", parts: [{ text: "NORTHWIND" }] },
    ]);
    const flags = (await chunksOf(agent, result)).map(({ append, lastChunk }) => [append, lastChunk]);
    expect(flags).toEqual([
      [false, true],
      [false, false],
      [true, true],
      [false, true],
    ]);
  });

  test("is replaced by its retry", async () => {
    async function* flaky({ attempt }) {
      yield `try ${attempt}, `;
      if (attempt === 1) throw new Error("cut");
      yield "whole";
    }
    const agent = underTest(async (task) => void (await task.artifact("a", flaky, { retries: 1, backoff: 0 })), mode);
    const { task } = await agent.send("go");
    expect(task.artifacts).toEqual([{ artifactId: expect.any(String), name: "a", parts: [{ text: "try 2, whole" }] }]);
  });

  test("with no chunks is an empty text", async () => {
    const agent = underTest(async (task) => void (await task.artifact("a", () => [])), mode);
    expect((await agent.send("go")).task.artifacts[0].parts).toEqual([{ text: "" }]);
  });
});

test("a chunk is seen before the next one exists, and an empty one closes a stream that ends later", async () => {
  const more = gate();
  const agent = underTest(async (task) => {
    await task.artifact("a", async function* () {
      yield { data: 1 };
      await more.opened;
    });
  });
  const task = await agent.start("go");
  await expect.poll(() => chunksOf(agent, task)).toHaveLength(1);
  more.open();
  expect((await agent.get(task)).task.artifacts[0].parts).toEqual([{ data: 1 }]);
  expect((await chunksOf(agent, task)).map(({ lastChunk }) => lastChunk)).toEqual([false, true]);
});

test("a source that never waits is held to the pace of the store, and stops at a cancel", async () => {
  let made = 0;
  let closed = false;
  function* endless() {
    try {
      while (++made) yield "x";
    } finally {
      closed = true;
    }
  }
  const agent = underTest((task) => task.artifact("a", endless));
  const task = await agent.start("go");
  await expect.poll(() => made).toBeGreaterThan(0);
  const { text } = await agent.cancel(task);
  await expect.poll(() => closed).toBe(true);
  expect(made - text.length).toBeLessThanOrEqual(2 * 1024 + 1);
});

describe.each(["failed", "canceled"])("a partial artifact of a %s task", (ending) => {
  const end = async (partialArtifacts) => {
    const cut = gate();
    const agent = underTest({
      partialArtifacts,
      async run(task) {
        await task.artifact("whole", "all of it");
        await task.artifact("partial", async function* () {
          yield "half";
          await cut.opened;
          throw new Error("cut");
        });
      },
    });
    const task = await agent.start("go");
    await expect.poll(() => chunksOf(agent, task)).toHaveLength(2);
    if (ending === "failed") cut.open();
    else await agent.cancel(task);
    const result = await agent.get(task);
    expect(result.state).toBe(ending);
    return result.task.artifacts.map(({ name, parts, metadata }) => [name, parts, metadata]);
  };
  const whole = ["whole", [{ text: "all of it" }], undefined];

  test("is kept and marked by default", async () => {
    expect(await end(undefined)).toEqual([whole, ["partial", [{ text: "half" }], { incomplete: true }]]);
  });

  test("is discarded where the agent says so", async () => {
    expect(await end("discard")).toEqual([whole]);
  });
});

test.each([
  ["whole", (task) => task.artifact("b", "x".repeat(600))],
  ["streamed", (task) => task.artifact("b", () => Array(60).fill("x".repeat(10)), { retries: 3 })],
  ["returned", () => "x".repeat(600)],
])("the limit counts all of a task's artifacts, across a pause (%s)", async (_, second) => {
  const run = async (task) => {
    await task.artifact("a", () => ["x".repeat(600)]);
    await task.ask("go on", "Go on?");
    return second(task);
  };
  const agent = underTest(run, { limits: { artifactBytes: 1000 } });
  const { status } = await agent.answer(await agent.send("go"), "yes");
  expect(status).toContain("over the limit of 1000 bytes (limits.artifactBytes)");
});

test.each([
  [{ total: 1 }, "must hold exactly one of text, raw, url and data"],
  [(async function* () {})(), "Pass a function that returns it"],
  [() => 5, "did not return chunks"],
  [() => [new Uint8Array(1)], 'A chunk of artifact "a" is not content'],
])("what is not content gets an error that says so (%#)", async (content, message) => {
  expect((await underTest((task) => task.artifact("a", content)).send("go")).status).toContain(message);
});
