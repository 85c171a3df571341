import { text } from "node:stream/consumers";
import { createOpenAI } from "@ai-sdk/openai";
import { trace } from "@opentelemetry/api";
import { tool } from "ai";
import { defineAgent } from "errand";
import { fromAiSdk } from "errand/ai-sdk";
import { fromExecutor } from "errand/integrations";
import { expect, test, vi } from "vitest";
import { z } from "zod";
import { DEMO_TOKEN } from "../../src/demo/agents.ts";
import { openTracer } from "../../src/telemetry/open-tracer.ts";
import { readTraceContext } from "../../src/telemetry/trace-context.ts";
import { connected } from "../client/support/clients.ts";
import { listen } from "../client/support/sockets.ts";
import { CARD, executorOf } from "../executor/executors.ts";
import { agentOf, operated } from "../operator/support.ts";
import { modelServer } from "../support/models.ts";
import { errand, listening, tempDir } from "../support/process.ts";
import { rpc } from "../support/rpc.ts";
import { serveForTest } from "../support/server.ts";
import { newLocation, ON_POSTGRES } from "../support/stores.ts";

const TRACE = "0af7651916cd43dd8448eb211c80319c";
const CALLER_SPAN = "b7ad6b7169203331";
const HEADERS = { traceparent: `00-${TRACE}-${CALLER_SPAN}-01`, tracestate: "shop=1" };

/** An OTLP receiver. `env` points a server at it. */
async function collector() {
  const bodies = [];
  const { url } = await listen(async (request, response) => {
    bodies.push(await text(request));
    response.writeHead(200, { "content-type": "application/json" }).end("{}");
  });
  const env = {
    OTEL_EXPORTER_OTLP_ENDPOINT: url,
    OTEL_EXPORTER_OTLP_PROTOCOL: "http/json",
    OTEL_BSP_SCHEDULE_DELAY: "20",
  };
  const spans = () =>
    bodies.flatMap((body) => JSON.parse(body).resourceSpans[0].scopeSpans.flatMap((scope) => scope.spans));
  /** Each span as the names from its root down. A parent that never arrived is its id. */
  const paths = () => {
    const byId = new Map(spans().map((span) => [span.spanId, span]));
    const pathOf = ({ name, parentSpanId: id }) =>
      id ? `${byId.has(id) ? pathOf(byId.get(id)) : id} > ${name}` : name;
    return spans().map(pathOf).sort();
  };
  return { env, bodies, spans, paths, use: () => Object.entries(env).map((entry) => vi.stubEnv(...entry)) };
}

// The demo has a SQLite store of its own, whatever the project.
test.skipIf(ON_POSTGRES)(
  "the support chain is one connected trace through a kill in its pause, and nothing has its words or its token",
  async () => {
    const otlp = await collector();
    const cwd = tempDir();
    const admin = "planted-admin-token".padEnd(32, "0");
    const env = { ...otlp.env, ERRAND_LOG: "debug", ERRAND_ADMIN_TOKEN: admin, OTEL_SERVICE_NAME: "desk" };
    const boot = () =>
      listening(errand(["demo", "--port", "0", "--workbench-port", "0", "--console-port", "0"], { cwd, env }));
    const support = ({ url }) => rpc(`${url}/agents/support`, { authorization: `Bearer ${DEMO_TOKEN}` });
    const first = await boot();
    const { id: taskId } = await support(first).send("planted-words: I need it tomorrow");
    await expect.poll(otlp.paths).toContain("SendMessage");
    await first.kill();

    const second = await boot();
    await support(second).send("yes", { taskId });
    const done = await support(second).send({ text: "yes" }, { taskId });
    expect(done.status.state).toBe("TASK_STATE_COMPLETED");
    const [, consoleUrl] = await second.printed(/Console +(\S+)/);
    const metrics = await (
      await fetch(`${consoleUrl}/metrics`, { headers: { authorization: `Bearer ${admin}` } })
    ).text();
    await second.kill("SIGTERM");

    const [parent, child] = [
      "SendMessage > task support",
      'SendMessage > task support > delegate "trace" > task logistics',
    ];
    expect(otlp.paths()).toEqual(
      [
        "SendMessage",
        parent,
        `${parent} > SendMessage`,
        `${parent} > SendMessage`,
        `${parent} > approve "rebook"`,
        `${parent} > delegate "trace"`,
        `${parent} > step "book"`,
        child,
        `${child} > step "look up"`,
        `${child} > artifact "findings"`,
        `${child} > approve "confirm address"`,
      ].sort(),
    );
    const [traceId, ...others] = new Set(otlp.spans().map((span) => span.traceId));
    expect(others).toEqual([]);
    expect(otlp.bodies[0]).toContain('"desk"');

    const log = first.output.stderr + second.output.stderr;
    const lines = log
      .trim()
      .split("\n")
      .map((line) => JSON.parse(line));
    expect(lines.find((line) => line.agent === "logistics" && line.state === "completed")).toMatchObject({
      traceId,
      parentTaskId: taskId,
    });
    expect(metrics).toContain('errand_cost_total{agent="support"');
    expect(log + otlp.bodies.join() + metrics).not.toMatch(new RegExp(`planted|Harbour|${DEMO_TOKEN}`));
  },
);

