import { describe, expect, test } from "vitest";
import { collect, userMessage } from "../support/rpc.ts";
import { failure, Transcript } from "./support/clients.ts";
import { agentMessage, asking, chunk, mockAgent, status, task } from "./support/mock.ts";

const working = (text = undefined) => ({ task: task("WORKING", text) });
const finished = (call) => call.result(task("COMPLETED", "Northwind"));
const NORTHWIND = { text: "Northwind", replacements: 0 };
const transcriptOf = async (following) => Transcript.of(await collect(following));

describe.each([
  ["is cut", (call) => call.cut(), {}],
  ["closes early", (call) => call.end(), {}],
  ["goes silent", () => {}, { idleTimeout: 150 }],
  ["is cut in the middle of an event", (call) => call.response.write('id: 9\ndata: {"jso', () => call.cut()), {}],
])("a stream that %s", (_, breakOff, options) => {
  test("is resumed from its last event's id", async () => {
    const { client, calls } = await mockAgent(
      {
        SendStreamingMessage: (call) => breakOff(call.events(working(), { ...chunk("North"), eventId: "2" })),
        SubscribeToTask: (call) =>
          call.events({ ...working("North"), eventId: "2" }, chunk("wind"), status("COMPLETED")),
      },
      options,
    );
    expect(await transcriptOf(client.stream("x"))).toEqual(NORTHWIND);
    expect(calls.map(({ headers }) => headers["last-event-id"])).toEqual([undefined, "2"]);
  });

  test("is reconciled with the snapshot when there are no ids", async () => {
    const { client } = await mockAgent(
      {
        SendStreamingMessage: (call) => breakOff(call.events(working(), chunk("No"))),
        SubscribeToTask: (call) => call.events(working("North"), chunk("wind"), status("COMPLETED")),
        GetTask: finished,
      },
      options,
    );
    expect(await transcriptOf(client.stream("x"))).toEqual(NORTHWIND);
  });

  test("is finished with GetTask when the task ended in the gap", async () => {
    const { client, methods } = await mockAgent(
      {
        SendStreamingMessage: (call) => breakOff(call.events(working(), chunk("North"))),
        SubscribeToTask: (call) => call.error(-32004),
        GetTask: finished,
      },
      options,
    );
    const events = await collect(client.stream("x"));
    expect(Transcript.of(events)).toEqual(NORTHWIND);
    expect(events.at(-1)).toEqual(status("COMPLETED"));
    expect(methods()).toEqual(["SendStreamingMessage", "SubscribeToTask", "GetTask"]);
  });
});

test("events that are replayed from before the cursor are not shown twice", async () => {
  const numbered = [chunk("North"), chunk("wind"), status("COMPLETED")].map((event, at) => ({
    ...event,
    eventId: at + 1,
  }));
  const { client } = await mockAgent({
    SendStreamingMessage: (call) => call.events(working(), numbered[0]).cut(),
    SubscribeToTask: (call) => call.events(...numbered),
    GetTask: finished,
  });
  expect(await transcriptOf(client.stream("x"))).toEqual(NORTHWIND);
});

test.each([
  ["overlap", [working("North"), chunk("North"), chunk("wind")]],
  ["leave a gap", [working("No"), chunk("wind")]],
])("when a snapshot and its events %s, the stored task puts the artifact right", async (_, events) => {
  const { client } = await mockAgent({
    SubscribeToTask: (call) => call.events(...events, status("COMPLETED")),
    GetTask: finished,
  });
  expect(await transcriptOf(client.follow("t1"))).toEqual({ text: "Northwind", replacements: 1 });
});

test.each([
  ["holds back", () => {}, { callTimeout: 150 }],
  ["breaks", (call) => call.cut(), {}],
  ["answers 504 to", (call) => call.send(504), {}],
])("the task is polled when something on the way %s every stream", async (_, spoil, options) => {
  const { client } = await mockAgent(
    {
      SendStreamingMessage: (call) => call.events(working("North")).cut(),
      SubscribeToTask: spoil,
      GetTask: finished,
    },
    { ...options, retry: { patience: 2000 } },
  );
  expect(await transcriptOf(client.stream("x"))).toEqual(NORTHWIND);
  expect((await client.follow("t1").result()).text).toBe("Northwind");
});

