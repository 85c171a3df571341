import { ChatAnthropic } from "@langchain/anthropic";
import { AIMessage, ToolMessage } from "@langchain/core/messages";
import { RunnableLambda } from "@langchain/core/runnables";
import { tool } from "@langchain/core/tools";
import { FakeListChatModel, FakeLLM } from "@langchain/core/utils/testing";
import {
  Annotation,
  Command,
  entrypoint,
  task as graphTask,
  interrupt,
  MemorySaver,
  MessagesAnnotation,
  START,
  StateGraph,
} from "@langchain/langgraph";
import { createReactAgent } from "@langchain/langgraph/prebuilt";
import { ChatOpenAI } from "@langchain/openai";
import { fromLangGraph } from "errand/langgraph";
import { createAgent, humanInTheLoopMiddleware, providerStrategy, toolStrategy } from "langchain";
import { beforeEach, describe, expect, test, vi } from "vitest";
import { z } from "zod";
import { MODES, underTest } from "../support/agent.ts";
import { modelServer } from "../support/models.ts";
import { rpc, textOf } from "../support/rpc.ts";
import { gate, serveForTest } from "../support/server.ts";
import { newLocation, rowsIn } from "../support/stores.ts";

beforeEach(() => {
  for (const name of ["LANGSMITH_TRACING", "LANGSMITH_TRACING_V2", "LANGCHAIN_TRACING", "LANGCHAIN_TRACING_V2"])
    vi.stubEnv(name, undefined);
});

const CARD = { name: "Desk", description: "An agent under test" };
const openAi =
  (useResponsesApi) =>
  ({ baseURL, apiKey }) =>
    new ChatOpenAI({ model: "gpt-5", apiKey, useResponsesApi, configuration: { baseURL } });
const MODELS = {
  anthropic: ({ baseURL, apiKey }) =>
    new ChatAnthropic({ model: "claude-haiku-4-5", apiKey, anthropicApiUrl: new URL(baseURL).origin }),
  responses: openAi(true),
  chat: openAi(false),
};
const CRASHING = { crashAfterEachOperation: true };
const DONE = { text: ["Done."] };
const YES_OR_NO = { responseSchema: z.boolean() };

/** `replies` is a script, or the replies in order, of which the last is repeated. */
async function scripted(replies, provider = "anthropic") {
  const script = Array.isArray(replies) ? ({ number }) => replies[number - 1] ?? replies.at(-1) : replies;
  const { requests, settings } = await modelServer(script);
  return { requests, model: MODELS[provider](settings) };
}

const served = (graph, card = {}, options = CRASHING) => underTest(fromLangGraph(graph, { ...CARD, ...card }), options);

async function loop(replies, settings = {}, { provider, card, options } = {}) {
  const { requests, model } = await scripted(replies, provider);
  return { requests, agent: served(createAgent({ model, tools: [], ...settings }), card, options) };
}

/** A graph whose nodes all run side by side. */
function sideBySide(nodes, { state = MessagesAnnotation, node, ...compile } = {}) {
  const graph = new StateGraph(state);
  for (const [name, run] of Object.entries(nodes)) graph.addNode(name, run, node).addEdge(START, name);
  return graph.compile(compile);
}

const anyTool = (run, name = "any") => tool(run, { name, description: name, schema: z.looseObject({}) });
const calling = (name, input = {}) => ({ calls: [[name, input]] });
const saying = (text) => ({ messages: [new AIMessage(text)] });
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
    [{ status: 400 }, /The agent failed/],
  ])("%o after a first answer fails the task, and a resume repeats only that call", async (reply, status) => {
    let runs = 0;
    const replies = [{ text: ["One."], ...calling("any") }, reply, DONE];
    const { agent, requests } = await loop(
      replies,
      { tools: [anyTool(() => ++runs)] },
      { provider, card: { resume: true } },
    );
    const failed = await agent.send("go");
    expect(failed).toMatchObject({ state: "failed", status: expect.stringMatching(status) });
    expect(failed.task.artifacts[0].metadata).toEqual({ incomplete: true });
    const resumed = await agent.send("again", { referenceTaskIds: [failed.id] });
    expect([resumed.state, resumed.text, runs, requests.length]).toEqual(["completed", "One.\n\nDone.", 1, 3]);
  });

  test("files go in, and structured output comes out as data", async () => {
    const responseFormat = providerStrategy(z.object({ total: z.number() }));
    const { agent, requests } = await loop([{ text: ['{"total"', ":12}"] }], { responseFormat }, { provider });
    const image = { raw: "iVBORw0KGgo=", mediaType: "image/png" };
    const result = await agent.send(["Sum it", image, { raw: btoa("1,2"), filename: "a.csv" }]);
    expect(result).toMatchObject({ state: "completed", text: "", data: { total: 12 } });
    expect(requests).toMatchObject([{ hasFile: true, said: [expect.stringContaining("1,2")] }]);
    expect(JSON.stringify(requests[0].body)).toContain(image.raw);
  });

  test("calls that are tagged nostream or ask for structured output stay private", async () => {
    const { model } = await scripted([{ text: ["Secret"] }, { text: ['{"to":"x"}'] }, DONE], provider);
    const answer = async ({ messages }) => {
      await model.withConfig({ tags: ["nostream"] }).invoke(messages);
      const { to } = await model
        .withStructuredOutput(z.object({ to: z.string() }), { method: "jsonSchema" })
        .invoke(messages);
      for await (const chunk of await model.stream(to)) return { messages: [chunk] };
    };
    expect(await served(sideBySide({ answer })).send("go")).toMatchObject({ state: "completed", text: "Done." });
  });
});

