import { fileURLToPath } from "node:url";
import {
  Agent,
  applyPatchTool,
  handoff,
  hostedMcpTool,
  MCPServerStdio,
  OpenAIChatCompletionsModel,
  OpenAIProvider,
  setTraceProcessors,
  setTracingDisabled,
  tool,
  withTrace,
} from "@openai/agents";
import { SandboxAgent } from "@openai/agents/sandbox";
import { fromOpenAiAgent } from "errand/openai-agents";
import { describe, expect, onTestFinished, test, vi } from "vitest";
import { z } from "zod";
import { MODES, underTest } from "../support/agent.ts";
import { modelServer } from "../support/models.ts";
import { rpc, textOf } from "../support/rpc.ts";
import { gate, serveForTest } from "../support/server.ts";

vi.hoisted(() => {
  process.env.OPENAI_AGENTS_DISABLE_TRACING = "1";
});
// This removes the exporter too.
setTraceProcessors([]);

const CARD = { description: "An agent under test" };
const DONE = { text: ["Done."] };
const calling = (name, input = {}) => ({ calls: [[name, input]] });
const agentWith = (config = {}) => new Agent({ name: "Desk", model: "gpt-5", ...config });
const toolOf = (name, execute, more = {}) =>
  tool({ name, description: name, parameters: z.object({}), execute, ...more });
const guardrail = (name, trips) => ({
  name,
  execute: async (given) => ({ tripwireTriggered: await trips(given), outputInfo: "private verdict" }),
});
const costOf = ({ task }) => Object.values(task.metadata ?? {})[0]?.cost;
const codeOf = ({ task }) => task.status.message.metadata.code;

/** `replies` are those of the model, in order. The last is repeated. */
async function scripted(replies, api = "responses") {
  const { requests, settings } = await modelServer(({ number }) => replies[number - 1] ?? replies.at(-1));
  return { requests, modelProvider: new OpenAIProvider({ ...settings, useResponses: api === "responses" }) };
}

async function loop(replies, config = {}, card = {}, { api = "responses", ...options } = {}) {
  const { requests, modelProvider } = await scripted(replies, api);
  const definition = fromOpenAiAgent(config instanceof Agent ? config : agentWith(config), {
    ...CARD,
    modelProvider,
    ...card,
  });
  return { requests, agent: underTest(definition, { crashAfterEachOperation: true, ...options }) };
}

