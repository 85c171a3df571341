/** LangGraph's own suite for checkpointers, over the memory of a running task. */
import { randomUUID } from "node:crypto";
import { Command, entrypoint, interrupt } from "@langchain/langgraph";
import { testAgent } from "errand/testing";
import { afterAll, afterEach, beforeAll, beforeEach, describe, expect, it, vi } from "vitest";
import { Checkpointer } from "../../src/integrations/langgraph/checkpointer.ts";
import { StepMemory } from "../../src/integrations/langgraph/step-memory.ts";
import { gate } from "../support/server.ts";

// The suite expects vitest's globals. Other files share this worker, so they are taken away afterwards.
const GLOBALS = { afterAll, afterEach, beforeAll, beforeEach, describe, expect, it };
const { deltaChannelHistoryTests, validate } = await import("@langchain/langgraph-checkpoint-validation");
Object.assign(globalThis, GLOBALS);

const [started, finished] = [gate(), gate()];
let [agent, memory, sent] = [];

beforeAll(async () => {
  const run = (task) =>
    task.step("suite", async ({ signal }) => {
      memory = new StepMemory(task.memory, () => {});
      started.open();
      await memory.lend(signal, () => finished.opened);
    });
  agent = testAgent({ name: "Suite", description: "Lends its memory", run });
  sent = agent.send("go");
  await started.opened;
});

afterAll(async () => {
  finished.open();
  await sent;
  await agent.close();
  for (const name of Object.keys(GLOBALS)) delete globalThis[name];
});

const initializer = {
  checkpointerName: "errand",
  createCheckpointer: () => new Checkpointer(memory, `${randomUUID()} `),
};
validate(initializer);
deltaChannelHistoryTests(initializer);

it("an answer that a node has used is not offered again, as its next interrupt would take it", async () => {
  for (const name of ["LANGSMITH_TRACING", "LANGSMITH_TRACING_V2", "LANGCHAIN_TRACING", "LANGCHAIN_TRACING_V2"])
    vi.stubEnv(name, undefined);
  const checkpointer = initializer.createCheckpointer();
  const flow = entrypoint({ name: "flow", checkpointer }, () => [interrupt("A?"), interrupt("B?")]);
  const config = { configurable: { thread_id: "one" } };
  const resume = { [(await flow.invoke("go", config)).__interrupt__[0].id]: "yes" };
  expect(await checkpointer.writes.unusedAnswers(resume)).toEqual(resume);
  await flow.invoke(new Command({ resume }), config);
  expect(await checkpointer.writes.unusedAnswers(resume)).toEqual({});
});
