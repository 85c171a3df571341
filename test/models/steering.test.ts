/** Corrections, queueing and shared limits, judged by what the model's server receives. */
import { createOpenAI } from "@ai-sdk/openai";
import { AIMessage } from "@langchain/core/messages";
import { tool as graphTool } from "@langchain/core/tools";
import { Annotation, interrupt, MessagesAnnotation, START, StateGraph } from "@langchain/langgraph";
import { createReactAgent } from "@langchain/langgraph/prebuilt";
import { ChatOpenAI } from "@langchain/openai";
import { Agent, tool as agentsTool, handoff, OpenAIProvider, setTraceProcessors } from "@openai/agents";
import { removeAllTools } from "@openai/agents-core/extensions";
import { generateText, Output, stepCountIs, tool } from "ai";
import { durable, fromAiSdk } from "errand/ai-sdk";
import { fromLangGraph } from "errand/langgraph";
import { fromOpenAiAgent } from "errand/openai-agents";
import { createAgent, createMiddleware, humanInTheLoopMiddleware, providerStrategy } from "langchain";
import { describe, expect, test, vi } from "vitest";
import { z } from "zod";
import { MODES, underTest } from "../support/agent.ts";
import { modelServer } from "../support/models.ts";
import { gate } from "../support/server.ts";

vi.hoisted(() => {
  process.env.OPENAI_AGENTS_DISABLE_TRACING = "1";
  for (const name of ["LANGSMITH_TRACING", "LANGSMITH_TRACING_V2", "LANGCHAIN_TRACING", "LANGCHAIN_TRACING_V2"])
    delete process.env[name];
});
setTraceProcessors([]);

const CARD = { name: "Desk", description: "An agent under test" };
const CRASHING = { crashAfterEachOperation: true };
const PATIENT = { timeout: 20_000 };
const LOOK = { calls: [["look", {}]] };
const says = (text) => ({ text: [text] });
const contextId = "chat";

const sdkModel = (settings) => createOpenAI(settings).chat("gpt-5");
const graphModel = ({ baseURL, apiKey }) =>
  new ChatOpenAI({ model: "gpt-5", apiKey, useResponsesApi: false, configuration: { baseURL } });
const providerOf = (settings) => new OpenAIProvider({ ...settings, useResponses: false });
const graphTools = ({ look = () => "found", needsApproval }) => [
  graphTool(
    () => {
      if (needsApproval) interrupt("Look?", { responseSchema: z.boolean() });
      return look();
    },
    { name: "look", description: "Looks", schema: z.object({}) },
  ),
];

/** Each has the tool `look`. `calls` limits the model calls, and `own` has settings of the framework. */
const FRAMEWORKS = {
  "AI SDK": (settings, { look = () => "found", needsApproval, calls, own, ...card }) =>
    fromAiSdk({
      ...{ ...CARD, ...card, ...own },
      model: sdkModel(settings),
      tools: { look: tool({ inputSchema: z.object({}), execute: look, needsApproval }) },
      stopWhen: calls && stepCountIs(calls),
    }),
  "OpenAI Agents": (settings, { look = () => "found", needsApproval, calls, own, ...card }) => {
    const tools = [
      agentsTool({ name: "look", description: "", parameters: z.object({}), execute: look, needsApproval }),
    ];
    const agent = new Agent({ name: "Desk", model: "gpt-5", tools, ...own });
    return fromOpenAiAgent(agent, { ...CARD, ...card, modelProvider: providerOf(settings), maxTurns: calls });
  },
  createAgent: (settings, { look, needsApproval, calls, own, ...card }) => {
    const graph = createAgent({ model: graphModel(settings), tools: graphTools({ look, needsApproval }), ...own });
    return fromLangGraph(calls ? graph.withConfig({ recursionLimit: 3 * calls - 1 }) : graph, { ...CARD, ...card });
  },
  createReactAgent: (settings, { look, needsApproval, calls, ...card }) => {
    const graph = createReactAgent({ llm: graphModel(settings), tools: graphTools({ look, needsApproval }) });
    return fromLangGraph(calls ? graph.withConfig({ recursionLimit: 3 * calls - 1 }) : graph, { ...CARD, ...card });
  },
};

/** A reply's `corrections` are sent while the model works on it. The last reply is repeated. */
async function steered(define, replies, card = {}, options = CRASHING) {
  let started;
  const { requests, settings } = await modelServer(async ({ number }) => {
    const { corrections = [], after, ...reply } = replies[number - 1] ?? replies.at(-1);
    for (const correction of corrections) await agent.correct(await started, correction);
    await after;
    return reply;
  });
  const agent = underTest(define(settings, card), options);
  const send = async (text) => {
    started = agent.start(text, { contextId });
    return agent.get(await started);
  };
  return { agent, requests, send };
}