describe.each(["responses", "chat"])("on %s", (api) => {
  test("a refusal is retried by the step alone, and a broken stream's text is taken back", async () => {
    const broken = ["close", "reset", "error"].map((stop) => ({ text: ["Half"], stop }));
    const replies = [{ status: 429, headers: { "retry-after": "600" } }, { status: 503 }, ...broken, DONE];
    const { agent, requests } = await loop(replies, {}, {}, { api });
    const task = await agent.send("go");
    await agent.advance("599s");
    expect(requests).toHaveLength(1);
    await agent.advance("2m");
    expect(await agent.get(task)).toMatchObject({ state: "completed", text: "Done." });
    expect(requests).toHaveLength(6);
  });

  test.each([
    [{ text: ["Half"], finish: "length" }, /cut off/],
    [{ finish: "length" }, /cut off/],
    [{ text: ["Half"], finish: "filter" }, /filtered/],
    [{ status: 400 }, /The agent failed/],
  ])("%o after a first answer fails the task", async (reply, status) => {
    const replies = [{ text: ["One."], ...calling("any") }, reply];
    const { agent, requests } = await loop(replies, { tools: [toolOf("any", () => 1)] }, {}, { api });
    const failed = await agent.send("go");
    expect(failed).toMatchObject({ state: "failed", status: expect.stringMatching(status) });
    expect(failed.task.artifacts[0].metadata).toEqual({ incomplete: true });
    expect(requests).toHaveLength(2);
  });

  test("files go in, and an outputType comes out as data", async () => {
    const outputType = z.object({ total: z.number() });
    const { agent, requests } = await loop(
      [{ text: ['{"total"', ":12}"] }, { text: ["{}"] }],
      { outputType },
      {},
      { api },
    );
    const files = [
      { raw: "iVBORw0KGgo=", mediaType: "image/png" },
      { raw: btoa("%PDF"), mediaType: "application/pdf" },
      { raw: btoa("1,2"), filename: "a.csv" },
    ];
    expect(await agent.send(["Sum it", ...files])).toMatchObject({ state: "completed", text: "", data: { total: 12 } });
    expect(requests).toMatchObject([{ hasFile: true, said: [expect.stringContaining("1,2")] }]);
    expect(JSON.stringify(requests[0].body)).toContain('"filename":"file.pdf"');
    expect(await agent.send("Again")).toMatchObject({ state: "failed", status: expect.stringMatching(/outputType/) });
  });

  test("the text of a model object streams as it comes, and its tokens have its price", async () => {
    const rest = gate();
    const { modelProvider, requests } = await scripted(
      [{ text: ["First ", rest.opened, "second"], usage: [2000, 100] }],
      api,
    );
    const desk = agentWith({ model: await modelProvider.getModel("small"), instructions: "Be brief." });
    const small = { currency: "USD", input: 1, output: 5 };
    const prices = api === "chat" ? small : (model) => ({ small })[model];
    const caller = rpc((await serveForTest(fromOpenAiAgent(desk, { ...CARD, prices }))).url);
    const events = [];
    for await (const event of caller.stream("go")) {
      events.push(event);
      if (event.artifactUpdate) rest.open();
    }
    const chunks = events.flatMap(({ artifactUpdate: chunk }) => (chunk ? textOf(chunk.artifact) : []));
    expect(chunks.join("|")).toBe("First |second|");
    expect(costOf({ task: await caller.get(events[0].task.id) })).toEqual({ tokens: 2100, USD: 0.0025 });
    expect(requests[0].system).toBe("Be brief.");
  });

  test("a later turn begins with the first agent, which gets the earlier turns", async () => {
    const billing = agentWith({ name: "Billing", instructions: "Bill.", tools: [toolOf("find", () => "found")] });
    const checked = [];
    const inputGuardrails = [guardrail("any", ({ input }) => void checked.push(input))];
    const desk = agentWith({ instructions: "Sort.", handoffs: [billing], inputGuardrails });
    billing.handoffs.push(desk);
    const replies = [calling("transfer_to_Billing"), calling("find"), { text: ["Billed."] }, DONE];
    const { agent, requests } = await loop(replies, desk, {}, { api });
    await agent.send("one", { contextId: "chat" });
    await agent.send("two", { contextId: "chat" });
    await agent.send("elsewhere");
    expect(requests.map(({ system }) => system)).toEqual(["Sort.", "Bill.", "Bill.", "Sort.", "Sort."]);
    expect(requests.slice(3)).toMatchObject([
      { said: ["one", "Billed.", "two"], results: ['{"assistant":"Billing"}', "found"] },
      { said: ["elsewhere"] },
    ]);
    expect(checked).toEqual(["one", "two", "elsewhere"]);
  });
});

test("reasoning and tool results show only when asked for, and the run context never does", async () => {
  const modelOf = () => {
    const call = { type: "function_call", callId: "1", name: "find", arguments: "{}" };
    const message = {
      type: "message",
      role: "assistant",
      status: "completed",
      content: [{ type: "output_text", text: "Done." }],
    };
    const outputs = [call, message];
    return {
      async *getStreamedResponse() {
        yield { type: "model", event: { type: "response.reasoning_summary_text.delta", delta: "Hmm" } };
        yield { type: "response_done", response: { id: "1", usage: {}, output: [outputs.shift()] } };
      },
    };
  };
  const find = toolOf("find", (_, { context }) => {
    context.note = "Secret";
    return { place: "Leeds" };
  });
  const told = async (show) => {
    const { agent } = await loop([], { model: modelOf(), tools: [find] }, { show });
    const events = JSON.stringify(await agent.events(await agent.send("go")));
    return ["Running find", "Done.", "Leeds", "Hmm", "Secret"].filter((text) => events.includes(text));
  };
  expect(await told(undefined)).toEqual(["Running find", "Done."]);
  expect(await told({ reasoning: true, toolResults: true })).toEqual(["Running find", "Done.", "Leeds", "Hmm"]);
});

