import { A2AError, ConnectionError, TimeoutError } from "errand/client";
import { describe, expect, onTestFinished, test, vi } from "vitest";
import { collect, userMessage } from "../support/rpc.ts";
import { connected, failure } from "./support/clients.ts";
import { asking, cardAt, DEDUPLICATES, mockAgent, status, task } from "./support/mock.ts";
import { listen } from "./support/sockets.ts";

const done = task("COMPLETED", "Booked");
const finish = (call) =>
  call.method === "SendMessage" ? call.result({ task: done }) : call.events({ task: done }).end();

describe("a read", () => {
  test.each([408, 429, 502, 503, 504])("is tried again after HTTP %i", async (code) => {
    const { client, calls } = await mockAgent((call) => (call.nth < 3 ? call.send(code, "Busy") : call.result(done)));
    expect(await client.getTask({ id: "t1" })).toEqual(done);
    expect(calls).toHaveLength(3);
  });

  test("is tried again after an error page that is not in UTF-8", async () => {
    const page = Buffer.from("<title>Indisponible, désolé</title>", "latin1");
    const { client } = await mockAgent((call) => (call.nth === 1 ? call.send(503, page) : call.result(done)));
    expect(await client.getTask({ id: "t1" })).toEqual(done);
  });

  test.each([
    ["UNAUTHENTICATED", (call) => call.send(401)],
    ["PERMISSION_DENIED", (call) => call.send(403)],
    ["REQUEST_TOO_LARGE", (call) => call.send(413)],
    ["INVALID_AGENT_RESPONSE", (call) => call.send(500, "Oops")],
    ["INVALID_PARAMS", (call) => call.error(-32602)],
    ["INTERNAL_ERROR", (call) => call.error(-32603)],
    ["TASK_NOT_FOUND", (call) => call.error(-32001)],
  ])("is not tried again after %s", async (code, refuse) => {
    const { client, calls } = await mockAgent(refuse);
    expect((await failure(client.getTask({ id: "t1" }))).code).toBe(code);
    expect(calls).toHaveLength(1);
  });

  test.each([
    [undefined, 4],
    [0, 1],
    [5, 6],
  ])("with retries: %s is made %i times", async (retries, attempts) => {
    const { client, calls } = await mockAgent((call) => call.cut(), { retry: { retries } });
    expect(await failure(client.getTask({ id: "t1" }))).toBeInstanceOf(ConnectionError);
    expect(calls).toHaveLength(attempts);
  });
});

describe("Retry-After", () => {
  test("is the length of the wait", async () => {
    const { client } = await mockAgent((call) =>
      call.nth === 1 ? call.send(429, "", { "retry-after": "77" }) : call.result(done),
    );
    const real = setTimeout;
    const timers = vi.spyOn(globalThis, "setTimeout").mockImplementation((run, ms, ...rest) => {
      return real(run, ms === 77_000 ? 0 : ms, ...rest);
    });
    onTestFinished(() => timers.mockRestore());
    expect(await client.getTask({ id: "t1" })).toEqual(done);
    expect(timers).toHaveBeenCalledWith(expect.any(Function), 77_000);
  });

  test.each([
    ["seconds", "7200"],
    ["a date", new Date(Date.now() + 7_200_000).toUTCString()],
  ])("in %s, beyond the client's patience, goes to the caller", async (_, value) => {
    const { client, calls } = await mockAgent((call) => call.send(503, "", { "retry-after": value }));
    const error = await failure(client.getTask({ id: "t1" }));
    expect([error.code, Math.round(error.retryAfter / 3_600_000), calls.length]).toEqual(["UNAVAILABLE", 2, 1]);
  });
});

describe.each([
  ["send", (client) => client.send("book slot 9")],
  ["send by polling", (client) => client.send("book slot 9", { poll: true })],
  ["sendMessage", (client) => client.sendMessage({ message: userMessage("book slot 9") })],
  ["sendStreamingMessage", (client) => collect(client.sendStreamingMessage({ message: userMessage("book slot 9") }))],
])("%s", (_, send) => {
  const failingOnce = (fail) => (call) => (call.nth === 1 ? fail(call) : finish(call));
  const DOUBTS = [
    ["a lost response", (call) => call.cut()],
    ["a gateway's 502", (call) => call.send(502)],
    ["a bare 503", (call) => call.send(503)],
  ];

  test.each(DOUBTS)("is not repeated after %s, and says that it may have arrived", async (_, fail) => {
    const { client, calls } = await mockAgent(failingOnce(fail));
    expect((await failure(send(client))).message).toContain("may have arrived");
    expect(calls).toHaveLength(1);
  });

  test.each([
    ...DOUBTS.map(([what, fail]) => [`${what}, if the card allows`, fail, { capabilities: DEDUPLICATES }]),
    ["a lost response, if the user allows", (call) => call.cut(), { retry: { sends: true } }],
    ["a 429", (call) => call.send(429), {}],
    ["a 503 with Retry-After", (call) => call.send(503, "", { "retry-after": "0" }), {}],
  ])("is repeated unchanged after %s", async (_, fail, options) => {
    const { client, calls } = await mockAgent(failingOnce(fail), options);
    await send(client);
    expect(calls).toHaveLength(2);
    expect(calls[1].params).toEqual(calls[0].params);
    expect(calls[0].params.message.messageId).toMatch(/^[\da-f-]{36}$/);
  });
});