/** The conversation as the model got it. A tool's call is "call". */
const heard = ({ body }) =>
  body.messages.map(({ role, content, tool_calls }) => {
    const text = Array.isArray(content) ? content.map((part) => part.text ?? part.type).join(" ") : content;
    return tool_calls?.length ? "call" : `${role}: ${text}`;
  });
const LOOKED = ["call", "tool: found"];

describe.each(Object.entries(FRAMEWORKS))("%s", (name, define) => {
  test.each(MODES)("corrections follow the tools' results, stay there and are remembered, %s", async (_, options) => {
    const replies = [
      { ...LOOK, corrections: ["Rome", "By train"] },
      LOOK,
      { ...LOOK, corrections: ["Rome"] },
      says("Ok"),
    ];
    const { requests, send } = await steered(define, replies, {}, options);
    expect(await send("Paris")).toMatchObject({ state: "completed", text: "Ok" });
    await send("Thanks");
    const second = ["user: Paris", ...LOOKED, "user: Rome", "user: By train"];
    const fourth = [...second, ...LOOKED, ...LOOKED, "user: Rome"];
    expect(requests.map(heard)).toEqual([
      ["user: Paris"],
      second,
      [...second, ...LOOKED],
      fourth,
      [...fourth, "assistant: Ok", "user: Thanks"],
    ]);
  });

  test.each(MODES)("a correction during the last call starts another round, %s", async (_, options) => {
    const replies = [
      { ...says("To Paris."), corrections: ["Rome"] },
      { ...LOOK, corrections: ["Soon"] },
      says("To Rome."),
    ];
    const { requests, send } = await steered(define, replies, {}, options);
    const done = await send("Paris");
    expect(done).toMatchObject({ state: "completed", text: "To Paris.\n\nTo Rome." });
    expect(done.task.status.message?.metadata?.unreadMessageIds).toBeUndefined();
    await send("Thanks");
    const second = ["user: Paris", "assistant: To Paris.", "user: Rome"];
    const third = [...second, ...LOOKED, "user: Soon"];
    expect(requests.slice(1).map(heard)).toEqual([second, third, [...third, "assistant: To Rome.", "user: Thanks"]]);
  });

  test("a correction's files and data reach the model, and a brief turn keeps its words", async () => {
    const correction = ["See", { data: { seats: 2 } }, { raw: "iVBORw0KGgo=", mediaType: "image/png" }];
    const replies = [{ ...LOOK, corrections: [correction] }, says("Ok")];
    const { requests, send } = await steered(define, replies, {
      memory: { tokens: 200 },
      look: () => "long ".repeat(500),
    });
    await send("Paris");
    await send("Thanks");
    expect(heard(requests[1]).at(-1)).toBe('user: See {"seats":2} image_url');
    expect(requests[2]).toMatchObject({ results: [], hasFile: false });
    expect(requests[2].said.join("|")).toMatch(/^Paris\|See\s*\{"seats":2\}\|Ok\|Thanks$/);
  });

  test("a correction waits for an approval, whose link is sent", async () => {
    const links = [];
    const approval = { notify: ({ url }) => void links.push(url) };
    const { agent, requests, send } = await steered(define, [LOOK, says("Ok")], { needsApproval: true, approval });
    const task = await send("Paris");
    await agent.correct(task, "Rome");
    expect(await agent.answerLink(links[0], "yes")).toMatchObject({ state: "completed" });
    expect(heard(requests[1])).toEqual(["user: Paris", ...LOOKED, "user: Rome"]);
  });

  test("at the limit of calls the answer stands, and the correction is reported as unread", async () => {
    const { requests, send } = await steered(define, [{ ...says("Ok"), corrections: ["Again"] }], { calls: 3 });
    const { state, task } = await send("Paris");
    expect([state, requests.length]).toEqual(["completed", 3]);
    expect(task.status.message.metadata.unreadMessageIds).toHaveLength(1);
  });

  test("the limit counts the calls of all rounds", async () => {
    const { requests, send } = await steered(define, [{ ...says("Ok"), corrections: ["Again"] }, LOOK], { calls: 3 });
    expect(await send("Paris")).toMatchObject({ state: "failed", status: expect.stringMatching(/limit/) });
    // A graph's limit is of steps, and a round of the loop takes fewer than a new run.
    expect(requests).toHaveLength(name.startsWith("create") ? 4 : 3);
  });

  test("a second turn waits for the first, and sees it", async () => {
    const slow = gate();
    const { agent, requests } = await steered(define, [{ ...says("One"), after: slow.opened }, says("Two")], {}, {});
    await agent.start("First", { contextId });
    const second = await agent.start("Second", { contextId });
    await expect.poll(() => requests.length, PATIENT).toBeGreaterThan(0);
    slow.open();
    await expect.poll(() => agent.get(second), PATIENT).toMatchObject({ state: "completed" });
    expect(heard(requests[1])).toEqual(["user: First", "assistant: One", "user: Second"]);
  });

  test("both defaults can be turned off", async () => {
    const slow = gate();
    const card = { steerable: false, overlap: "parallel" };
    const { agent, requests } = await steered(define, [{ ...says("Ok"), after: slow.opened }], card, {});
    const tasks = [await agent.start("First", { contextId }), await agent.start("Second", { contextId })];
    await expect.poll(() => requests.length, PATIENT).toBe(2);
    await expect(agent.correct(tasks[0], "Rome")).rejects.toThrow(/not steerable/);
    slow.open();
    for (const task of tasks) expect((await agent.get(task)).state).toBe("completed");
  });

  test("concurrency holds over the model calls of all tasks", async () => {
    const slow = gate();
    const card = { concurrency: { key: "model", max: 1 } };
    const { agent, requests } = await steered(define, [{ ...says("One"), after: slow.opened }, says("Two")], card, {});
    await agent.start("First");
    await expect.poll(() => requests.length, PATIENT).toBe(1);
    const second = await agent.send("Second");
    expect(requests).toHaveLength(1);
    slow.open();
    await expect.poll(() => agent.get(second), PATIENT).toMatchObject({ state: "completed", text: "Two" });
  });

  test("model calls and tool calls each have a rate", async () => {
    const look = vi.fn(() => "found");
    const toolSteps = { rate: { key: "tool", max: 1, per: "1h" }, concurrency: { key: "tools", max: 1 } };
    const card = { look, toolSteps, rate: { key: "model", max: 1, per: "1m" } };
    const { agent, requests, send } = await steered(define, [LOOK, LOOK, says("Ok")], card);
    const task = await send("Paris");
    expect(requests).toHaveLength(1);
    await agent.advance("5m");
    expect([requests.length, look.mock.calls.length]).toEqual([2, 1]);
    await agent.advance("1h");
    expect(await agent.get(task)).toMatchObject({ state: "completed", text: "Ok" });
  });

  test("the definition keeps its schedules, version and skills, and a bad limit is refused", async () => {
    const card = {
      version: "2.0.0",
      schedules: [{ name: "nightly", cron: "0 3 * * *", input: "Tidy up" }],
      skills: [{ id: "look", description: "Looks", asksApproval: true }],
    };
    const { requests, settings } = await modelServer(() => says("Ok"));
    const definition = define(settings, card);
    expect(definition).toMatchObject({ ...card, steerable: true, overlap: "queue" });
    await underTest(definition).fire("nightly");
    expect(requests[0].said).toEqual(["Tidy up"]);
    expect(() => define(settings, { concurrency: 3 })).toThrow(/concurrency.*key, max/);
  });
});