test.each(MODES)("each callback runs once, and its changes to the context are kept, %s", async (_, mode) => {
  const calls = [];
  const noting = (name, value) => () => {
    calls.push(name);
    return value;
  };
  const allow = (name) => [{ name, run: noting(name, { behavior: { type: "allow" } }) }];
  const pay = toolOf("pay", (_input, { context }) => `${context.db.read()} ${context.log} ${"draft" in context}`, {
    isEnabled: noting("isEnabled", true),
    needsApproval: noting("needsApproval", true),
    inputGuardrails: allow("tool input"),
    outputGuardrails: allow("tool output"),
  });
  const billing = agentWith({
    name: "Billing",
    instructions: ({ context }) => noting("instructions", `Seen: ${context.log}`)(),
    tools: [pay],
    outputGuardrails: [guardrail("out", noting("output", false))],
    toolUseBehavior: noting("toolUseBehavior", { isFinalOutput: false }),
  });
  const onHandoff = ({ context }, { why }) => {
    context.log.push(why);
    delete context.draft;
    calls.push("onHandoff");
  };
  const desk = agentWith({
    inputGuardrails: [guardrail("in", noting("input", false))],
    handoffs: [
      handoff(billing, {
        onHandoff,
        inputType: z.object({ why: z.string() }),
        isEnabled: noting("may hand off", true),
      }),
    ],
  });
  desk.on("agent_start", ({ context }) => context.log.push("began"));
  desk.on("agent_handoff", (_context, next) => calls.push(`handoff ${next === billing}`));
  for (const event of ["agent_start", "agent_tool_start", "agent_tool_end", "agent_end"])
    billing.on(event, noting(event));

  const replies = [{ text: ["Wait."], ...calling("transfer_to_Billing", { why: "late" }) }, calling("pay"), DONE];
  const context = () => ({ log: [], draft: 1, db: { read: () => "row" } });
  const { agent, requests } = await loop(replies, desk, { context }, mode);
  expect(await agent.answer(await agent.send("go"), "yes")).toMatchObject({
    state: "completed",
    text: "Wait.\n\nDone.",
  });
  expect(requests[2]).toMatchObject({
    system: "Seen: began,late",
    results: [expect.anything(), "row began,late false"],
  });
  expect(calls).toEqual([
    ...["input", "may hand off", "onHandoff", "handoff true", "agent_start", "isEnabled", "instructions"],
    ...["needsApproval", "tool input", "agent_tool_start", "tool output", "agent_tool_end", "toolUseBehavior"],
    ...["isEnabled", "instructions", "output", "agent_end"],
  ]);
  expect([billing.tools, agent.logs]).toEqual([[pay], []]);
});

test("a change to the context that cannot be recorded fails the task", async () => {
  const tools = [toolOf("any", (_, { context }) => Object.assign(context, { user: new (class User {})() }) && "ok")];
  const { agent } = await loop([calling("any"), DONE], { tools });
  expect((await agent.send("go")).status).toMatch(/field "user".*cannot be recorded/);
});

