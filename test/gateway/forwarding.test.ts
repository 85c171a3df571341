import { describe, expect, test } from "vitest";
import { readUntil } from "../bindings/support/callers.ts";
import { connected, Transcript } from "../client/support/clients.ts";
import { agentMessage, asking, task as mockTask } from "../client/support/mock.ts";
import { ROUTES } from "../client/support/script.ts";
import { listen } from "../client/support/sockets.ts";
import { agentOf, mockChild, statusText } from "../delegation/support.ts";
import { collect, textOf, userMessage } from "../support/rpc.ts";
import { gate, serveForTest } from "../support/server.ts";
import { cardOf, gatewayOf, OFFICIAL, skills, upstreamOf, withTokens } from "./support.ts";

describe.each(OFFICIAL)("before $name", ({ start }) => {
  const setUp = async (options = {}) => {
    const upstream = await start();
    const gateway = await gatewayOf(`agents:\n  clerk:\n    url: ${upstream.url}\n`, options);
    return { upstream, gateway, clerk: gateway.at("clerk") };
  };

  test("every binding and 0.3 get a signed card, a reply, a question and each ending as the upstream gave it", async () => {
    const { gateway } = await setUp({ grpcPort: 0 });
    const { keys } = await (await fetch(`${gateway.url}/.well-known/jwks.json`)).json();
    const scene = async ({ options }) => {
      const client = await connected(`${gateway.url}/agents/clerk`, { ...options, verifyCard: { jwks: keys[0] } });
      const questions = [];
      const onInput = ({ text }) => questions.push(text) && "Hull";
      const results = await Promise.all(
        ["hello", "ask", "fail", "reject"].map((text) => client.send(text, { onInput })),
      );
      expect(results).toMatchObject([
        { state: "replied", text: "Hello to you" },
        { state: "completed", task: { artifacts: [{ artifactId: "a1", name: "result" }] }, text: "To Hull" },
        { state: "failed", status: "Out of stock" },
        { state: "rejected", status: "Not today" },
      ]);
      expect(questions).toEqual(["Which depot?"]);
    };
    await Promise.all(ROUTES.map(scene));
  });

  test("a retry reaches the upstream once, and a Message stays one however it is asked for", async () => {
    const { upstream, clerk } = await setUp();
    const [hello, job] = [userMessage("hello"), userMessage("job")];
    const [first, ...repeats] = await Promise.all([
      clerk.call("SendMessage", { message: hello }),
      clerk.call("SendMessage", { message: hello, configuration: { returnImmediately: true } }),
      clerk
        .stream("hello", hello)
        .then(collect)
        .then(([{ message }]) => ({ message })),
    ]);
    expect(first.message).toEqual({
      messageId: expect.any(String),
      contextId: expect.any(String),
      role: "ROLE_AGENT",
      parts: [{ text: "Hello to you" }],
    });
    expect([...repeats, await clerk.call("SendMessage", { message: hello })]).toEqual([first, first, first]);
    const tasks = await Promise.all([clerk.send("job", job), clerk.send("job", job)]);
    expect(tasks[0]).toEqual(tasks[1]);
    expect(upstream.heard.map(({ text }) => text)).toEqual(["hello", "job"]);
  });

  test("a stream is resumed with nothing twice, and a webhook hears of the end", async () => {
    const { upstream, clerk } = await setUp();
    const pushed = [];
    const hook = await listen(async (request, response) => {
      pushed.push(JSON.parse(Buffer.concat(await collect(request)).toString()));
      response.end();
    });
    const events = await clerk.stream("stream", {}, { taskPushNotificationConfig: { url: hook.url } });
    const before = await readUntil(events, (event) => event.artifactUpdate);
    clerk.disconnect();
    upstream.open();
    await clerk.until(before[0].task.id, "COMPLETED");
    const [snapshot, ...after] = await collect(await clerk.subscribe(before[0].task.id, before.length));
    expect(textOf(snapshot.task.artifacts[0])).toBe("North");
    expect(Transcript.of([...before, ...after])).toMatchObject({ text: "Northwind", replacements: 0 });
    await expect.poll(() => pushed.at(-1)?.statusUpdate?.status.state).toBe("TASK_STATE_COMPLETED");
  });

  test("a cancel and a timeout cancel the upstream's task", async () => {
    const upstream = await start();
    const gateway = await gatewayOf({
      agents: { clerk: { url: upstream.url }, hasty: { url: upstream.url, timeout: "1s" } },
    });
    const { id } = await gateway.at("clerk").start("stream");
    await gateway.at("clerk").cancel(id);
    const late = await gateway.at("hasty").send("stream");
    expect(late.status).toMatchObject({ state: "TASK_STATE_FAILED", message: { metadata: { code: "TIMEOUT" } } });
    expect(statusText(late)).toMatch(/gave no result within 1s/);
    const direct = await connected(upstream.url);
    const states = () =>
      Promise.all(upstream.heard.map(async ({ taskId }) => (await direct.getTask({ id: taskId })).status.state));
    // On a busy machine the time may be up before the second is sent.
    await expect.poll(async () => [...new Set(await states())]).toEqual(["TASK_STATE_CANCELED"]);
  });
});