test("structured output through a tool comes out as data", async () => {
  const responseFormat = toolStrategy(z.object({ total: z.number() }));
  const { agent } = await loop(({ body }) => calling(body.tools[0].name, { total: 3 }), { responseFormat });
  expect(await agent.send("go")).toMatchObject({ state: "completed", text: "", data: { total: 3 } });
});

test("the text streams as it comes, and tokens and price are counted", async () => {
  const rest = gate();
  const { model } = await scripted([{ reasoning: "Hmm", text: ["First ", rest.opened, "second"], usage: [2000, 100] }]);
  const prices = { currency: "USD", input: 1, output: 5 };
  const caller = rpc((await serveForTest(fromLangGraph(createAgent({ model }), { ...CARD, prices }))).url);
  const events = [];
  for await (const event of caller.stream("go")) {
    events.push(event);
    if (event.artifactUpdate) rest.open();
  }
  const chunks = events.flatMap(({ artifactUpdate: chunk }) => (chunk ? textOf(chunk.artifact) : []));
  expect(chunks.join("|")).toBe("First |second|");
  expect(JSON.stringify(events)).not.toContain("Hmm");
  expect(costOf({ task: await caller.get(events[0].task.id) })).toEqual({ tokens: 2100, USD: 0.0025 });
});

test("tool activity is progress, and results and reasoning show only when asked for", async () => {
  const tools = [anyTool(() => ({ at: new Date(0), place: "Leeds" }), "find")];
  const told = async (show) => {
    const { agent, requests } = await loop(
      [{ reasoning: "Hmm", ...calling("find") }, DONE],
      { tools },
      { card: { show } },
    );
    const events = JSON.stringify(await agent.events(await agent.send("go")));
    expect(requests[1].results).toEqual(['{"at":"1970-01-01T00:00:00.000Z","place":"Leeds"}']);
    return ["Running find", "Ran find", '"place":"Leeds"', "Hmm"].filter((text) => events.includes(text));
  };
  expect(await told(undefined)).toEqual(["Running find", "Ran find"]);
  expect(await told({ reasoning: true, toolResults: true })).toHaveLength(4);
});

test("bad arguments, a tool's error and a tool's Command reach the model", async () => {
  const update = (_, { toolCall }) =>
    new Command({ update: { messages: [new ToolMessage({ content: "Updated", tool_call_id: toolCall.id })] } });
  const tools = [
    tool(() => "paid", { name: "pay", schema: z.object({ amount: z.number() }) }),
    anyTool(() => Promise.reject(new Error("No line")), "broken"),
    anyTool(update, "update"),
  ];
  const calls = [
    ["pay", { amount: "lots" }],
    ["broken", {}],
    ["update", {}],
  ];
  const { agent, requests } = await loop([{ calls }, DONE], { tools });
  expect((await agent.send("go")).text).toBe("Done.");
  expect(requests[1].results.join("|")).toMatch(/expected schema.*\|.*No line.*\|Updated$/s);
});