describe("a guardrail that trips", () => {
  test("on the input rejects the task before any model call", async () => {
    const inputGuardrails = [
      { ...guardrail("topic", () => new Promise((done) => setImmediate(done, true))), runInParallel: true },
    ];
    const { agent, requests } = await loop([DONE], { inputGuardrails });
    expect(await agent.send("go")).toMatchObject({
      state: "rejected",
      status: 'The guardrail "topic" refused the message.',
    });
    expect(requests).toEqual([]);
  });

  test("on the output keeps the text from the caller and from memory", async () => {
    const outputGuardrails = [guardrail("leaks", ({ agentOutput }) => agentOutput.includes("private"))];
    const replies = [{ text: ["private aside"], ...calling("any") }, { text: ["private answer"] }, DONE];
    const { agent, requests } = await loop(replies, { outputGuardrails, tools: [toolOf("any", () => 1)] });
    const failed = await agent.send("one", { contextId: "chat" });
    expect(failed).toMatchObject({ state: "failed", status: 'The guardrail "leaks" withheld the answer.' });
    expect(JSON.stringify(await agent.events(failed))).not.toContain("private");
    expect([(await agent.send("two", { contextId: "chat" })).text, requests[2].said]).toEqual(["Done.", ["two"]]);
  });

  test("on a tool's input stops the tool", async () => {
    const execute = vi.fn();
    const inputGuardrails = [{ name: "limit", run: async () => ({ behavior: { type: "throwException" } }) }];
    const { agent } = await loop([calling("pay"), DONE], { tools: [toolOf("pay", execute, { inputGuardrails })] });
    expect((await agent.send("go")).status).toBe('The guardrail "limit" stopped the tool "pay".');
    expect(execute).not.toHaveBeenCalled();
  });
});

