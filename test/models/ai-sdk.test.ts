import { fileURLToPath } from "node:url";
import { createAnthropic } from "@ai-sdk/anthropic";
import { createMCPClient } from "@ai-sdk/mcp";
import { Experimental_StdioMCPTransport } from "@ai-sdk/mcp/mcp-stdio";
import { createOpenAI } from "@ai-sdk/openai";
import { generateText, hasToolCall, Output, stepCountIs, streamText, tool } from "ai";
import { defineAgent } from "errand";
import { agentTool, durable, fromAiSdk, idempotencyKeyOf, taskTool } from "errand/ai-sdk";
import { describe, expect, onTestFinished, test } from "vitest";
import { z } from "zod";
import { underTest } from "../support/agent.ts";
import { modelServer } from "../support/models.ts";
import { rpc, textOf } from "../support/rpc.ts";
import { gate, serveForTest } from "../support/server.ts";
import { agentOf, LOOPBACK, listen } from "../trust/support.ts";

const CARD = { name: "Desk", description: "An agent under test" };
const MODELS = {
  anthropic: (settings) => createAnthropic(settings)("claude-haiku-4-5"),
  responses: (settings) => createOpenAI(settings)("gpt-5"),
  chat: (settings) => createOpenAI(settings).chat("gpt-5"),
};
const CRASHING = { crashAfterEachOperation: true };

/** `replies` are those of the model, in order. The last is repeated. */
async function scripted(replies, provider = "anthropic") {
  const { requests, settings } = await modelServer(({ number }) => replies[number - 1] ?? replies.at(-1));
  return { requests, model: MODELS[provider](settings) };
}

async function loop(replies, settings = {}, { provider = "anthropic", ...options } = {}) {
  const { requests, model } = await scripted(replies, provider);
  return { requests, agent: underTest(fromAiSdk({ ...CARD, model, ...settings }), { ...CRASHING, ...options }) };
}

const anyTool = (execute, more = {}) => tool({ inputSchema: z.looseObject({}), execute, ...more });
const calling = (name, input = {}) => ({ calls: [[name, input]] });
const DONE = { text: ["Done."] };
const costOf = ({ task }) => Object.values(task.metadata ?? {})[0]?.cost;

describe.each(Object.keys(MODELS))("on %s", (provider) => {
  test("a refusal is retried when the provider says, and a broken stream's text is taken back", async () => {
    const broken = ["close", "reset", "error"].map((stop) => ({ text: ["Half"], stop }));
    const replies = [{ status: 429, headers: { "retry-after": "600" } }, { status: 503 }, ...broken, DONE];
    const { agent, requests } = await loop(replies, {}, { provider });
    const task = await agent.send("go");
    await agent.advance("599s");
    expect(requests).toHaveLength(1);
    await agent.advance("2m");
    expect(await agent.get(task)).toMatchObject({ state: "completed", text: "Done." });
    expect(requests).toHaveLength(6);
    expect(costOf(await agent.get(task)).tokens).toBeGreaterThan(110);
  });

  test.each([
    [{ text: ["Half"], finish: "length" }, /cut off/],
    [{ text: ["Half"], finish: "filter" }, /filtered/],
    [{ text: [] }, /answer was empty/],
    [{ status: 400 }, /The agent failed/],
  ])("%o after a first answer fails the task", async (reply, status) => {
    const { agent, requests } = await loop(
      [{ text: ["One."], ...calling("any") }, reply],
      { tools: { any: anyTool(() => 1) } },
      { provider },
    );
    const failed = await agent.send("go");
    expect(failed).toMatchObject({ state: "failed", status: expect.stringMatching(status) });
    expect(failed.task.artifacts[0].metadata).toEqual({ incomplete: true });
    expect(requests).toHaveLength(2);
  });

  test("files go in, and structured output comes out as data", async () => {
    const output = Output.object({ schema: z.object({ total: z.number() }) });
    const { agent, requests } = await loop([{ text: ['{"total"', ":12}"] }], { output }, { provider });
    const image = { raw: "iVBORw0KGgo=", mediaType: "image/png" };
    const result = await agent.send(["Sum it", image, { raw: btoa("1,2"), filename: "a.csv" }]);
    expect(result).toMatchObject({ state: "completed", text: "", data: { total: 12 } });
    expect(requests).toMatchObject([{ hasFile: true, said: [expect.stringContaining("1,2")] }]);
  });
});