test("heartbeats keep a quiet stream alive", async () => {
  const { client, calls } = await mockAgent(
    (call) => {
      let beats = 0;
      call.events(working());
      const beating = setInterval(() => {
        if (++beats === 50) call.events(chunk("Done"), status("COMPLETED"));
        else call.response.write(beats % 2 ? ": beat\n\n" : "data:\n\n");
      }, 20);
      call.response.on("close", () => clearInterval(beating));
    },
    { idleTimeout: 700 },
  );
  expect((await client.send("x")).state).toBe("completed");
  expect(calls).toHaveLength(1);
});

test("a raw stream that is cut or goes silent throws", async () => {
  const { client } = await mockAgent((call) => call.events(working()).nth === 1 && call.cut(), { idleTimeout: 100 });
  const subscribe = () => failure(collect(client.subscribeToTask({ id: "t1" })));
  expect(await subscribe()).toMatchObject({ code: "UNREACHABLE", message: expect.stringContaining("cut off") });
  expect((await subscribe()).message).toContain("was silent for 100ms");
});

test.each([
  ["does not stream", {}, ["SendMessage", "GetTask", "GetTask"]],
  ["claims to stream", { streaming: true }, ["SendStreamingMessage", "SendMessage", "GetTask", "GetTask"]],
])("an agent that %s is polled", async (_, capabilities, expected) => {
  const { client, methods, calls } = await mockAgent(
    {
      SendStreamingMessage: (call) => call.error(-32004),
      SendMessage: (call) => call.result(working()),
      GetTask: (call) => (call.nth === 1 ? call.result(task("WORKING", "North")) : finished(call)),
    },
    { capabilities },
  );
  expect(await transcriptOf(client.stream("x"))).toEqual(NORTHWIND);
  expect(methods()).toEqual(expected);
  expect(calls.at(-3).params.configuration).toEqual({ returnImmediately: true });
});

test.each([
  ["an append extends", [chunk("North", false), chunk("wind")], "Northwind"],
  ["anything else replaces", [chunk("North", false), chunk("wind", false)], "wind"],
  ["an append to an unknown id starts it", [chunk("North"), chunk("wind")], "Northwind"],
])("%s, also in a stream with no task first", async (_, chunks, text) => {
  const { client } = await mockAgent((call) => call.events(...chunks, status("COMPLETED")));
  const saved = [];
  expect((await client.send("x", { onTask: ({ id }) => saved.push(id) })).text).toBe(text);
  expect(saved).toEqual(["t1"]);
});

test("a snapshot with an empty history does not wipe the one that was seen", async () => {
  const history = [userMessage("x")];
  const { client } = await mockAgent({
    SendStreamingMessage: (call) => call.events({ task: task("WORKING", undefined, { history }) }).end(),
    GetTask: (call) => call.result(task("COMPLETED", undefined, { history: [] })),
  });
  expect((await client.send("x")).task.history).toEqual(history);
});