test.for(["jsonrpc", "rest", "grpc"])(
  "with tracing off, the context from %s goes on to a child and a webhook",
  async (transport) => {
    const heard = [];
    const hook = await listen((request, response) => {
      heard.push(request.headers);
      response.end();
    });
    const asked = [];
    const authenticate = ({ headers }) => asked.push(Object.fromEntries(headers)) && { subject: "parent" };
    const child = await serveForTest(defineAgent({ name: "Child", description: "d", run: () => "done" }), {
      authenticate,
    });
    const parent = defineAgent({
      name: "Parent",
      description: "d",
      run: async (task) => (await task.delegate("ask", child.url, "go")).text,
    });
    const { url, logs } = await serveForTest(parent, { allowOutbound: ["127.0.0.1"] });
    const client = await connected(url, { transport, headers: HEADERS });
    await client.send("go", { pushConfig: { url: hook.url } });

    const passedOn = {
      traceparent: expect.stringMatching(new RegExp(`^00-${TRACE}-(?!${CALLER_SPAN})\\w{16}-01$`)),
      tracestate: "shop=1",
    };
    expect(asked[0]).toMatchObject(passedOn);
    await expect.poll(() => heard[0]).toMatchObject(passedOn);
    expect(new Set([...logs, ...child.logs].filter((line) => line.taskId).map((line) => line.traceId))).toEqual(
      new Set([TRACE]),
    );

    // Or the child's own sampler would take it for a decision not to record.
    await rpc(url).send("with no trace");
    expect(asked.at(-1).traceparent).toBeUndefined();
  },
);

test("attempts, sleeps, webhooks and the agent's own spans are in the trace, across a restart and a socket", async () => {
  const otlp = await collector();
  otlp.use();
  const hook = await listen((_, response) => response.end());
  const child = await serveForTest(defineAgent({ name: "Child", description: "d", run: () => "done" }));
  const agent = defineAgent({
    name: "Parent",
    description: "d",
    async run(task) {
      await task.ask("go on", "Go on?");
      const flaky = ({ attempt }) => {
        if (attempt === 1) throw new RangeError("planted");
        trace.getTracer("mine").startSpan("query").end();
      };
      await task.step("flaky", flaky, { retries: 1, backoff: 1 });
      await task.sleep("nap", 5);
      await task.delegate("ask", child.url, "go");
    },
  });
  const options = { store: newLocation({ lasts: true }), allowOutbound: ["127.0.0.1"] };
  const before = await serveForTest(agent, options);
  const { id: taskId } = await rpc(before.url, HEADERS).send("go");
  await before.close();
  const api = rpc((await serveForTest(agent, options)).url);
  await api.call("CreateTaskPushNotificationConfig", { taskId, url: hook.url });
  await api.send("yes", { taskId });

  const task = `${CALLER_SPAN} > SendMessage > task parent`;
  const expected = [
    'ask "go on"',
    'step "flaky" > query',
    'sleep "nap"',
    "webhook",
    'delegate "ask" > task child',
    'delegate "ask" > SendStreamingMessage',
  ];
  await expect.poll(otlp.paths).toEqual(expect.arrayContaining(expected.map((path) => `${task} > ${path}`)));
  const attempts = otlp.spans().filter(({ name }) => name === 'step "flaky"');
  expect(attempts.map(({ status }) => status.code)).toEqual([2, 0]);
  expect(otlp.bodies.join()).toContain("RangeError");
  expect(otlp.bodies.join()).not.toContain("planted");
});