test("the text streams as it comes, and tokens and price are counted", async () => {
  const rest = gate();
  const { model, requests } = await scripted([
    { reasoning: "Hmm", text: ["First ", rest.opened, "second"], usage: [2000, 100] },
  ]);
  const prices = { currency: "USD", input: 1, output: 5 };
  const caller = rpc((await serveForTest(fromAiSdk({ ...CARD, model, prices, instructions: "Be brief." }))).url);
  const events = [];
  for await (const event of caller.stream("go")) {
    events.push(event);
    if (event.artifactUpdate) rest.open();
  }
  expect(events.flatMap(({ artifactUpdate: chunk }) => (chunk ? textOf(chunk.artifact) : [])).join("|")).toBe(
    "First |second|",
  );
  expect(JSON.stringify(events)).not.toContain("Hmm");
  expect(costOf({ task: await caller.get(events[0].task.id) })).toEqual({ tokens: 2100, USD: 0.0025 });
  expect(requests[0].system).toBe("Be brief.");
});

test("tool activity is progress, and results and reasoning show only when asked for", async () => {
  const tools = { find: anyTool(() => ({ at: new Date(0), place: "Leeds" })) };
  const told = async (show) => {
    const { agent, requests } = await loop([{ reasoning: "Hmm", ...calling("find") }, DONE], { tools, show });
    const events = JSON.stringify(await agent.events(await agent.send("go")));
    expect(requests[1].results).toEqual(['{"at":"1970-01-01T00:00:00.000Z","place":"Leeds"}']);
    return ["Running find", "Leeds", "Hmm"].filter((text) => events.includes(text));
  };
  expect(await told(undefined)).toEqual(["Running find"]);
  expect(await told({ reasoning: true, toolResults: true })).toEqual(["Running find", "Leeds", "Hmm"]);
});

