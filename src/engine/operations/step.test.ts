import { A2AError, CardError, ConnectionError, Failed, Rejected, TimeoutError } from "errand";
import { describe, expect, test } from "vitest";
import { MODES, underTest } from "../../../test/support/agent.ts";
import { gate } from "../../../test/support/server.ts";

describe.each(MODES)("a step, %s", (_, mode) => {
  test("runs once, and each call of one name is a step of its own", async () => {
    const keys = [];
    const agent = underTest(async (task) => {
      const results = [];
      for (let i = 0; i < 3; i++)
        results.push(await task.step("count", (attempt) => keys.push(attempt.idempotencyKey)));
      return { data: results };
    }, mode);
    expect((await agent.send("go")).data).toEqual([1, 2, 3]);
    expect(new Set(keys).size).toBe(3);
    expect(agent.crashes).toBe(mode.crashAfterEachOperation ? 3 : 0);
  });

  test("gives a copy, so that changing a result changes no record", async () => {
    const original = { list: [1] };
    const agent = underTest(async (task) => {
      const result = await task.step("read", () => original);
      result.list.push(2);
      await task.sleep("pause", "1h");
      return { data: result };
    }, mode);
    const task = await agent.send("go");
    await agent.advance("1h");
    expect((await agent.get(task)).data).toEqual({ list: [1, 2] });
    expect(original).toEqual({ list: [1] });
  });

  test("keeps undefined, null and other falsy results apart", async () => {
    const values = [undefined, null, 0, "", false];
    const agent = underTest(async (task) => {
      const results = [];
      for (const value of values) results.push(await task.step("echo", () => value));
      return results.map((result) => `${typeof result} ${result}`).join();
    }, mode);
    expect((await agent.send("go")).text).toBe("undefined undefined,object null,number 0,string ,boolean false");
  });

  test("retries with a doubling backoff and one idempotency key", async () => {
    const attempts = [];
    const agent = underTest(
      (task) =>
        task.step(
          "flaky",
          ({ attempt, idempotencyKey }) => {
            attempts.push({ attempt, idempotencyKey, at: agent.now.getTime() });
            if (attempt < 4) throw new Error("not yet");
            return "done";
          },
          { retries: 3, backoff: "20s" },
        ),
      mode,
    );
    const task = await agent.send("go");
    expect(task.state).toBe("working");
    await agent.advance("1h");
    expect((await agent.get(task)).text).toBe("done");
    expect(attempts.map(({ attempt }) => attempt)).toEqual([1, 2, 3, 4]);
    expect(new Set(attempts.map(({ idempotencyKey }) => idempotencyKey)).size).toBe(1);
    for (const [index, max] of [20_000, 40_000, 80_000].entries()) {
      const waited = attempts[index + 1].at - attempts[index].at;
      expect(waited).toBeLessThanOrEqual(max);
      expect(waited).toBeGreaterThanOrEqual(max * 0.75);
    }
  });

  test("throws the last attempt's error with its name and code, and does not run again", async () => {
    let calls = 0;
    const agent = underTest(async (task) => {
      const fail = () => {
        throw Object.assign(new RangeError(`call ${++calls}`), { code: "E_RANGE" });
      };
      const error = await task.step("fail", fail, { retries: 1, backoff: 0 }).catch((thrown) => thrown);
      await task.sleep("pause", 1);
      return `${error instanceof Error} ${error.name} ${error.code} ${error.message}`;
    }, mode);
    const task = await agent.send("go");
    await agent.advance(1);
    expect((await agent.get(task)).text).toBe("true RangeError E_RANGE call 2");
  });

  test.each([
    [new Rejected("Not our parcel"), "rejected"],
    [new Failed("The depot is closed"), "failed"],
  ])("does not retry %s, and the caller reads why", async (error, state) => {
    let calls = 0;
    const refuse = () => {
      calls++;
      throw error;
    };
    const agent = underTest((task) => task.step("refuse", refuse, { retries: 5 }), mode);
    expect(await agent.send("go")).toMatchObject({ state, status: error.message });
    expect(calls).toBe(1);
  });

  test("times out though it ignores its signal, which aborts", async () => {
    let signal;
    const hang = (attempt) => {
      signal = attempt.signal;
      return gate().opened;
    };
    const agent = underTest(
      (task) =>
        task.step("hang", hang, { timeout: 5 }).catch((error) => error instanceof TimeoutError && error.message),
      mode,
    );
    expect((await agent.send("go")).text).toBe('The step "hang" did not finish within 5ms.');
    expect(signal.reason).toBeInstanceOf(TimeoutError);
  });
});

