import { setTimeout as delay } from "node:timers/promises";
import { describe, expect, test } from "vitest";
import { stage } from "../crash/stage.ts";
import { agentOf } from "../operator/support.ts";
import { MODES, underTest } from "../support/agent.ts";
import { rpc } from "../support/rpc.ts";
import { gate, serveForTest } from "../support/server.ts";
import { newLocation, ON_POSTGRES, rowsIn } from "../support/stores.ts";

const ONE = { concurrency: { key: "provider", max: 1 } };

/** Clients of two replicas, or of one server where there can be only one. */
async function replicas(agent, store = newLocation({ lasts: true })) {
  const servers = [];
  for (const _ of ON_POSTGRES ? [1, 2] : [1]) servers.push(await serveForTest(agent, { store, grpcPort: false }));
  return { store, servers, clientFor: (n) => rpc(servers[n % servers.length].url) };
}

describe.each(MODES)("%s", (_, mode) => {
  test("a rate lets no more begin in any period, in order of arrival", async () => {
    const starts = [];
    const rate = { key: "provider", max: 2, per: "1m" };
    const agent = underTest(
      (task) => task.step("call", () => void starts.push([task.input.text, agent.now - began]), { rate }),
      mode,
    );
    const began = agent.now;
    await agent.send("a");
    await agent.advance("30s");
    for (const text of "bcde") await agent.send(text);
    await agent.advance("1h");
    expect(starts).toEqual([
      ["a", 0],
      ["b", 30_000],
      ["c", 60_000],
      ["d", 90_000],
      ["e", 120_000],
    ]);
  });

  test("each attempt takes a slot, and none is held during a backoff", async () => {
    const events = [];
    const work =
      (text) =>
      ({ attempt }) => {
        events.push(`${text}${attempt}`);
        if (text === "a" && attempt < 3) throw new Error("Busy");
      };
    const options = { ...ONE, retries: 2, backoff: "1m" };
    const agent = underTest((task) => task.step("call", work(task.input.text), options), mode);
    const first = await agent.send("a");
    expect((await agent.send("b")).state).toBe("completed");
    await agent.advance("1h");
    expect([events, (await agent.get(first)).state]).toEqual([["a1", "b1", "a2", "a3"], "completed"]);
  });

  test("the parallel steps of one task share a limit", async () => {
    let [running, most] = [0, 0];
    const work = async (n) => {
      most = Math.max(most, ++running);
      await delay(1);
      running--;
      return n;
    };
    const concurrency = { key: "provider", max: 3 };
    const numbers = [...Array(10).keys()];
    const all = (task) => Promise.all(numbers.map((n) => task.step("call", () => work(n), { input: n, concurrency })));
    expect((await underTest(async (task) => ({ data: await all(task) }), mode).send("go")).data).toEqual(numbers);
    expect(most).toBeLessThanOrEqual(mode.crashAfterEachOperation ? 10 : 3);
  });
});

test("a step that waits for one of its limits keeps nobody from the other", async () => {
  const started = [];
  const agent = underTest((task) => {
    const { text } = task.input;
    return task.step("call", () => void started.push(text), { ...ONE, rate: { key: text[0], max: 1, per: "1h" } });
  });
  for (const text of ["a1", "a2", "a3", "b1"]) await agent.send(text);
  expect(started).toEqual(["a1", "b1"]);
  await agent.advance("1h");
  expect(started).toEqual(["a1", "b1", "a2"]);
});