test("bad arguments, a tool's error and a declined call go back to the model", async () => {
  const paid = [];
  const tools = {
    pay: tool({
      inputSchema: z.object({ amount: z.number() }),
      needsApproval: ({ amount }) => amount > 10,
      execute: ({ amount }) => paid.push(amount),
    }),
    broken: anyTool(() => Promise.reject(new Error("No line"))),
  };
  const calls = [
    ["pay", { amount: "lots" }],
    ["broken", {}],
    ["missing", {}],
    ["pay", { amount: 5 }],
    ["pay", { amount: 50 }],
    ["pay", { amount: 60 }],
  ];
  const { agent, requests } = await loop([{ calls }, DONE], { tools });
  const first = await agent.send("go");
  expect(first.status).toMatch(/^Run pay with these arguments\?\s+\{\s+"amount": 50/);
  const second = await agent.answer(first, { data: { approved: false, note: "Too much" } });
  expect(await agent.answer(second, "yes")).toMatchObject({ state: "completed", text: "Done." });
  expect(paid).toEqual([5, 60]);
  for (const said of [
    "Invalid input for tool pay",
    "No line",
    "unavailable tool",
    "declined this call, so it was not run. Their note: Too much",
  ])
    expect(requests[1].results.join("\n")).toContain(said);
});

describe("what ends the task does not go to the model", () => {
  const needing = (execute) => ({ tools: { any: taskTool({ inputSchema: z.object({}), execute }) } });

  test("an approval's timeout", async () => {
    const settings = { tools: { any: anyTool(() => 1, { needsApproval: true }) }, approval: { timeout: "1h" } };
    const { agent, requests } = await loop([calling("any"), DONE], settings);
    const task = await agent.send("go");
    await agent.advance("2h");
    expect([(await agent.get(task)).task.status.message.metadata.code, requests.length]).toEqual(["TIMEOUT", 1]);
  });

  test("a declined credential", async () => {
    const { agent, requests } = await loop(
      [calling("any"), DONE],
      needing((_, task) => task.requireAuth("key", "Your key?")),
    );
    const { task } = await agent.answer(await agent.send("go"), "no");
    expect([task.status.message.metadata.code, requests.length]).toEqual(["DECLINED", 1]);
  });

  test("a budget", async () => {
    let runs = 0;
    const { agent, requests } = await loop([calling("any")], {
      tools: { any: anyTool(() => ++runs) },
      budget: { tokens: 200 },
    });
    const { task } = await agent.send("go");
    expect([task.status.message.metadata.code, requests.length, runs]).toEqual(["BUDGET_EXCEEDED", 2, 1]);
  });

  test("a cancel, which closes the call and counts an estimate of it", async () => {
    const { model, requests } = await scripted([{ text: ["x".repeat(4000)], stop: "hang" }]);
    const caller = rpc((await serveForTest(fromAiSdk({ ...CARD, model }))).url);
    const { id } = await caller.start("y".repeat(400));
    await expect.poll(async () => (await caller.get(id)).artifacts).toBeDefined();
    const { tokens } = costOf({ task: await caller.call("CancelTask", { id }) });
    expect(Math.round(tokens / 100)).toBe(11);
    await expect.poll(() => requests).toMatchObject([{ closed: true }]);
  });
});

test("a loop that a limit stops fails, and one that stops at its tool does not", async () => {
  const tools = { any: anyTool(() => 1) };
  const ending = async (stopWhen) => {
    const { agent, requests } = await loop([calling("any")], { tools, stopWhen }, { crashAfterEachOperation: false });
    return [(await agent.send("go")).state, requests.length];
  };
  expect(await ending(undefined)).toEqual(["failed", 20]);
  expect(await ending(stepCountIs(3))).toEqual(["failed", 3]);
  expect(await ending([stepCountIs(3), hasToolCall("any")])).toEqual(["completed", 1]);
});

test("a tool whose result is no JSON fails the task, and does not run again", async () => {
  const keys = [];
  const circular = {};
  circular.self = circular;
  const tools = { any: anyTool((_, options) => keys.push(idempotencyKeyOf(options)) && circular) };
  const { agent } = await loop([calling("any"), DONE], { tools, toolSteps: { retries: 2 } });
  expect(await agent.send("go")).toMatchObject({ state: "failed", status: expect.stringContaining("is not JSON") });
  expect(keys).toEqual([expect.stringMatching(/^[\da-f-]{36}$/)]);
});

test("a resume repeats only the call that failed", async () => {
  let runs = 0;
  const replies = [{ text: ["One."], ...calling("any") }, { text: ["Half"], finish: "length" }, DONE];
  const { agent, requests } = await loop(replies, { tools: { any: anyTool(() => ++runs) }, resume: true });
  const { id } = await agent.send("go");
  expect(await agent.send("again", { referenceTaskIds: [id] })).toMatchObject({
    state: "completed",
    text: "One.\n\nDone.",
  });
  expect([runs, requests.length]).toEqual([1, 3]);
});

test("another agent is a tool, and its question reaches the caller", async () => {
  const logistics = agentOf({
    name: "Logistics",
    run: async (task) => `${task.input.text} is in ${(await task.ask("where", "Where?")).text}`,
  });
  const tools = { trace: agentTool("logistics", { description: "Finds a parcel" }) };
  const { agent, requests } = await loop(
    [calling("trace", { message: "Parcel 7" }), DONE],
    { tools },
    { agents: [logistics] },
  );
  const asked = await agent.send("go");
  expect(asked.status).toContain("Where?");
  expect((await agent.answer(asked, "Leeds")).state).toBe("completed");
  expect(requests.map(({ results }) => results)).toEqual([[], ["Parcel 7 is in Leeds"]]);
});

test("a child's stored file goes to the caller, and the model learns only its name", async () => {
  const run = (task) => task.file("label.pdf", Buffer.from("PDF")).then(() => {});
  const agents = [defineAgent({ name: "Printer", description: "Prints", run })];
  const tools = { print: agentTool("printer", { description: "Prints a label" }) };
  const { agent, requests } = await loop([calling("print", { message: "Parcel 7" }), DONE], { tools }, { agents });
  const { files } = await agent.send("go");
  expect(JSON.stringify(requests)).toContain("label.pdf");
  expect(JSON.stringify(requests)).not.toContain("errand-file:");
  expect(String(await agent.download(files[0]))).toBe("PDF");
});

test("the tools of an MCP server are steps too", async () => {
  const server = fileURLToPath(new URL("agents/openai-agents-mcp.mjs", import.meta.url));
  const client = await createMCPClient({
    transport: new Experimental_StdioMCPTransport({ command: process.execPath, args: [server] }),
  });
  onTestFinished(() => client.close());
  const stock = calling("stock", { item: "vase" });
  const { agent, requests } = await loop([stock, stock, DONE], { tools: await client.tools() });
  expect((await agent.send("go")).state).toBe("completed");
  // The server counts its calls in its answers.
  expect(requests[2].results).toEqual([expect.stringContaining("1"), expect.stringContaining("2")]);
});

describe("earlier turns", () => {
  const contextId = "chat";

  test("come with their tool calls, and turns that overlap are all kept", async () => {
    const tools = { any: anyTool(() => "found", { needsApproval: true }) };
    const { agent, requests } = await loop([calling("any"), { text: ["B"] }, { text: ["A"] }, DONE], { tools });
    const first = await agent.send("one", { contextId });
    await agent.send("two", { contextId });
    await agent.answer(first, "yes");
    await agent.send("three", { contextId });
    await agent.send("elsewhere");
    expect(requests.slice(3)).toMatchObject([
      { said: ["one", "A", "two", "B", "three"], results: ["found"] },
      { said: ["elsewhere"] },
    ]);
  });

  test.each([
    [{ turns: 1 }, ["two", "Done.", "three"], 0],
    [{ tokens: 100 }, ["one", "Done.", "two", "Done.", "three"], 0],
    [{}, ["one", "Done.", "two", "Done.", "three"], 1],
    [false, ["three"], 0],
  ])("are bounded by memory: %o", async (memory, said, results) => {
    const { agent, requests } = await loop([calling("any"), DONE], {
      tools: { any: anyTool(() => "long ".repeat(500)) },
      memory,
    });
    for (const text of ["one", "two", "three"]) await agent.send(text, { contextId });
    expect([requests.at(-1).said, requests.at(-1).results.length]).toEqual([said, results]);
  });
});

describe("durable, in a run of one's own", () => {
  test("generateText and streamText record their calls, and callbacks and downloads happen once", async () => {
    let [downloads, finished] = [0, 0];
    const files = await listen((_, response) =>
      response.setHeader("content-type", "audio/wav").end(`RIFF${++downloads}`),
    );
    const { model, requests } = await scripted([calling("any"), { text: ["Private"] }, DONE], "chat");
    const run = async (task) => {
      const messages = [
        { role: "user", content: [{ type: "file", data: new URL(files.url), mediaType: "audio/wav" }] },
      ];
      const settings = {
        model,
        messages,
        tools: { any: anyTool(() => 1) },
        onStepFinish: () => void finished++,
        artifact: false,
      };
      const { text } = await generateText(durable(task, settings));
      await task.ask("go", "Go on?");
      return { data: await streamText(durable(task, { model, prompt: text })).text };
    };
    const caller = rpc((await serveForTest(defineAgent({ ...CARD, run }), LOOPBACK)).url);
    const { artifacts } = await caller.send("yes", { taskId: (await caller.send("go")).id });
    expect(artifacts.map(({ parts }) => parts)).toEqual([
      [{ text: "Done." }],
      [expect.objectContaining({ data: "Done." })],
    ]);
    expect([downloads, finished, requests.length, requests[2].said]).toEqual([1, 2, 3, ["Private"]]);
  });

  test("the texts of several loops do not mix, and a deploy that reorders them swaps no answers", async () => {
    const second = gate();
    const { settings } = await modelServer(({ said: [name] }) => {
      if (name === "B") second.open();
      return { text: [`${name}1 `, second.opened, `${name}2.`] };
    });
    let names = ["A", "B"];
    const agent = underTest(async (task) => {
      const ask = (prompt) => streamText(durable(task, { model: MODELS.chat(settings), prompt })).text;
      const texts = await Promise.all(names.map(ask));
      await ask("C");
      await task.ask("go", "Go on?");
      return { data: texts };
    }, CRASHING);
    const [first, other] = [await agent.send("go"), await agent.send("go")];
    expect(first.text).toBe("A1 A2.\n\nB1 B2.\n\nC1 C2.");
    expect((await agent.answer(first, "yes")).data).toEqual(["A1 A2.", "B1 B2."]);
    names = ["B", "A"];
    expect((await agent.answer(other, "yes")).status).toContain("held");
  });

  test("a limit of the user's that stops the loop fails the task", async () => {
    const { model } = await scripted([calling("any")]);
    const settings = { model, prompt: "go", tools: { any: anyTool(() => 1) }, stopWhen: stepCountIs(2) };
    const agent = underTest(async (task) => (await generateText(durable(task, settings))).text);
    expect((await agent.send("go")).status).toContain("no answer after 2 calls");
  });

  test("a later error of the model does not leave streamText with the earlier text", async () => {
    const { model } = await scripted([{ text: ["One."], ...calling("any") }, { status: 400 }]);
    const agent = underTest(
      (task) => streamText(durable(task, { model, prompt: "go", tools: { any: anyTool(() => 1) } })).text,
    );
    expect((await agent.send("go")).state).toBe("failed");
  });
});

test.each([
  [{ model: "openai/gpt-5" }, /a model that is a string.*gateway\("openai\/gpt-5"\)/],
  [{ model: undefined }, /needs a model/],
  [{ model: { specificationVersion: "v2" } }, /specification v2/],
  [{ timeout: { totalMs: 5 } }, /timeout: it would begin again at each wake/],
  [{ onChunk() {} }, /onChunk/],
  [{ tools: { any: anyTool(undefined) } }, /"any": it has no execute/],
  [{ prompt: "Hello" }, /cannot have prompt/],
  [{ budget: { USD: 1 } }, /budget in USD.*Add prices/],
  [{ budget: { USD: 1 }, prices: { currency: "EUR", input: 1, output: 1 } }, /budget in USD/],
  [{ prices: { currency: "USD", input: 1 } }, /prices.output/],
])("%o is refused at the start", (settings, message) => {
  const model = MODELS.anthropic({ baseURL: "http://127.0.0.1:1", apiKey: "unused" });
  expect(() => fromAiSdk({ ...CARD, model, ...settings })).toThrow(message);
});