test.each([
  ["AI SDK", (schema) => ({ output: Output.object({ schema }) })],
  ["OpenAI Agents", (outputType) => ({ outputType })],
  ["createAgent", (schema) => ({ responseFormat: providerStrategy(schema), tools: [] })],
])("%s: structured output is that of the last round", async (name, settingsFor) => {
  const replies = [{ ...says('{"city":"Paris"}'), corrections: ["Rome"] }, says('{"city":"Rome"}')];
  const { send } = await steered(FRAMEWORKS[name], replies, { own: settingsFor(z.object({ city: z.string() })) });
  expect(await send("Paris")).toMatchObject({ state: "completed", data: { city: "Rome" } });
});

describe("AI SDK only", () => {
  test("prepareStep sees the corrections", async () => {
    const prepareStep = ({ messages }) => ({ messages: messages.filter(({ role }) => role === "user") });
    const replies = [{ ...LOOK, corrections: ["Rome"] }, LOOK, says("Ok")];
    const { requests, send } = await steered(FRAMEWORKS["AI SDK"], replies, { own: { prepareStep } });
    await send("Paris");
    expect(heard(requests[2])).toEqual(["user: Paris", "user: Rome"]);
  });

  test.each([
    [true, ["user: Rome"]],
    [undefined, []],
  ])("durable(task, { corrections: %s })", async (corrections, added) => {
    const tools = { look: tool({ inputSchema: z.object({}), execute: () => "found" }) };
    const define = (settings) => ({
      steerable: true,
      run: async (task) =>
        void (await generateText(durable(task, { model: sdkModel(settings), tools, prompt: "Paris", corrections }))),
    });
    const { requests, send } = await steered(define, [{ ...LOOK, corrections: ["Rome"] }, LOOK, says("Ok")]);
    await send("Go");
    expect(heard(requests[2])).toEqual(["user: Paris", ...LOOKED, ...added, ...LOOKED]);
  });
});

