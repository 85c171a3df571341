import { testAgent } from "errand/testing";
import { expect, onTestFinished, test } from "vitest";
import { conformanceAgent } from "./conformance.ts";

function open(card = "full") {
  const agent = testAgent(conformanceAgent(card), { crashAfterEachOperation: true });
  onTestFinished(() => agent.close());
  return agent;
}

const as = (prefix) => ({ messageId: `${prefix}-1a2b` });

test.each([
  ["unlisted", { state: "completed", text: "Hello from TCK" }],
  ["tck-message-response", { state: "replied", text: "Direct message response" }],
  ["tck-artifact-text", { state: "completed", text: "Generated text content" }],
  ["tck-artifact-data", { data: { key: "value", count: 42 } }],
  ["tck-artifact-file", { files: [{ filename: "output.txt", raw: expect.any(String) }] }],
  ["tck-artifact-file-url", { files: [{ filename: "output.txt", url: expect.any(String) }] }],
  ["tck-stream-artifact-chunked", { state: "completed", text: "chunk-1 chunk-2" }],
  ["tck-reject-task", { state: "rejected", status: "rejected" }],
])("the id prefix %s picks its scenario", async (prefix, expected) => {
  expect(await open().send("Hi", as(prefix))).toMatchObject(expected);
});

test("a repeated id is a new message, and a follow-up picks the scenario anew", async () => {
  const agent = open();
  const task = await agent.send("Hi", as("tck-input-required"));
  expect((await agent.send("Hi", as("tck-input-required"))).id).not.toBe(task.id);
  expect((await agent.answer(task, "Hi", as("tck-input-required"))).state).toBe("input-required");
  expect((await agent.answer(task, "Hi", as("tck-complete-task"))).state).toBe("completed");
});

test.each(["full", "0.3"])("the %s card works on a task for long enough to resubscribe", async (card) => {
  const agent = open(card);
  const task = await agent.send("Hi", as("test-resubscribe-message-id"));
  await agent.advance(3999);
  expect((await agent.get(task)).state).toBe("working");
  await agent.advance(1);
  expect((await agent.get(task)).state).toBe("completed");
});

test("the 0.3 card leaves an ordinary task open until it is canceled", async () => {
  const agent = open("0.3");
  const task = await agent.send("Hi");
  expect((await agent.answer(task, "More")).state).toBe("input-required");
  expect((await agent.cancel(task)).state).toBe("canceled");
});

test("the required-extension card refuses a caller who does not ask for it", async () => {
  const agent = open("required-extension");
  await expect(agent.send("Hi")).rejects.toMatchObject({ code: "EXTENSION_SUPPORT_REQUIRED" });
  expect((await agent.send("Hi", { extensions: ["urn:a2a:tck:required-extension"] })).state).toBe("completed");
});

test("an unknown card is refused with the names of the known ones", () => {
  expect(() => conformanceAgent("ful")).toThrow("full, bare, required-extension, 0.3");
});