test("a task that its operator resumes goes on in the failed one's trace", async () => {
  const otlp = await collector();
  otlp.use();
  let calls = 0;
  const pay = () => (calls++ === 0 ? Promise.reject(new Error("Bank down")) : 1);
  const { ann, call } = await operated(agentOf("Desk", async (task) => void (await task.step("pay", pay))));
  await call(`tasks/${(await ann.send("go")).id}/resume`, {});
  await expect.poll(otlp.paths).toContain('SendMessage > task desk > task desk > step "pay"');
});

test("a delegation that made no child has its error, and an executor's own words are none", async () => {
  const otlp = await collector();
  otlp.use();
  const executor = executorOf((out) => {
    out.open();
    out.status("FAILED", "No", { message: { metadata: { code: "planted words" } } });
  });
  const desk = agentOf("Desk", async (task) => void (await task.delegate("ask", "nobody", "go")));
  const { ann, as } = await operated([desk, fromExecutor(executor, CARD)]);
  await Promise.all([ann.send("go"), as("ann", "clerk").send("go")]);
  const errorOf = (wanted) =>
    otlp
      .spans()
      .find(({ name }) => name === wanted)
      ?.attributes.find(({ key }) => key === "error.type")?.value.stringValue;
  await expect.poll(() => ['delegate "ask"', "task clerk"].map(errorOf)).toEqual(["UNKNOWN_AGENT", "FAILED"]);
});

test("tracing is off unless it is asked for, and a protocol that it lacks gets a warning", async () => {
  const endpoint = { OTEL_EXPORTER_OTLP_ENDPOINT: "http://127.0.0.1:1" };
  for (const env of [{}, { ...endpoint, OTEL_SDK_DISABLED: "TRUE" }, { ...endpoint, OTEL_TRACES_EXPORTER: "none" }]) {
    expect(await openTracer(env)).toBeUndefined();
  }
  for (const entry of Object.entries({ ...endpoint, OTEL_EXPORTER_OTLP_PROTOCOL: "grpc" })) vi.stubEnv(...entry);
  const { warnings } = await serveForTest({ name: "Echo", description: "d", run: () => "ok" });
  expect(warnings).toMatchObject([{ protocol: "grpc", message: expect.stringContaining("http/protobuf") }]);
});

test("spans go as protobuf by default", async () => {
  const types = [];
  const { url } = await listen((request, response) => {
    types.push([request.url, request.headers["content-type"]]);
    response.end();
  });
  vi.stubEnv("OTEL_EXPORTER_OTLP_ENDPOINT", url);
  const tracer = await openTracer(process.env);
  tracer.start("one", {}).end();
  await tracer.close();
  expect(types).toEqual([["/v1/traces", "application/x-protobuf"]]);
});

test.for([
  [`00-${"0".repeat(32)}-${CALLER_SPAN}-01`, undefined],
  [`ff-${TRACE}-${CALLER_SPAN}-01`, undefined],
  [`00-${TRACE}-${CALLER_SPAN}`, undefined],
  [`01-${TRACE}-${CALLER_SPAN}-01-later`, { traceparent: HEADERS.traceparent }],
])("the traceparent %s", ([given, read]) => {
  expect(readTraceContext((name) => (name === "traceparent" ? given : "é"))).toEqual(read);
});

test("model and tool calls have spans by the GenAI conventions, with no content", async () => {
  const traces = await collector();
  traces.use();
  const { settings } = await modelServer(({ number }) =>
    number === 1 ? { calls: [["find", { what: "private" }]] } : { text: ["private"] },
  );
  const tools = { find: tool({ inputSchema: z.object({ what: z.string() }), execute: () => "private" }) };
  const agent = fromAiSdk({ name: "Desk", description: "Finds", model: createOpenAI(settings)("gpt-5"), tools });
  const server = await serveForTest(agent);
  await rpc(server.url).send("private");
  await server.close();
  const attributesOf = (name) => {
    const { attributes } = traces.spans().find((span) => span.name === name);
    return Object.fromEntries(attributes.map(({ key, value }) => [key, Object.values(value)[0]]));
  };
  expect(attributesOf("chat gpt-5")).toMatchObject({
    "gen_ai.operation.name": "chat",
    "gen_ai.provider.name": "openai",
    "gen_ai.usage.input_tokens": 100,
    "gen_ai.usage.output_tokens": 10,
  });
  expect(attributesOf("execute_tool find")).toMatchObject({
    "gen_ai.tool.name": "find",
    "gen_ai.tool.call.id": "call_1_0",
  });
  expect(traces.bodies.join()).not.toContain("private");
});
