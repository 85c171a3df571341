import { A2AError, connect, Refused, withEnvironment } from "errand";
import { describe, expect, onTestFinished, test, vi } from "vitest";
import { BINDINGS, refusal, serveOn, TOKENS } from "../bindings/support/callers.ts";
import { agentOf, resultText, serving, statusText } from "../delegation/support.ts";
import { userMessage } from "../support/rpc.ts";

describe("Refused", () => {
  const refusing = (hook, error) =>
    agentOf("Desk", {
      run() {},
      [hook]() {
        throw error();
      },
    });

  test.each(BINDINGS)("reaches a caller on %s as that error, and nothing is stored or logged", async (binding) => {
    for (const hook of ["route", "reply"]) {
      const caller = await serveOn(
        binding,
        refusing(hook, () => new Refused("RATE_LIMITED", "Slow down")),
      );
      expect(await refusal(caller.send("Go"))).toMatchObject({ code: "RATE_LIMITED", message: "Slow down" });
      expect([(await caller.list()).totalSize ?? 0, caller.server.warnings]).toEqual([0, []]);
    }
  });

  test("takes a duration to return after, and has one whenever the agent is unavailable", () => {
    const errors = [["RATE_LIMITED", { retryAfter: "10s" }], ["RATE_LIMITED"], ["UNAVAILABLE"]];
    expect(errors.map(([code, options]) => new Refused(code, "No", options).retryAfter)).toEqual([
      10_000,
      undefined,
      1000,
    ]);
  });

  test.each([
    ["a plain A2AError", "reply", () => new A2AError("RATE_LIMITED", "Slow down"), "Slow down"],
    ["one from run", "run", () => new Refused("RATE_LIMITED", "Slow down"), "Slow down"],
    ["one with no code", "reply", () => new Refused("Slow down"), "code must be one of TASK_NOT_FOUND"],
    [
      "one with a number in its metadata",
      "reply",
      () => new Refused("RATE_LIMITED", "No", { metadata: { n: 1 } }),
      "metadata.n must be",
    ],
  ])("%s fails a task", async (_, hook, error, why) => {
    const task = await (await serving(refusing(hook, error))).send("Go");
    expect([task.status.state, statusText(task)]).toEqual(["TASK_STATE_FAILED", expect.stringContaining(why)]);
  });
});

test.each(BINDINGS)(
  "an A2AError of a hook's that %s could not carry is logged, and ends no process",
  async (binding) => {
    for (const error of [new A2AError("NO_SUCH", "No"), new A2AError("RATE_LIMITED", "No", { metadata: { n: 1 } })]) {
      const caller = await serveOn(
        binding,
        agentOf("Desk", () => {}),
        { authorize: () => Promise.reject(error) },
      );
      expect((await refusal(caller.send("Go"))).code).toBe("INTERNAL_ERROR");
      expect(caller.server.warnings).toMatchObject([{ error: { message: "No" } }]);
    }
  },
);

describe("a step", () => {
  test("has the trace's headers, or none", async () => {
    const caller = await serving(
      agentOf("Desk", (task) => task.step("call", ({ traceHeaders }) => ({ data: traceHeaders }))),
    );
    const headersWith = async (headers) =>
      (await caller.call("SendMessage", { message: userMessage("Go") }, headers)).task.artifacts[0].parts[0].data;
    const trace = "1".repeat(32);
    expect(await headersWith({ traceparent: `00-${trace}-${"2".repeat(16)}-01`, tracestate: "a=b" })).toEqual({
      traceparent: expect.stringMatching(new RegExp(`^00-${trace}-(?!2{16})\\w{16}-01$`)),
      tracestate: "a=b",
    });
    expect(await headersWith({})).toEqual({});
  });

  test("has what it left open closed at the shutdown, once, whatever the others do", async () => {
    const closed = [];
    const closePool = async () => closed.push(await new Promise((resolve) => setImmediate(resolve, "pool")));
    const broken = () => Promise.reject(new Error("planted"));
    let later;
    const open = ({ onShutdown }) => {
      onShutdown(broken);
      onShutdown(closePool);
      onShutdown(() => closed.push("taken back"))();
      later = onShutdown;
    };
    const caller = await serving(agentOf("Desk", (task) => task.step("open", open)));
    await Promise.all([caller.send("One"), caller.send("Two")]);
    expect(closed).toEqual([]);
    await caller.server.close();
    expect(closed).toEqual(["pool"]);
    expect(caller.server.warnings).toMatchObject([{ error: { message: "planted" } }]);
    later(() => closed.push("late"));
    expect(closed).toEqual(["pool", "late"]);
  });
});

test("redefine changes the card, and the code of a paused task, or else nothing", async () => {
  const version = (name, word, more = {}) =>
    agentOf(name, {
      id: "desk",
      pushNotifications: false,
      run: (task) => task.ask("name", "Who?").then(() => word),
      ...more,
    });
  const caller = await serving(version("Desk", "old"));
  const { id } = await caller.send("Go");
  caller.server.redefine(version("New desk", "new"));
  expect(() => caller.server.redefine({ ...version("Bad", "bad"), run: 1 })).toThrow("run must be a function");
  expect(() => caller.server.redefine(version("Bad", "bad", { pushNotifications: true }))).toThrow("Only a restart");
  const client = await connect(caller.url);
  onTestFinished(() => client.close());
  expect([client.card.name, resultText(await caller.send("Ada", { taskId: id }))]).toEqual(["New desk", "new"]);
});

test("redefine frees a task that other code had held", async () => {
  const asking = agentOf("Desk", (task) => task.ask("name", "Who?").then(() => "Done"));
  const caller = await serving(asking);
  const { id } = await caller.send("Go");
  caller.server.redefine(agentOf("Desk", () => "Too soon"));
  expect(statusText(await caller.send("Ada", { taskId: id }))).toContain("operator");
  caller.server.redefine(asking);
  expect(resultText(await caller.until(id, "COMPLETED"))).toBe("Done");
});

test("withEnvironment adds the variables under the options, and checks both", () => {
  onTestFinished(() => vi.unstubAllEnvs());
  vi.stubEnv("ERRAND_TOKENS", `alice:${TOKENS.alice}`).stubEnv("PORT", "1");
  expect(withEnvironment({ port: 2 })).toMatchObject({ port: 2, tokens: { alice: [TOKENS.alice] } });
  vi.stubEnv("PUBLIC_URL", "nowhere");
  expect(() => withEnvironment()).toThrow("Check PUBLIC_URL");
});