describe("OpenAI Agents only", () => {
  const define = FRAMEWORKS["OpenAI Agents"];
  const HAND_OFF = { calls: [["transfer_to_Billing", {}]] };

  test.each([LOOK, HAND_OFF, says("Ok")])(
    "the first agent's input guardrails check a correction after %o",
    async (reply) => {
      const execute = vi.fn(async ({ input }) => ({ tripwireTriggered: input === "Rude" }));
      const own = {
        inputGuardrails: [{ name: "manners", execute }],
        handoffs: [new Agent({ name: "Billing", model: "gpt-5" })],
      };
      const { requests, send } = await steered(define, [{ ...reply, corrections: ["Rude"] }, says("Ok")], { own });
      expect((await send("Paris")).state).toBe("rejected");
      expect(execute.mock.calls.map(([{ input }]) => input)).toEqual(["Paris", "Rude"]);
      expect(requests).toHaveLength(1);
    },
  );

  test("a correction outlasts a handoff that removes the tool calls", async () => {
    const own = {
      handoffs: [handoff(new Agent({ name: "Billing", model: "gpt-5" }), { inputFilter: removeAllTools })],
    };
    const { requests, send } = await steered(define, [{ ...LOOK, corrections: ["Rome"] }, HAND_OFF, says("Ok")], {
      own,
    });
    await send("Paris");
    expect(heard(requests[2])).toEqual(["user: Paris", "user: Rome"]);
  });
});

describe("LangGraph only", () => {
  const graphOf = (state, node) => new StateGraph(state).addNode("only", node).addEdge(START, "only").compile();

  test("middleware sees a correction before the model does", async () => {
    const beforeAgent = {
      canJumpTo: ["end"],
      hook: ({ messages }) =>
        messages.at(-1).text === "Rude" ? { messages: [new AIMessage("No.")], jumpTo: "end" } : undefined,
    };
    const own = { middleware: [createMiddleware({ name: "manners", beforeAgent })] };
    const { requests, send } = await steered(FRAMEWORKS.createAgent, [{ ...LOOK, corrections: ["Rude"] }, says("Ok")], {
      own,
    });
    expect(await send("Paris")).toMatchObject({ state: "completed", text: "No." });
    expect(requests).toHaveLength(1);
  });

  test("a correction waits for humanInTheLoopMiddleware", async () => {
    const own = { middleware: [humanInTheLoopMiddleware({ interruptOn: { look: true } })] };
    const { agent, requests, send } = await steered(FRAMEWORKS.createAgent, [LOOK, says("Ok")], { own });
    const task = await send("Paris");
    await agent.correct(task, "Rome");
    expect(await agent.answer(task, "no")).toMatchObject({ state: "completed", text: "Ok" });
    expect(heard(requests[1])).toEqual(["user: Paris", "call", expect.stringMatching(/declined/), "user: Rome"]);
  });

  test("any other graph runs to its end, and then again", async () => {
    const define = (settings) => {
      const model = graphModel(settings);
      const twice = async ({ messages }) => ({
        messages: [await model.invoke(messages), await model.invoke(messages)],
      });
      return fromLangGraph(graphOf(MessagesAnnotation, twice), CARD);
    };
    const { requests, send } = await steered(define, [{ ...says("A"), corrections: ["Rome"] }, says("B")]);
    await send("Paris");
    const again = ["Paris", "A", "B", "Rome"];
    expect(requests.map(({ said }) => said)).toEqual([["Paris"], ["Paris"], again, again]);
  });

  test("a graph is steerable by default only if a correction can be added to its messages", () => {
    const input = () => ({});
    const mapped = (state, card) =>
      fromLangGraph(
        graphOf(state, () => ({})),
        { ...CARD, ...card },
      );
    expect(mapped(MessagesAnnotation, { input })).toMatchObject({ steerable: false, overlap: "queue" });
    expect(mapped(MessagesAnnotation, { input, steerable: true }).steerable).toBe(true);
    expect(mapped(Annotation.Root({ messages: Annotation() }), {}).steerable).toBe(false);
    const topic = Annotation.Root({ topic: Annotation() });
    expect(() => mapped(topic, { input, output: String, steerable: true })).toThrow(/cannot be steerable/);
  });
});
