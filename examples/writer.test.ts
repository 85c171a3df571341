import { join } from "node:path";
import { testAgent } from "errand/testing";
import { afterAll, describe, expect, onTestFinished, test, vi } from "vitest";
import { closing, HANG, mockAnthropic, OVERLOADED, opening } from "../test/support/anthropic.ts";
import { errand, ROOT, serveProcess, tempDir } from "../test/support/process.ts";

const provider = await mockAnthropic();
afterAll(provider.close);
// The SDK reads its address as it loads, so the agent is imported only once that is the mock's.
Object.assign(process.env, provider.env);
const { default: writer } = await import("./writer.ts");

const WHOLE = [...opening(1000, "North", "wind"), ...closing(200)];
const costOf = ({ task }) => task.metadata?.["urn:errand:delegation:v1"].cost;

describe.each([false, true])("with crashAfterEachOperation: %s", (crashAfterEachOperation) => {
  function open() {
    const agent = testAgent(writer, { crashAfterEachOperation });
    onTestFinished(() => agent.close());
    return agent;
  }

  test("streams the tokens of one call, and records its cost", async () => {
    const requests = provider.willReply(WHOLE);
    const agent = open();
    const task = await agent.send("Name a wind");
    expect([task.state, task.text, costOf(task)]).toEqual(["completed", "Northwind", { USD: 0.002, tokens: 1200 }]);
    const chunks = (await agent.events(task)).flatMap(({ artifactUpdate }) => artifactUpdate?.artifact.parts ?? []);
    expect(chunks.map(({ text }) => text).filter(Boolean)).toEqual(["North", "wind"]);
    expect(requests).toMatchObject([{ body: { stream: true, messages: [{ content: [{ text: "Name a wind" }] }] } }]);
  });

  test.each([
    ["an error in the stream", [...opening(1000, "South"), OVERLOADED], { USD: 0.003005, tokens: 2201 }],
    ["a stream that breaks off", opening(1000, "South"), { USD: 0.003005, tokens: 2201 }],
    ["a busy provider", 529, { USD: 0.002, tokens: 1200 }],
  ])("starts over after %s, and counts both attempts", async (_, first, cost) => {
    provider.willReply(first, WHOLE);
    const agent = open();
    const waiting = await agent.send("Name a wind");
    expect(waiting.state).toBe("working");
    await agent.advance("1s");
    const task = await agent.get(waiting);
    expect([task.state, task.text, costOf(task)]).toEqual(["completed", "Northwind", cost]);
  });

  test("fails after three attempts, with the cost of them all", async () => {
    provider.willReply(...Array(3).fill([...opening(1000), OVERLOADED]));
    const agent = open();
    const waiting = await agent.send("Name a wind");
    await agent.advance("1m");
    const task = await agent.get(waiting);
    expect([task.state, costOf(task)]).toEqual(["failed", { USD: 0.003015, tokens: 3003 }]);
  });

  test("hangs up at a cancel, and keeps the cost that was reported by then", async () => {
    const requests = provider.willReply([...opening(1000, "North"), HANG]);
    const agent = open();
    const started = await agent.start("Name a wind");
    await expect.poll(async () => JSON.stringify(await agent.events(started))).toContain("North");
    const task = await agent.cancel(started);
    expect([task.state, task.text, costOf(task)]).toEqual(["canceled", "North", { USD: 0.001005, tokens: 1001 }]);
    await expect.poll(() => requests).toMatchObject([{ closed: true }]);
  });

  test.each([
    ["wrong", "The model's provider refused the request with status 401.", 1],
    ["", "The server needs ANTHROPIC_API_KEY.", 0],
  ])("with the key %j, fails at once and says why", async (key, reason, calls) => {
    const requests = provider.willReply(WHOLE);
    vi.stubEnv("ANTHROPIC_API_KEY", key);
    onTestFinished(() => void vi.unstubAllEnvs());
    const task = await open().send("Name a wind");
    expect([task.state, task.status, costOf(task), requests.length]).toEqual(["failed", reason, undefined, calls]);
  });
});

test("errand serve runs it, and errand send shows the cost", async () => {
  provider.willReply(WHOLE);
  const { url } = await serveProcess(join(ROOT, "examples/writer.ts"), tempDir(), { env: provider.env });
  expect(await errand(["send", url, "Name a wind"]).exited).toMatchObject({
    code: 0,
    stdout: "Northwind",
    stderr: "Cost: 0.002 USD, 1200 tokens\n",
  });
});