test("an upstream on REST or gRPC is served like any other", async () => {
  const { url } = await OFFICIAL[0].start();
  const gateway = await gatewayOf({ agents: { rest: { url, transport: "rest" }, grpc: { url, transport: "grpc" } } });
  for (const id of ["rest", "grpc"]) expect(textOf((await gateway.at(id).send("job")).artifacts[0])).toBe("job");
});

test("the card is the upstream's, with the gateway's addresses and auth and nothing of the upstream's own", async () => {
  const token = "u".repeat(32);
  const upstream = await upstreamOf({ skills: skills("track"), version: "2.1.0" }, { tokens: { gateway: token } });
  upstream.redefine({
    ...upstream.agent,
    documentationUrl: `${upstream.url}/docs`,
    iconUrl: "https://example.com/i.png",
  });
  const gateway = await gatewayOf({
    agents: { up: { url: upstream.url, auth: `Bearer ${token}` } },
    callers: { ann: { apiKey: "k".repeat(32) } },
  });
  const card = await cardOf(gateway, "up");
  expect(card).toMatchObject({
    name: "Upstream",
    version: "2.1.0",
    iconUrl: "https://example.com/i.png",
    skills: skills("track"),
  });
  expect(Object.keys(card.securitySchemes)).toEqual(["apiKey"]);
  expect(card.supportedInterfaces[0].url).toBe(`${gateway.url}/agents/up/rpc`);
  expect(JSON.stringify(card)).not.toContain(`${upstream.url}/`);
  const client = await connected(`${gateway.url}/agents/up`, { apiKey: "k".repeat(32) });
  expect((await client.send("job")).text).toBe("Done: job");
  expect(upstream.heard[0].caller.subject).toBe("gateway");
});

test("the whole request goes down, and the upstream judges its media types", async () => {
  const uri = "https://example.com/ext/v1";
  const upstream = await upstreamOf({
    extensions: [{ uri, required: true }],
    inputModes: ["text/plain"],
    skills: skills("a", "b"),
  });
  const up = (await gatewayOf({ agents: { up: { url: upstream.url } } })).at("up");
  const send = (message) =>
    up.call(
      "SendMessage",
      { message, metadata: { of: "request" }, configuration: { acceptedOutputModes: ["text/plain"] } },
      { "a2a-extensions": uri },
    );
  await send(userMessage("job", { extensions: [uri], metadata: { skillId: "b", of: "message" } }));
  expect(upstream.heard).toMatchObject([
    {
      skill: "b",
      extensions: [uri],
      metadata: { of: "request" },
      acceptedOutputModes: ["text/plain"],
      input: { message: { extensions: [uri], metadata: { of: "message" } } },
    },
  ]);
  const { task } = await send(userMessage({ data: 1 }));
  expect(statusText(task)).toMatch(/^Upstream refused the message: .*takes text\/plain/);
  await expect(up.send("job")).rejects.toMatchObject({ message: expect.stringContaining("requires the extension") });
});

test("progress, a question, an answer and the last words keep their metadata, and a cancel upstream is one here", async () => {
  const status = (state, text) => ({
    state: `TASK_STATE_${state}`,
    message: agentMessage(text, { metadata: { at: text } }),
  });
  const update = (state, text) => ({
    statusUpdate: { taskId: "t1", contextId: "c1", status: status(state, text), metadata: { event: text } },
  });
  const artifact = { artifactId: "__proto__", parts: [{ text: "x" }], extensions: ["urn:x"], metadata: { n: 1 } };
  const mock = await mockChild({
    SendStreamingMessage: (call) =>
      call.nth === 1
        ? call
            .events({ task: mockTask("SUBMITTED") }, update("WORKING", "Looking"), update("INPUT_REQUIRED", "Which?"))
            .end()
        : call
            .events({ artifactUpdate: { taskId: "t1", contextId: "c1", artifact } }, update("CANCELED", "Closed"))
            .end(),
    GetTask: (call) => call.result(mockTask("", "", { status: status("INPUT_REQUIRED", "Which?") })),
  });
  const up = (await gatewayOf({ agents: { up: { url: mock.url } } })).at("up");
  const events = await collect(await up.stream("job"));
  expect(events.slice(-2).map(({ statusUpdate }) => statusUpdate)).toMatchObject([
    { status: status("WORKING", "Looking"), metadata: { event: "Looking" } },
    { status: { message: { parts: [{ text: "Which?" }], metadata: { at: "Which?" } } } },
  ]);
  const ended = await up.send("That", { taskId: events[0].task.id, metadata: { form: 7, skillId: "other" } });
  expect(ended).toMatchObject({
    status: status("CANCELED", "Closed"),
    artifacts: [artifact],
  });
  const { metadata } = mock.calls.findLast(({ params }) => params?.message).params.message;
  expect([metadata.form, metadata.skillId]).toEqual([7, undefined]);
});

