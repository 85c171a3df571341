/** What an agent's code cannot do to the runtime: hide a mistake, or change what is stored. */
import { expect, test } from "vitest";
import { z } from "zod";
import { agentOf, operated } from "../operator/support.ts";
import { underTest } from "../support/agent.ts";
import { changeable, expectHeld } from "./support.ts";

const swallowing = async (tool) => {
  try {
    await tool();
  } catch {
    // As a framework does, to tell its model.
  }
  return "All done";
};

test.each([
  [
    "an approval in a stream",
    (task) => task.artifact("reply", async () => [await swallowing(() => task.approve("pay", "Pay?"))]),
    /called inside artifact "reply"/,
  ],
  [
    "a step in a step",
    (task) => task.step("outer", () => swallowing(() => task.step("inner", () => 1))),
    /called inside step "outer"/,
  ],
  [
    "an unknown option",
    (task) => swallowing(() => task.approve("pay", "Pay?", { scopes: ["boss"] })),
    /no option "scopes"/,
  ],
  ["a question that is no content", (task) => swallowing(() => task.approve("pay", { amount: 5 })), /is not content/],
  [
    "a schema that is none",
    (task) => swallowing(() => task.ask("who", "Who?", { schema: { name: "string" } })),
    /neither a Standard/,
  ],
  ["a download outside a step", (task) => swallowing(() => task.download("https://files.example/a")), /outside a step/],
  ["a cost with no currency", (task) => swallowing(() => task.cost({ amount: 5 })), /currency is needed/],
  [
    "a result that cannot be recorded",
    (task) => swallowing(() => task.step("pay", () => new WeakMap())),
    /cannot be recorded/,
  ],
  [
    "an input that is not JSON",
    (task) => swallowing(() => task.step("pay", () => 1, { input: () => 1 })),
    /input cannot be recorded/,
  ],
  ["a forward by no stand-in", (task) => swallowing(() => task.forward("on", "other")), /only for a stand-in/],
])("%s fails the task, though the error is caught", async (_, run, cause) => {
  let paid = false;
  const agent = underTest(async (task) => {
    await run(task);
    await task.step("after", () => (paid = true));
  });
  expect(await agent.send("go")).toMatchObject({ state: "failed", status: expect.stringMatching(cause) });
  expect([paid, agent.logs]).toMatchObject([
    false,
    expect.arrayContaining([expect.objectContaining({ message: "The task failed" })]),
  ]);
});

test("a mistake that a deploy puts before a recorded operation holds the task, so that it can be mended", async () => {
  const run = (options) => (task) => swallowing(() => task.approve("pay", "Pay?", options));
  const { agent, code } = changeable(run());
  const task = await agent.send("go");
  code.run = run({ timout: "1h" });
  expectHeld(await agent.answer(task, "yes"), /threw an error/);
});

function deface(value) {
  if (typeof value !== "object" || value === null || value instanceof AbortSignal) return;
  for (const [key, inner] of Object.entries(value)) {
    if (typeof inner === "string" || typeof inner === "number") value[key] = "defaced";
    else deface(inner);
  }
}

test("nothing that an agent is handed, or has handed over, changes a stored task", async () => {
  const child = agentOf("Child", (task) =>
    task.ask("size", { data: { of: "shoe" } }).then(() => ({ data: { made: 1 } })),
  );
  const schema = z.any().transform((given) => deface(given) ?? null);
  const run = async (task) => {
    if (task.input.text === "plain") return { data: { kept: "whole" } };
    const jsonSchema = { type: "object", title: "Whole" };
    const asked = task.ask("first", "First?", { schema: jsonSchema });
    deface(await task.conversation());
    deface([task.input, task.metadata, task.caller, task.extensions, await asked, jsonSchema]);
    deface(await task.ask("second", "Second?", { schema }));
    deface(await (await task.artifact("note", { data: { kept: "whole" } })).read());
    deface(await task.delegate("make", "child", "go", { relay: true, onInput: (question) => deface(question) ?? "9" }));
  };
  const reply = async ({ text }, context) =>
    text === "recall" ? (deface(await context.conversation()) ?? "seen") : undefined;
  const { ann, as, ids, call } = await operated([agentOf("Desk", { run, reply }), child]);
  const { contextId } = await ann.send(["plain", { data: { kept: "whole" } }]);
  await ann.send("recall", { contextId });
  const { id } = await ann.send(["deface", { data: { kept: "whole" } }], { contextId });
  await ann.send({ data: { kept: "whole" } }, { taskId: id });
  expect((await as("ann").send({ data: { kept: "whole" } }, { taskId: id })).status.state).toBe("TASK_STATE_COMPLETED");
  const stored = await Promise.all(
    (await ids()).flatMap((one) => [call(`tasks/${one}/content`), call(`tasks/${one}/audit`)]),
  );
  expect([stored.length, JSON.stringify(stored).includes("defaced")]).toEqual([6, false]);
});