describe("a Message inside a task's stream", () => {
  const message = agentMessage("Here it is");

  test("is yielded, and is the result's text", async () => {
    const { client } = await mockAgent((call) => call.events(working(), { message }, status("COMPLETED")));
    const following = client.stream("x");
    expect(await collect(following)).toContainEqual({ message });
    expect(await following.result()).toMatchObject({ state: "completed", text: "Here it is", message });
  });

  test("ends the wait when the agent leaves the task as it is and has nothing more to stream", async () => {
    const { client } = await mockAgent({
      SendStreamingMessage: (call) => call.events(working(), { message }).end(),
      SubscribeToTask: (call) => call.events(working()).end(),
      GetTask: (call) => call.result(task("WORKING")),
    });
    expect(await client.send("x", { timeout: 3000 })).toMatchObject({ state: "working", text: "Here it is" });
  });

  test.each(["cut", "end"])("does not end the wait for a task that goes on (%s)", async (how) => {
    const { client } = await mockAgent({
      SendStreamingMessage: (call) => call.events(working(), { message })[how](),
      SubscribeToTask: (call) => (how === "cut" ? call.error(-32004) : call.events(working(), status("COMPLETED"))),
      GetTask: (call) => (call.nth < 3 ? call.result(task("WORKING")) : finished(call)),
    });
    expect((await client.send("x")).state).toBe("completed");
  });

  test.each([false, true])("in reply to an answer leaves the question open (poll: %s)", async (poll) => {
    const { client } = await mockAgent({
      GetTask: (call) => call.result(asking("Where?")),
      SendMessage: (call) => call.result({ message }),
      SendStreamingMessage: (call) => call.events({ message }).end(),
      SubscribeToTask: (call) => call.events({ task: asking("Where?") }),
    });
    const result = await client.send("Narnia", { taskId: "t1", poll, timeout: 3000 });
    expect(result).toMatchObject({ state: "input-required", status: "Where?", text: "Here it is" });
  });
});

describe("an answer", () => {
  const carried = { taskId: "t1", contextId: "c1", metadata: { questionId: "id of Where?" } };

  test("from a callback carries the ids of the task, its context and the question", async () => {
    const { client, calls } = await mockAgent((call) =>
      call.events(call.nth === 1 ? { task: asking("Where?") } : status("COMPLETED")).end(),
    );
    await client.send("x", { onInput: () => "Leeds" });
    expect(calls[1].params.message).toMatchObject({ ...carried, parts: [{ text: "Leeds" }] });
    expect(calls[1].params.message.messageId).not.toBe(calls[0].params.message.messageId);
  });

  test("by the task's id carries them too, unless the caller names others", async () => {
    const { client, calls } = await mockAgent({
      GetTask: (call) => call.result(asking("Where?")),
      SendStreamingMessage: (call) => call.events(chunk("Done"), status("COMPLETED")).end(),
    });
    await client.send("Leeds", { taskId: "t1" });
    expect(calls.at(-1).params.message).toMatchObject(carried);
    await client.send("Leeds", { taskId: "t1", metadata: { questionId: "earlier" } });
    expect(calls.at(-1).params.message.metadata).toEqual({ questionId: "earlier" });
  });

  test("is not asked for again while the agent still shows the old question", async () => {
    const { client } = await mockAgent(
      {
        SendMessage: (call) => call.result({ task: asking("Where?") }),
        GetTask: (call) => (call.nth < 3 ? call.result(asking("Where?")) : finished(call)),
      },
      { capabilities: {} },
    );
    let asked = 0;
    expect((await client.send("x", { onInput: () => `Answer ${++asked}` })).state).toBe("completed");
    expect(asked).toBe(1);
  });

  test.each([-32004, -32602, -32600])("that comes too late (%i) gives the task's end, not an error", async (code) => {
    const { client } = await mockAgent({
      SendStreamingMessage: (call) => (call.nth === 1 ? call.events({ task: asking("Where?") }) : call.error(code)),
      GetTask: (call) => call.result(task("FAILED")),
    });
    expect((await client.send("x", { onInput: () => "Leeds" })).state).toBe("failed");
  });

  test("that is refused, or a callback that throws, fails the call", async () => {
    const { client } = await mockAgent({
      SendStreamingMessage: (call) =>
        call.params.message.taskId ? call.error(-32602) : call.events({ task: asking("Where?") }),
      GetTask: (call) => call.result(asking("Where?")),
    });
    expect((await failure(client.send("x", { onInput: () => "Leeds" }))).code).toBe("INVALID_PARAMS");
    const mine = new Error("Mine");
    expect(await failure(client.send("x", { onInput: () => Promise.reject(mine) }))).toBe(mine);
  });
});