test.each([
  ["streams", true],
  ["only answers polls", false],
])("the Task's metadata is that of an upstream that %s, at a pause and at the end", async (_, streaming) => {
  const play = ({ task, report }) => {
    report({ state: "TASK_STATE_WORKING", metadata: task ? { booking: 7 } : { depot: "Hull" } });
    return { state: task ? "TASK_STATE_COMPLETED" : "TASK_STATE_INPUT_REQUIRED" };
  };
  const { url } = await serveForTest(agentOf("Up", { streaming, turns: { play } }), {
    store: ":memory:",
    grpcPort: false,
  });
  const up = (await gatewayOf({ agents: { up: { url } } })).at("up");
  const paused = await up.send("job");
  expect([paused.status.state, paused.metadata]).toEqual(["TASK_STATE_INPUT_REQUIRED", { depot: "Hull" }]);
  expect((await up.send("That", { taskId: paused.id })).metadata).toEqual({ depot: "Hull", booking: 7 });
});

test("a Message in reply to an answer is shown with the question that still stands", async () => {
  const mock = await mockChild({
    SendStreamingMessage: (call) =>
      call.events(call.nth === 1 ? { task: asking("Which?") } : { message: agentMessage("Never heard of it.") }).end(),
    GetTask: (call) => call.result(asking("Which?")),
  });
  const up = (await gatewayOf({ agents: { up: { url: mock.url } } })).at("up");
  expect(statusText(await up.send("That", { taskId: (await up.send("job")).id }))).toBe("Never heard of it.\nWhich?");
});

test("a conversation goes on in one context upstream, which no other caller can join or refer to", async () => {
  const upstream = await upstreamOf();
  const gateway = await gatewayOf({ agents: { up: { url: upstream.url } }, callers: withTokens({ ann: {}, bob: {} }) });
  const first = await gateway.at("up", "ann").send("one");
  const again = { contextId: first.contextId, referenceTaskIds: [first.id, upstream.heard[0].id] };
  await gateway.at("up", "ann").send("two", again);
  await gateway.at("up", "bob").send("three", again);
  const [one, two, three] = upstream.heard;
  expect([two.contextId, two.input.message.referenceTaskIds]).toEqual([one.contextId, [one.id]]);
  expect(three.contextId).not.toBe(one.contextId);
  expect(three.input.message.referenceTaskIds).toBeUndefined();
});

test("an upstream that makes its own contexts gets them back", async () => {
  const mock = await mockChild({
    SendStreamingMessage: (call) =>
      [undefined, "theirs"].includes(call.params.message.contextId)
        ? call.events({ message: agentMessage("Hi", { contextId: "theirs" }) }).end()
        : call.error(-32602, "Unknown context"),
  });
  const up = (await gatewayOf({ agents: { up: { url: mock.url } } })).at("up");
  const { message } = await up.call("SendMessage", { message: userMessage("one") });
  const next = await up.call("SendMessage", { message: userMessage("two", { contextId: message.contextId }) });
  expect(next.message.contextId).toBe(message.contextId);
  expect(mock.calls.at(-1).params.message.contextId).toBe("theirs");
});

describe("a group", () => {
  const asker = (question) => upstreamOf(async (task) => `${question} ${(await task.ask("it", question)).text}`);

  test("gathers its members' questions into one request, and their results into one task", async () => {
    const [hotel, flight, clerk] = await Promise.all([asker("Nights?"), asker("Seat?"), OFFICIAL[1].start()]);
    const members = { hotel: { url: hotel.url }, flight: { url: flight.url }, clerk: { url: clerk.url } };
    const trip = (await gatewayOf({ agents: { ...members, trip: { group: Object.keys(members) } } })).at("trip");
    const { id } = await trip.send("hello");
    await expect.poll(async () => (await trip.get(id)).status.message.metadata.questions).toHaveLength(2);
    const { parts, metadata } = (await trip.get(id)).status.message;
    for (const {
      questionId,
      parts: [from],
    } of metadata.questions)
      await trip.start(parts[from].text === "Seat?" ? "Aisle" : "Two", { taskId: id, metadata: { questionId } });
    const { artifacts } = await trip.until(id, "COMPLETED");
    expect(Object.fromEntries(artifacts.map((one) => [one.name, textOf(one)]))).toEqual({
      "hotel/result": "Nights? Two",
      "flight/result": "Seat? Aisle",
      clerk: "Hello to you",
    });
  });

  test("fails with a member, and cancels the others", async () => {
    const begun = gate();
    const waiting = await upstreamOf((task) => void begun.open() ?? task.sleep("long", "1h"));
    const failing = await upstreamOf((task) =>
      task.step("fail", () => begun.opened.then(() => Promise.reject(new Error("No")))),
    );
    const agents = {
      waiting: { url: waiting.url },
      failing: { url: failing.url },
      both: { group: ["waiting", "failing"] },
    };
    const task = await (await gatewayOf({ agents })).at("both").send("job");
    expect(task.status.message.metadata.code).toBe("CHILD_FAILED");
    await waiting.direct.until(waiting.heard[0].id, "CANCELED");
  });
});