test("a send that nobody took is repeated, and then reported as not sent", async () => {
  const { url, close } = await listen(() => {});
  await close();
  const events = [];
  const client = await connected(cardAt(url), { onWire: (event) => events.push(event.kind) });
  const error = await failure(client.send("x"));
  expect(error).toMatchObject({ code: "UNREACHABLE", mayHaveArrived: false });
  expect(error.message).toContain(`${url}/rpc: nothing is listening there`);
  expect(events.filter((kind) => kind === "request")).toHaveLength(4);
});

describe("an answer whose response was lost", () => {
  test.each([false, true])("is not sent again when the task has moved on (retry.sends: %s)", async (sends) => {
    const { client, methods } = await mockAgent(
      {
        GetTask: (call) => call.result(asking(call.nth === 1 ? "Where?" : "When?")),
        SendStreamingMessage: (call) => call.cut(),
      },
      { retry: { sends, patience: 200 } },
    );
    expect(await client.send("Leeds", { taskId: "t1" })).toMatchObject({ state: "input-required", status: "When?" });
    expect(methods()).toEqual(["GetTask", "SendStreamingMessage", "GetTask"]);
  });

  test("is reported as in doubt when the task shows no trace of it", async () => {
    const { client } = await mockAgent({
      GetTask: (call) => call.result(asking("Where?")),
      SendStreamingMessage: (call) => call.cut(),
    });
    expect((await failure(client.send("Leeds", { taskId: "t1" }))).message).toContain("may have arrived");
  });

  test("is not sent by a later process that finds its saved id in the history", async () => {
    const history = [userMessage("Leeds", { messageId: "saved" })];
    const { client, methods } = await mockAgent({ GetTask: (call) => call.result({ ...done, history }) });
    expect((await client.send("Leeds", { taskId: "t1", messageId: "saved" })).text).toBe("Booked");
    expect(methods()).toEqual(["GetTask"]);
  });
});

test("a cancel whose response was lost still succeeds", async () => {
  const { client } = await mockAgent({
    CancelTask: (call) => (call.nth === 1 ? call.cut() : call.error(-32002)),
    GetTask: (call) => call.result(task("CANCELED")),
  });
  expect(await client.cancelTask({ id: "t1" })).toEqual(task("CANCELED"));
});

test.each([
  [undefined, 1],
  ["p1", 4],
])("a push config with the id %s is sent %i times", async (id, attempts) => {
  const { client, calls, url } = await mockAgent((call) => call.cut());
  await failure(client.createTaskPushNotificationConfig({ taskId: "t1", id, url }));
  expect(calls).toHaveLength(attempts);
});

describe("timeouts", () => {
  test("callTimeout ends one attempt, and the next is made", async () => {
    const { client, calls } = await mockAgent((call) => call.nth > 1 && call.result(done), { callTimeout: 200 });
    expect(await client.getTask({ id: "t1" })).toEqual(done);
    await expect.poll(() => calls[0].closed).toBe(true);
  });

  test("heartbeats do not put off a stream's first event for ever", async () => {
    const { client } = await mockAgent(
      (call) => {
        const beating = setInterval(() => call.events().response.write(": beat\n\n"), 5);
        call.response.on("close", () => clearInterval(beating));
      },
      { callTimeout: 100 },
    );
    const error = await failure(client.send("x"));
    expect(error).toBeInstanceOf(TimeoutError);
    expect(error.message).toMatch(/did not answer SendStreamingMessage within 100ms.*may have arrived/);
  });

  test("timeout ends a call with all its retries", async () => {
    const { client } = await mockAgent((call) => call.send(503), { retry: { retries: 1000 } });
    const error = await failure(client.getTask({ id: "t1" }, { timeout: 50 }));
    expect([error.name, error.message]).toEqual(["TimeoutError", "The call did not end within 50ms."]);
  });

  test("timeout ends following, names the task, and cancels nothing", async () => {
    const { client, calls } = await mockAgent((call) => call.events({ task: task("WORKING") }));
    const error = await failure(client.send("x", { timeout: 500 }));
    expect([error.code, error.message]).toEqual(["TIMEOUT", "There was no result within 500ms. The task t1 goes on."]);
    await expect.poll(() => calls.map(({ closed }) => closed)).toEqual([true]);
  });

  test("following outlasts the number of retries, but not its patience", async () => {
    const outage = (length) => ({
      SendStreamingMessage: (call) => call.events({ task: task("WORKING") }).cut(),
      SubscribeToTask: (call) => (call.nth > length ? call.events(status("COMPLETED")) : call.send(429)),
    });
    const short = await mockAgent(outage(5), { retry: { retries: 1 } });
    expect((await short.client.send("x")).state).toBe("completed");

    const long = await mockAgent(
      { ...outage(Infinity), GetTask: (call) => call.send(429) },
      { retry: { patience: 50 } },
    );
    const following = long.client.stream("x");
    expect(await failure(following.result())).toBeInstanceOf(A2AError);
    expect(following.taskId).toBe("t1");
  });
});