describe.each(MODES)("%s", (_, options) => {
  const payments = { calls: [50, 60, 70].map((amount) => ["pay", { amount }]) };
  const askingToPay = (paid) =>
    anyTool(({ amount }) => (interrupt(`Pay ${amount}?`, YES_OR_NO) ? `paid ${paid.push(amount)}` : "declined"), "pay");
  /** Declines the payment of 60 and approves the others. */
  async function decide(agent) {
    const asked = [];
    let task = await agent.send("go");
    while (task.state === "input-required") {
      asked.push(task.status);
      task = await agent.answer(task, /\b60\b/.test(task.status) ? "no" : "yes");
    }
    return { ...task, asked };
  }

  test.each(["batched", "per_call"])("humanInTheLoopMiddleware (%s) asks with the arguments", async (interruptMode) => {
    const paid = [];
    const middleware = [humanInTheLoopMiddleware({ interruptOn: { pay: true }, interruptMode })];
    const tools = [anyTool(({ amount }) => paid.push(amount), "pay")];
    const { agent, requests } = await loop([payments, DONE], { tools, middleware }, { options });
    const { asked, text } = await decide(agent);
    expect(asked[0]).toMatch(/^Run pay with these arguments\?\s+\{\s+"amount": 50/);
    expect([asked.length, text, paid.sort(), requests.length]).toEqual([3, "Done.", [50, 70], 2]);
    expect(requests[1].results.join()).toContain("The person declined this call");
  });

  test.each(["v1", "v2"])("parallel tools of createReactAgent %s that interrupt each pay once", async (version) => {
    const paid = [];
    const { model, requests } = await scripted([payments, DONE]);
    const { asked, text } = await decide(
      served(createReactAgent({ llm: model, tools: [askingToPay(paid)], version }), {}, options),
    );
    expect([asked.sort(), text, paid.sort(), requests.length]).toEqual([
      ["Pay 50?", "Pay 60?", "Pay 70?"],
      "Done.",
      [50, 70],
      2,
    ]);
  });

  test("an agent inside a tool is private and counted, and its tools pay once", async () => {
    const paid = [];
    const { model, requests } = await scripted([
      calling("any"),
      { text: ["Inner"], ...payments },
      { text: ["Inner"] },
      DONE,
    ]);
    const inner = createReactAgent({ llm: model, tools: [askingToPay(paid)] });
    const tools = [anyTool(async () => (await inner.invoke({ messages: ["Pay"] })).messages.at(-1).text)];
    const task = await decide(served(createAgent({ model, tools }), {}, options));
    expect([task.asked.length, task.text, paid.sort(), requests.length]).toEqual([3, "Done.", [50, 70], 4]);
    expect([requests[3].results, costOf(task).tokens]).toEqual([["Inner"], 440]);
  });

  test("an approval of an agent inside a tool reaches the caller", async () => {
    const paid = [];
    const { model, requests } = await scripted([calling("any"), payments, { text: ["Inner"] }, DONE]);
    const middleware = [humanInTheLoopMiddleware({ interruptOn: { pay: true } })];
    const inner = createAgent({ model, tools: [anyTool(({ amount }) => paid.push(amount), "pay")], middleware });
    const tools = [anyTool(async () => (await inner.invoke({ messages: ["Pay"] })).messages.at(-1).text)];
    const { asked, text } = await decide(served(createAgent({ model, tools }), {}, options));
    expect([asked.length, text, paid.sort(), requests.length]).toEqual([3, "Done.", [50, 70], 4]);
  });

  test("a private call in a chain with its own configuration is retried after a broken connection", async () => {
    const { model, requests } = await scripted([{ stop: "reset" }, DONE]);
    const chain = RunnableLambda.from((text) => model.invoke(text, { tags: ["nostream"] }));
    const answer = async () => saying(`${(await chain.invoke("Hi", { configurable: {}, metadata: {} })).text}!`);
    const agent = served(sideBySide({ answer }), {}, options);
    const task = await agent.send("go");
    await agent.advance("2s");
    expect([(await agent.get(task)).text, requests.length]).toEqual(["Done.!", 2]);
  });

  test("several interrupts at once each get their own answer, in subgraphs too", async () => {
    const twice = () => saying(`${interrupt("A?")} ${interrupt("B?")}`);
    const typed = () =>
      saying(`${interrupt({ need: "count" }, { responseSchema: z.object({ count: z.number() }) }).count}`);
    const output = ({ messages }) => messages.map(({ text }) => text).join();
    const agent = served(sideBySide({ first: sideBySide({ twice }), typed }), { output }, options);
    let task = await agent.send("go");
    for (const _ of [1, 2, 3])
      task = await agent.answer(task, /count/.test(task.status) ? { data: { count: 7 } } : `to ${task.status}`);
    expect(task).toMatchObject({ state: "completed", text: "go,to A? to B?,7" });
  });

  test("a node that runs again repeats no call, even if its prompt has changed", async () => {
    let [runs, paid] = [0, 0];
    const { model, requests } = await scripted(({ number }) => ({ text: [`Draft ${number}`] }));
    const pay = anyTool(() => ++paid);
    const write = async () => {
      const { text } = await model.invoke(`Run ${++runs}`);
      await pay.invoke({});
      return saying(`${text} is ${interrupt("Good?")}`);
    };
    const agent = served(sideBySide({ write }), {}, options);
    const { text } = await agent.answer(await agent.send("go"), "fine");
    expect([text, paid, requests.length]).toEqual(["Draft 1\n\nDraft 1 is fine", 1, 1]);
  });

  test.each([undefined, true, false])(
    "a subgraph with the checkpointer %s repeats no call after a backoff",
    async (checkpointer) => {
      let runs = 0;
      const { model, requests } = await scripted([calling("any"), { status: 503 }, DONE]);
      const inner = createReactAgent({ llm: model, tools: [anyTool(() => ++runs)], checkpointer });
      const agent = served(sideBySide({ outer: (state) => inner.invoke(state) }), {}, options);
      const task = await agent.send("go");
      await agent.advance("2s");
      expect([(await agent.get(task)).text, runs, requests.length]).toEqual(["Done.", 1, 3]);
    },
  );

  test("an entrypoint's tasks run once, and the task pauses while one waits", async () => {
    let runs = 0;
    const { model } = await scripted([{ status: 503 }, DONE]);
    const [count, answer] = [
      graphTask("count", () => ++runs),
      graphTask("answer", async (text) => (await model.invoke(text)).text),
    ];
    const flow = entrypoint("flow", async (text) => [await count(), await answer(text), interrupt("Go on?")]);
    const onInterrupt = async (value, task) => (await task.approve("go", value)).approved;
    const agent = served(
      flow,
      { input: (task) => task.input.text, output: (data) => ({ data }), onInterrupt },
      options,
    );
    const task = await agent.send("go");
    await agent.advance("2s");
    expect((await agent.answer(task, "no")).data).toEqual([1, "Done.", false]);
  });
});

test("parallel model calls overlap, and their texts do not mix", async () => {
  const both = gate();
  const { model } = await scripted(({ number, said: [name] }) => {
    if (number === 2) both.open();
    return { text: [`${name}1 `, both.opened, `${name}2`] };
  });
  const speaker = (name) => async () => ({ messages: [await model.invoke(name)] });
  const { text } = await served(sideBySide({ a: speaker("a"), b: speaker("b") }), {}, {}).send("go");
  expect(text).toBe("a1 a2\n\nb1 b2");
});

test("a node's retryPolicy repeats no finished tool, and a fallback takes over from a model", async () => {
  let [tries, paid] = [0, 0];
  const pay = anyTool(() => ++paid);
  const { model } = await scripted([{ status: 400 }]);
  const flaky = async ({ messages }) => {
    await pay.invoke({});
    if (++tries === 1) throw new Error("Not yet");
    return {
      messages: [await model.withFallbacks([new FakeListChatModel({ responses: ["Spare"] })]).invoke(messages)],
    };
  };
  const node = { retryPolicy: { initialInterval: 1, jitter: false, logWarning: false } };
  expect([(await served(sideBySide({ flaky }, { node }), {}, {}).send("go")).text, paid]).toEqual(["Spare", 1]);
});

describe("what ends the task", () => {
  test("an approval's timeout", async () => {
    const tools = [anyTool(() => interrupt("Sure?"))];
    const { agent, requests } = await loop(
      [calling("any"), DONE],
      { tools },
      { card: { approval: { timeout: "1h" } } },
    );
    const task = await agent.send("go");
    await agent.advance("2h");
    expect([(await agent.get(task)).task.status.message.metadata.code, requests.length]).toEqual(["TIMEOUT", 1]);
  });

  test("a budget", async () => {
    let runs = 0;
    const { agent, requests } = await loop(
      [calling("any")],
      { tools: [anyTool(() => ++runs)] },
      { card: { budget: { tokens: 200 } } },
    );
    const { task } = await agent.send("go");
    expect([task.status.message.metadata.code, requests.length, runs]).toEqual(["BUDGET_EXCEEDED", 2, 1]);
  });

  test("the recursion limit, an empty answer, and a model that cannot be recorded", async () => {
    const { model } = await scripted([calling("any")]);
    const graphs = [
      [createAgent({ model, tools: [anyTool(() => 1)] }).withConfig({ recursionLimit: 4 }), /recursionLimit/],
      [sideBySide({ silent: () => ({}) }), /without an answer/],
      [sideBySide({ old: async () => saying(await new FakeLLM({}).invoke("Hi")) }), /"FakeLLM".*Use a chat model/],
    ];
    for (const [graph, status] of graphs)
      expect(await served(graph).send("go")).toMatchObject({ state: "failed", status: expect.stringMatching(status) });
  });

  test("a tool call that differs after a restart", async () => {
    let [runs, paid] = [0, 0];
    const pay = anyTool(() => ++paid);
    const { status } = await served(
      sideBySide({ drifts: async () => saying(`${await pay.invoke({ run: ++runs })}`) }),
    ).send("go");
    expect([status, paid]).toEqual([expect.stringMatching(/"drifts" did not repeat its unfinished call of "any"/), 0]);
  });

  test("a cancel, which aborts the nodes, closes the call and counts an estimate of it", async () => {
    const { model, requests } = await scripted([{ text: ["x".repeat(4000)], stop: "hang" }]);
    const aborted = gate();
    const waits = (_, { signal }) => new Promise(() => signal.addEventListener("abort", aborted.open));
    const graph = sideBySide({ speaks: ({ messages }) => model.invoke(messages), waits });
    const caller = rpc((await serveForTest(fromLangGraph(graph, CARD))).url);
    const { id } = await caller.start("y ".repeat(200));
    await expect.poll(async () => (await caller.get(id)).artifacts).toBeDefined();
    const { tokens } = costOf({ task: await caller.call("CancelTask", { id }) });
    expect(Math.round(tokens / 100)).toBe(11);
    await aborted.opened;
    await expect.poll(() => requests).toMatchObject([{ closed: true }]);
  });
});

describe("earlier turns", () => {
  const contextId = "chat";

  test("come with their tool calls, turns that overlap are all kept, and a failed one is left out", async () => {
    const tools = [anyTool(() => interrupt("Where?"))];
    const replies = [calling("any"), { text: ["B"] }, { text: ["A"] }, { status: 400 }, DONE];
    const { agent, requests } = await loop(replies, { tools });
    const first = await agent.send("one", { contextId });
    await agent.send("two", { contextId });
    await agent.answer(first, "found");
    await agent.send("fails", { contextId });
    await agent.send("three", { contextId });
    await agent.send("elsewhere");
    expect(requests.slice(4)).toMatchObject([
      { said: ["one", "A", "two", "B", "three"], results: ["found"] },
      { said: ["elsewhere"] },
    ]);
  });

  test.each([
    [{ turns: 1 }, ["two", "Done.", "three"]],
    [false, ["three"]],
  ])("are bounded by memory: %o", async (memory, said) => {
    const { agent, requests } = await loop([DONE], {}, { card: { memory } });
    for (const text of ["one", "two", "three"]) await agent.send(text, { contextId });
    expect(requests.at(-1).said).toEqual(said);
  });

  test("carry the other fields of the state through their reducers", async () => {
    const state = Annotation.Root({
      item: Annotation(),
      basket: Annotation({ reducer: (a, b) => [...a, b], default: () => [] }),
    });
    const add = ({ item }) => ({ basket: item === "ask" ? interrupt("Which?") : item });
    const card = { input: (task) => ({ item: task.input.text }), output: ({ basket }) => ({ data: basket }) };
    const agent = served(sideBySide({ add }, { state, checkpointer: new MemorySaver() }), card);
    const first = await agent.send("ask", { contextId });
    await agent.send("tea", { contextId });
    await agent.answer(first, "milk");
    expect((await agent.send("jam", { contextId })).data).toEqual(["milk", "tea", "jam"]);
  });
});

test("the store grows linearly in a long loop, and a completed turn keeps no checkpoints", async () => {
  const { model } = await scripted(({ number }) => (number > 40 ? DONE : calling("any", { number })));
  const tools = [anyTool(({ number }) => (number % 10 === 0 ? interrupt("More?") : `${number} `.repeat(100)))];
  const store = newLocation({ lasts: true });
  // This version sends the whole state to each tool call.
  const graph = createReactAgent({ llm: model, tools, version: "v2" }).withConfig({ recursionLimit: 200 });
  const caller = rpc((await serveForTest(fromLangGraph(graph, CARD), { store })).url);
  const sizes = [];
  let task = await caller.send("go");
  while (task.status.state === "TASK_STATE_INPUT_REQUIRED") {
    const rows = [
      ...(await rowsIn(store, "SELECT value FROM memory")),
      ...(await rowsIn(store, "SELECT body FROM journal")),
    ];
    sizes.push(JSON.stringify(rows).length);
    task = await caller.send("yes", { taskId: task.id });
  }
  expect([task.status.state, sizes.length]).toEqual(["TASK_STATE_COMPLETED", 4]);
  expect((sizes[3] - sizes[2]) / (sizes[1] - sizes[0])).toBeLessThan(1.1);
  expect(await rowsIn(store, "SELECT key FROM memory")).toEqual([{ key: `"langgraph turn ${task.id}"` }]);
});

test("outside Errand, the graph and its model work as before", async () => {
  const graph = createAgent({
    model: new FakeListChatModel({ responses: ["Hello"] }),
    checkpointer: new MemorySaver(),
  });
  expect((await served(graph).send("go")).text).toBe("Hello");
  const config = { configurable: { thread_id: "own" } };
  await graph.invoke({ messages: ["Hi"] }, config);
  expect((await graph.graph.getState(config)).values.messages.map(({ text }) => text)).toEqual(["Hi", "Hello"]);
});

const any = () => ({});
const asTool = RunnableLambda.from(any).asTool({ name: "chain", schema: z.object({}) });
test.each([
  [/needs a compiled graph/, new StateGraph(MessagesAnnotation)],
  [/interruptBefore.*Call interrupt\(\)/, sideBySide({ outer: sideBySide({ any }, { interruptBefore: ["any"] }) })],
  [/a checkpointer of its own/, sideBySide({ any }, { checkpointer: {} })],
  [/timeout of the node "any"/, sideBySide({ any }, { node: { timeout: 5 } })],
  [/the tool "chain"/, createAgent({ model: new FakeListChatModel({ responses: [] }), tools: [asTool] })],
  [/needs input and output/, sideBySide({ any }, { state: Annotation.Root({ topic: Annotation() }) })],
  [/cannot have run/, sideBySide({ any }), { run() {} }],
  [/output/, sideBySide({ any }), { output: "report" }],
  [/budget in USD.*Add prices/, sideBySide({ any }), { budget: { USD: 1 } }],
])("%s is said at the start", (message, graph, card = {}) => {
  expect(() => fromLangGraph(graph, { ...CARD, ...card })).toThrow(message);
});

describe("an answer counts only for the words that were shown", () => {
  const paying = (price, paid) => () => {
    const amount = price.now;
    if (interrupt(`Pay ${amount}?`, YES_OR_NO)) paid.push(amount);
    return "ok";
  };

  test.each(["node", "tool"])("a %s whose question has changed asks again", async (kind) => {
    const [price, paid] = [{ now: 5 }, []];
    const pay = paying(price, paid);
    const node = () => ({ messages: [new AIMessage(pay())] });
    const { agent } =
      kind === "node"
        ? { agent: served(new StateGraph(MessagesAnnotation).addNode("pay", node).addEdge(START, "pay").compile()) }
        : await loop([{ calls: [["pay", {}]] }, DONE], { tools: [tool(pay, { name: "pay", schema: z.object({}) })] });
    const asked = await agent.send("go");
    price.now = 500;
    const again = await agent.answer(asked, "yes");
    expect([again.status, paid]).toEqual(["Pay 500?", []]);
    expect([(await agent.answer(again, "yes")).state, paid]).toEqual(["completed", [500]]);
  });

  test("a tool does not run after a no, though a deploy has dropped its approval", async () => {
    let runs = 0;
    const { model } = await scripted([{ calls: [["pay", {}]] }, DONE]);
    const tools = [tool(() => `${++runs}`, { name: "pay", schema: z.object({}) })];
    const version = (pay) =>
      fromLangGraph(
        createAgent({ model, tools, middleware: [humanInTheLoopMiddleware({ interruptOn: { pay } })] }),
        CARD,
      );
    const server = await serveForTest(version(true));
    const caller = rpc(server.url);
    const { id } = await caller.send("go");
    await server.redefine(version(false));
    expect([textOf((await caller.send("no", { taskId: id })).status.message), runs]).toEqual([
      expect.stringContaining("no longer stops"),
      0,
    ]);
  });
});
