import { Rejected } from "errand";
import { describe, expect, test } from "vitest";
import { MODES, underTest } from "../../../test/support/agent.ts";

/** Resolves to what the code got from the step on each run, and to the task. */
async function seenOnEachRun(work, mode, options = undefined) {
  const seen = [];
  const agent = underTest(async (task) => {
    seen.push(await task.step("work", work, options).catch((error) => error));
    await task.sleep("pause", "1h");
  }, mode);
  const task = await agent.send("go");
  await agent.advance("2h");
  return { seen, task: await agent.get(task) };
}

describe.each(MODES)("%s", (_, mode) => {
  test("a result keeps its types", async () => {
    const make = () => ({
      at: new Date(5),
      byId: new Map([[1n, new Set(["a"])]]),
      bytes: [Buffer.from("abc"), new Uint8Array([1, 2, 3]).subarray(1)],
      url: new URL("https://example.com/a?b"),
      missing: undefined,
      odd: [undefined, Number.NaN, Number.POSITIVE_INFINITY],
      lookalike: { "$errand.devalue": [1] },
    });
    const { seen } = await seenOnEachRun(make, mode);
    expect(seen.length).toBeGreaterThan(1);
    for (const value of seen) expect(value).toStrictEqual(make());
    expect(seen[0].bytes[1].buffer.byteLength).toBe(2);
  });

  test("an error keeps its fields and its cause, without their secrets", async () => {
    const key = "sk-0123456789abcdefghij0123";
    const work = () => {
      const cause = Object.assign(new Error("socket hang up"), { code: "ECONNRESET" });
      throw Object.assign(new Error(`Wrong key ${key}`, { cause }), {
        status: 401,
        headers: new Headers({ "x-request-id": "r1", "set-cookie": "session=abc" }),
        response: { data: { reason: "expired" }, headers: { Authorization: "plain" } },
        config: { body: "all that was sent" },
        retry() {},
      });
    };
    const { seen } = await seenOnEachRun(work, mode);
    expect(seen.length).toBeGreaterThan(1);
    for (const error of seen) {
      expect(error).toMatchObject({ message: "Wrong key ***", status: 401, cause: { code: "ECONNRESET" } });
      expect(Object.fromEntries(error.headers)).toEqual({ "x-request-id": "r1", "set-cookie": "***" });
      expect(error.response).toEqual({ data: { reason: "expired" }, headers: { Authorization: "***" } });
      expect([error.config, error.retry]).toEqual([undefined, undefined]);
    }
  });

  test.each([
    [{ headers: new Headers({ "retry-after": "600" }) }, 600_000],
    [{ responseHeaders: { "Retry-After": "90", "retry-after-ms": "89500" } }, 89_500],
    [{ cause: { response: { headers: { "retry-after": "3" } } } }, 3000],
    [{ retryAfter: "20m" }, 1_200_000],
  ])("a retry waits as long as %o asks, and only for an error that retryIf takes", async (fields, wait) => {
    const times = [];
    const work = ({ attempt }) => {
      times.push(agent.now.getTime());
      throw Object.assign(new Error("no"), { status: attempt === 1 ? 429 : 400 }, fields);
    };
    const agent = underTest((task) => task.step("call", work, { retryIf: ({ status }) => status === 429 }), mode);
    const task = await agent.send("go");
    await agent.advance("1h");
    expect([times.map((at) => at - times[0]), (await agent.get(task)).state]).toEqual([[0, wait], "failed"]);
  });

  test("task.fail ends the task, whatever catches", async () => {
    const agent = underTest(async (task) => {
      await task.step("first", () => 1);
      await task.fail(new Rejected("Not today")).catch(() => {});
      return "went on";
    }, mode);
    expect(await agent.send("go")).toMatchObject({ state: "rejected", status: "Not today" });
  });

  test("an estimate counts only for an attempt that reports nothing after it", async () => {
    const work = async ({ attempt }, task) => {
      await task.cost({ tokens: 1, estimate: true });
      await task.cost({ tokens: 10 * attempt, estimate: true });
      if (attempt === 1) throw new Error("cut");
      await task.cost({ tokens: 100 });
    };
    const agent = underTest((task) => task.step("call", (attempt) => work(attempt, task), { retries: 1 }), mode);
    const task = await agent.send("go");
    await agent.advance("1m");
    expect(JSON.stringify((await agent.get(task)).task.metadata)).toContain('{"tokens":110}');
  });
});