describe("a step that cannot be recorded", () => {
  const cycle = {};
  cycle.self = cycle;

  test.each([
    [{ retry() {} }, "retry is a function"],
    [[1, Symbol("s")], "[1] is a symbol"],
    [{ when: new Date(0), response: new Response() }, "response is an instance of Response"],
    [cycle, "nests deeper than the limit of 64"],
    ["x".repeat(16 * 1024 * 1024), "is over the limit of 16 MiB (limits.stepResultBytes)"],
  ])("fails with an error that names it (%#)", async (value, cause) => {
    const { state, status } = await underTest((task) => task.step("fetch", () => value)).send("go");
    expect(state).toBe("failed");
    expect(status).toContain('The result of step "fetch"');
    expect(status).toContain(cause);
  });

  test.each([
    [(task) => task.step("inner", () => 1), 'The step "inner" was called inside step "outer"'],
    [(task) => task.sleep("nap", 1), 'The sleep "nap" was called inside step "outer"'],
    [(task) => task.ask("who", "Who?"), 'The ask "who" was called inside step "outer"'],
  ])("refuses an operation inside it (%#)", async (inner, message) => {
    const agent = underTest((task) => task.step("outer", () => Promise.resolve().then(() => inner(task))));
    expect((await agent.send("go")).status).toContain(message);
  });

  test.each([
    [(task) => task.step(() => 1), "task.step needs a name"],
    [(task) => task.step("a", Promise.resolve()), "work must be a function"],
    [
      (task) => task.step("a", () => 1, { retry: 3 }),
      'has no option "retry" (there are: retries, retryIf, backoff, timeout, input, span, concurrency, rate)',
    ],
    [(task) => task.step("a", () => 1, { retries: -1 }), "retries must be a whole number of at least 0"],
    [(task) => task.step("a", () => 1, { timeout: "soon" }), "timeout must be milliseconds or text"],
    [(task) => task.sleep("a", "3 weeks"), `The sleep "a"'s duration is "3 weeks"`],
  ])("names a mistake in the call (%#)", async (run, message) => {
    expect((await underTest(run).send("go")).status).toContain(message);
  });
});

test("an exception's text goes to the log, and the caller gets its reference", async () => {
  const agent = underTest((task) =>
    task.step("connect", () => {
      throw Object.assign(new Error("password hunter2 refused"), { config: { authorization: "Bearer s3cret" } });
    }),
  );
  const { task } = await agent.send("go");
  expect(JSON.stringify(task)).not.toContain("hunter2");
  const { reference } = task.status.message.metadata;
  expect(agent.logs).toContainEqual(
    expect.objectContaining({ reference, error: expect.objectContaining({ message: "password hunter2 refused" }) }),
  );
  expect(JSON.stringify(agent.logs)).not.toContain("s3cret");
});

test.each([
  new A2AError("RATE_LIMITED", "Slow down", {
    retryAfter: 5,
    metadata: { a: "b" },
    violations: [{ field: "f", description: "d" }],
  }),
  new ConnectionError("Refused", { mayHaveArrived: false }),
  new CardError("No card"),
])("a step's $name comes back with its class and its fields", async (error) => {
  let caught;
  const run = async (task) => {
    caught = await task.step("call", () => Promise.reject(error)).catch((thrown) => thrown);
  };
  await underTest(run, { crashAfterEachOperation: true }).send("go");
  expect(caught).toBeInstanceOf(error.constructor);
  expect({ ...caught }).toEqual({ ...error });
});