test("bad arguments, a tool's error and a declined call go back to the model", async () => {
  const paid = [];
  const pay = toolOf("pay", ({ amount }) => `paid ${paid.push(amount)}`, {
    parameters: z.object({ amount: z.number() }),
    needsApproval: async (_, { amount }) => amount > 10,
  });
  const broken = toolOf("broken", () => Promise.reject(new Error("No line")), {
    errorFunction: (_, error) => error.message,
  });
  const slow = toolOf("slow", () => new Promise(() => {}), { timeoutMs: 5 });
  const payments = [{ amount: "lots" }, "{oops", { amount: 5 }, { amount: 50 }, { amount: 60 }];
  const calls = [...payments.map((input) => ["pay", input]), ["broken", {}], ["slow", {}], ["missing", {}]];
  const { agent, requests } = await loop([{ calls }, DONE], { tools: [pay, broken, slow] });
  const first = await agent.send("go");
  expect(first.status).toMatch(/^Run pay with these arguments\?\s+\{\s+"amount": 50/);
  const second = await agent.answer(first, { data: { approved: false, note: "Too much" } });
  expect(await agent.answer(second, "yes")).toMatchObject({ state: "completed", text: "Done." });
  expect(paid).toEqual([5, 60]);
  const told = [
    /error occurred/,
    /valid JSON/,
    /paid 1/,
    /declined.*Too much/,
    /paid 2/,
    /No line/,
    /timed out/,
    /missing/,
  ];
  expect(requests[1].results).toEqual(told.map((text) => expect.stringMatching(text)));
});

test("toolSteps retries a tool whose error the framework caught, with the same call id", async () => {
  const ids = [];
  const flaky = toolOf("flaky", (_input, _context, { toolCall }) =>
    ids.push(toolCall.callId) === 1 ? Promise.reject(new Error("Busy")) : { at: new Date(0) },
  );
  const { agent, requests } = await loop([calling("flaky"), DONE], { tools: [flaky] }, { toolSteps: { retries: 1 } });
  await agent.send("go");
  await agent.advance("1m");
  expect([ids, requests[1].results]).toEqual([["call_1_0", "call_1_0"], ['{"at":"1970-01-01T00:00:00.000Z"}']]);
});

test("a tool's image reaches the model", async () => {
  const photo = toolOf("photo", () => ({
    type: "image",
    image: { data: Uint8Array.of(1, 2, 3), mediaType: "image/png" },
  }));
  const { agent, requests } = await loop([calling("photo"), DONE], { tools: [photo] });
  await agent.send("go");
  expect(JSON.stringify(requests[1].body)).toContain("data:image/png;base64,AQID");
});

test("a tool's result can be the answer, but not its failure", async () => {
  const tools = [toolOf("find", () => "Leeds"), toolOf("broken", () => Promise.reject(new Error("No line")))];
  const replies = [{ text: ["Looking."], ...calling("find") }, calling("broken")];
  const { agent } = await loop(replies, { tools, toolUseBehavior: "stop_on_first_tool" });
  expect(await agent.send("go")).toMatchObject({ state: "completed", text: "Looking.\n\nLeeds" });
  expect(await agent.send("go")).toMatchObject({
    state: "failed",
    status: expect.stringMatching(/tool that gives the answer/),
  });
});

test("an MCP server is listed once, and each of its calls is made once", async () => {
  const toolFilter = vi.fn(async (_, { name }) => name === "stock");
  const args = [fileURLToPath(new URL("agents/openai-agents-mcp.mjs", import.meta.url))];
  const server = new MCPServerStdio({
    command: process.execPath,
    args,
    toolFilter,
    cacheToolsList: true,
    clientSessionTimeoutSeconds: 30,
  });
  onTestFinished(() => server.close());
  await server.connect();
  const listTools = vi.spyOn(server, "listTools");
  const replies = [calling("stock", { item: "vase" }), calling("stock", { item: "lamp" }), DONE];
  const { agent, requests } = await loop(replies, { mcpServers: [server] });
  expect((await agent.send("go")).state).toBe("completed");
  expect(requests[2].results.join()).toMatch(/vase is call 1.*lamp is call 2/);
  expect(requests[2].body.tools.map(({ name }) => name)).toEqual(["stock"]);
  expect([listTools.mock.calls.length, toolFilter.mock.calls.length]).toEqual([1, 6]);
});

describe("an agent as a tool", () => {
  const parentOf = (tools) => ({
    tools: [agentWith({ name: "Child", model: "small", tools }).asTool({ toolName: "child" })],
  });

  test("runs once and in private, and its tokens have its own price", async () => {
    const prices = (model) => ({ currency: "USD", input: model === "small" ? 1000 : 0, output: 0 });
    const replies = [calling("child", { input: "Where?" }), { text: ["Leeds"] }, DONE];
    const { agent, requests } = await loop(replies, parentOf([]), { prices });
    const done = await agent.send("go");
    expect([done.text, requests.length, requests[2].results]).toEqual(["Done.", 3, ["Leeds"]]);
    expect(costOf(done)).toEqual({ tokens: 330, USD: 0.1 });
  });

  test("fails the task if it needs an approval", async () => {
    const execute = vi.fn();
    const replies = [calling("child", { input: "Pay" }), calling("pay"), DONE];
    const { agent, requests } = await loop(replies, parentOf([toolOf("pay", execute, { needsApproval: true })]));
    expect((await agent.send("go")).status).toMatch(/"child" runs an agent whose tool "pay" needs approval.*handoff/);
    expect([requests.length, execute.mock.calls]).toEqual([2, []]);
  });
});

describe("what ends the task does not go to the model", () => {
  const tools = [toolOf("any", () => 1)];

  test("an approval's timeout", async () => {
    const config = { tools: [toolOf("any", () => 1, { needsApproval: true })] };
    const { agent, requests } = await loop([calling("any"), DONE], config, { approval: { timeout: "1h" } });
    const task = await agent.send("go");
    await agent.advance("2h");
    expect([codeOf(await agent.get(task)), requests.length]).toEqual(["TIMEOUT", 1]);
  });

  test("a declined credential", async () => {
    const context = async (task) => ({ key: await task.requireAuth("key", "Your key?") });
    const { agent, requests } = await loop([DONE], {}, { context });
    expect([codeOf(await agent.answer(await agent.send("go"), "no")), requests.length]).toEqual(["DECLINED", 0]);
  });

  test("a budget", async () => {
    const { agent, requests } = await loop([calling("any")], { tools }, { budget: { tokens: 200 } });
    expect([codeOf(await agent.send("go")), requests.length]).toEqual(["BUDGET_EXCEEDED", 2]);
  });

  test("maxTurns", async () => {
    const { agent, requests } = await loop([calling("any")], { tools }, { maxTurns: 3 });
    expect([(await agent.send("go")).status, requests.length]).toEqual([expect.stringMatching(/3 calls.*maxTurns/), 3]);
  });

  test("the error of a tool with errorFunction: null", async () => {
    const raising = toolOf("any", () => Promise.reject(new Error("No line")), { errorFunction: null });
    const { agent, requests } = await loop([calling("any"), DONE], { tools: [raising] });
    expect([(await agent.send("go")).state, requests.length]).toEqual(["failed", 1]);
  });

  test("a cancel, which aborts the tool", async () => {
    let signal;
    const waiting = toolOf("any", (_input, _context, details) => new Promise(() => ({ signal } = details)));
    const { agent, requests } = await loop([calling("any"), DONE], { tools: [waiting] });
    const task = await agent.start("go");
    await expect.poll(() => signal).toBeDefined();
    expect((await agent.cancel(task)).state).toBe("canceled");
    await expect.poll(() => signal.aborted).toBe(true);
    expect(requests).toHaveLength(1);
  });
});

test("the framework traces nothing of a task, even with its tracing on", async () => {
  const traced = [];
  const note = async (item) => void traced.push(item.name ?? item.spanData.type);
  const ignore = async () => {};
  setTraceProcessors([
    {
      onTraceStart: note,
      onSpanStart: note,
      onTraceEnd: ignore,
      onSpanEnd: ignore,
      shutdown: ignore,
      forceFlush: ignore,
    },
  ]);
  setTracingDisabled(false);
  onTestFinished(() => setTracingDisabled(true));
  const { agent } = await loop([calling("any"), DONE], { tools: [toolOf("any", () => 1)] });
  await agent.send("go");
  await withTrace("outside", ignore);
  expect(traced).toEqual(["outside"]);
});

const hosted = hostedMcpTool({ serverLabel: "crm", serverUrl: "http://127.0.0.1:1", requireApproval: "always" });

test.each([
  [/needs an Agent/, { name: "Desk" }, CARD],
  [
    /"Billing".*hosted MCP server "crm"/,
    agentWith({ handoffs: [handoff(agentWith({ name: "Billing", tools: [hosted] }))] }),
    CARD,
  ],
  [/"apply_patch".*function tool/, agentWith({ tools: [applyPatchTool({ editor: {} })] }), CARD],
  [/a sandbox/, new SandboxAgent({ name: "Desk" }), CARD],
  [/modelSettings.retry.*retries/, agentWith({ modelSettings: { retry: { maxRetries: 2 } } }), CARD],
  [/modelSettings.timeoutMs.*callTimeout/, agentWith({ modelSettings: { timeoutMs: 5 } }), CARD],
  [/hides its name/, agentWith({ model: new OpenAIChatCompletionsModel({}, "small") }), { ...CARD, prices() {} }],
  [/needs a description/, agentWith(), undefined],
  [/context must be a function/, agentWith(), { ...CARD, context: {} }],
  [/maxTurns/, agentWith(), { ...CARD, maxTurns: 0 }],
  [/session/, agentWith(), { ...CARD, session: {} }],
])("%s is said at the start", (message, agent, card) => {
  expect(() => fromOpenAiAgent(agent, card)).toThrow(message);
});

test("the name and the description default to the agent's", () => {
  const definition = fromOpenAiAgent(agentWith({ handoffDescription: "Sorts mail" }));
  expect(definition).toMatchObject({ name: "Desk", description: "Sorts mail" });
});