test("500 steps over all replicas keep to their limit, and leave no slot behind", async () => {
  let [running, most] = [0, 0];
  const work = async () => {
    most = Math.max(most, ++running);
    await delay(running < 20 && most < 20 ? 500 : 2);
    running--;
  };
  const concurrency = { key: "provider", max: 20 };
  const steps = (task) => [...Array(5).keys()].map((input) => task.step("call", work, { input, concurrency }));
  const { clientFor, store, servers } = await replicas(
    agentOf("Busy", async (task) => void (await Promise.all(steps(task)))),
  );
  const tasks = await Promise.all(Array.from({ length: 100 }, (_, n) => clientFor(n).send("go")));
  expect(new Set(tasks.map(({ status }) => status.state))).toEqual(new Set(["TASK_STATE_COMPLETED"]));
  expect(most).toBe(20);
  expect(await rowsIn(store, "SELECT ticket FROM slots")).toEqual([]);
  // On a busy machine a task may wait long enough to be reported.
  expect(servers.flatMap(({ warnings }) => warnings).filter(({ waiting }) => !waiting)).toEqual([]);
});

test("a rate holds over all replicas", async () => {
  const starts = [];
  const rate = { key: "provider", max: 4, per: 200 };
  const { clientFor } = await replicas(
    agentOf("Busy", (task) => task.step("call", () => void starts.push(performance.now()), { rate })),
  );
  await Promise.all(Array.from({ length: 16 }, (_, n) => clientFor(n).send("go")));
  // The store's clock has whole milliseconds, and each replica reads it for itself.
  expect(Math.min(...starts.slice(4).map((at, n) => at - starts[n]))).toBeGreaterThan(190);
});

test("waiting steps hold no runner, go in order of arrival, and give way when canceled", async () => {
  const [started, first] = [[], gate()];
  const work = (text) => started.push(text) && first.opened;
  const { clientFor, store } = await replicas(
    agentOf("Busy", (task) => task.step("call", () => work(task.input.text), ONE)),
  );
  const ids = [];
  for (const n of [0, 1, 2, 3, 4]) {
    ids.push((await clientFor(n).start(String(n))).id);
    await expect.poll(() => rowsIn(store, "SELECT ticket FROM slots")).toHaveLength(n + 1);
  }
  await expect.poll(() => rowsIn(store, "SELECT id FROM tasks WHERE ready_at IS NOT NULL")).toEqual([{ id: ids[0] }]);
  for (const id of [ids[2], ids[0]]) await clientFor(0).call("CancelTask", { id });
  await expect.poll(() => started).toEqual(["0", "1"]);
  first.open();
  await expect.poll(() => started).toEqual(["0", "1", "3", "4"]);
});

test("a holder that is killed runs again, and the limit still holds", async () => {
  const play = stage("limited.mjs");
  const first = await play.serve();
  const a = await first.start("a");
  await play.reached("a");
  const b = await first.start("b");
  await first.kill();

  const second = await play.serve();
  await expect.poll(play.names, { timeout: 40_000 }).toHaveLength(2);
  const [, holder] = play.names();
  play.open(holder === "a" ? "b" : "a");
  await second.start("c");
  expect(play.names()).toHaveLength(2);
  play.open(holder, "c");
  for (const { id } of [a, b]) await second.until(id, "COMPLETED");
  expect(
    play
      .names()
      .filter((name) => name !== "c")
      .sort(),
  ).toEqual(["a", "a", "b"]);
});

test("a slot is freed when its holder dies, even if nothing serves that agent any more", async () => {
  const play = stage("limited.mjs");
  const first = await play.serve();
  await first.start("a");
  await play.reached("a");
  await first.kill();

  play.open("b");
  const second = await play.serve({ env: { AGENT_NAME: "Another" } });
  const { id } = await second.start("b");
  await expect.poll(() => second.state(id), { timeout: 40_000 }).toBe("TASK_STATE_COMPLETED");
  expect(play.names()).toEqual(["a", "b"]);
});

test.each([
  [{ concurrency: 5 }, "concurrency must be an object (its options are: key, max)"],
  [{ concurrency: { key: "a", max: 0 } }, "concurrency.max must be a whole number of at least 1"],
  [{ rate: { key: "a", max: 1 } }, "rate.per"],
])("a wrong limit is named (%#)", async (options, words) => {
  expect((await underTest((task) => task.step("call", () => {}, options)).send("go")).status).toContain(words);
});
