import { copyFileSync } from "node:fs";
import { join } from "node:path";
import { describe, expect, onTestFinished, test, vi } from "vitest";
import { tempDir } from "../../../test/support/process.ts";
import { recordingLog } from "../../../test/support/server.ts";
import { SqliteStore } from "./sqlite-store.ts";

const OWNER = { agent: "echo", caller: { tenant: "default", subject: "ann", scopes: [] } };
const ids = (records) => records.map(({ id }) => id);
const status = (at, state = "TASK_STATE_WORKING") => ({ state, timestamp: new Date(at).toISOString() });
const chunk = (seq, text = "") => ({ seq, update: { artifactUpdate: { artifact: { parts: [{ text }] } } } });
const receipt = (now = 0, key = "key") => ({ key, now, expiresAt: now + 100 });
const reply = (id, createdAt = 0) => ({ ...OWNER, id, contextId: "context", createdAt });

function open(path = ":memory:", log = recordingLog()) {
  const store = new SqliteStore(path, log);
  onTestFinished(() => store.close());
  return store;
}

/** A new task, with only the fields that a store looks at. */
function change(id, fields = {}, events = [chunk(1)]) {
  const task = { ...OWNER, id, contextId: "context", skill: "echo", status: status(0), journalLength: 1, ...fields };
  return { task, events, journal: [{ key: "start", at: 0 }] };
}

describe("writes", () => {
  test("one is seen by no read or watcher before its commit", async () => {
    const store = open();
    const watcher = vi.fn();
    store.watch("a", watcher);
    const written = store.create(change("a"));
    expect([await store.task("a"), watcher.mock.calls]).toEqual([undefined, []]);
    await written;
    expect([await store.task("a"), watcher.mock.calls]).toEqual([change("a").task, [[change("a")]]]);
  });

  test("updates in one transaction see each other, and a refusal stops only its own", async () => {
    const store = open();
    await store.create(change("a", { seq: 1 }));
    const append = (task) => ({ task, events: [chunk(++task.seq)], journal: [] });
    const refuse = (task) => {
      task.seq = 99;
      throw new Error("no");
    };
    const results = await Promise.allSettled([append, refuse, append].map((decide) => store.update("a", decide)));
    expect(results.map(({ value, reason }) => value?.task.seq ?? reason.message)).toEqual([2, "no", 3]);
    expect(await store.update("absent", append)).toBeUndefined();
    expect(await store.update("a\0b", append)).toBeUndefined();
  });

  test("a failed transaction leaves no trace, is logged once, and the next one works", async () => {
    const log = recordingLog();
    const store = open(":memory:", log);
    const watcher = vi.fn();
    store.watch("a", watcher);
    const broken = () => store.create(change("b", {}, [chunk(1), chunk(1)]));
    const results = await Promise.allSettled([store.create(change("a"), receipt()), broken()]);
    for (const { reason } of results) expect(reason).toMatchObject({ code: "UNAVAILABLE", retryAfter: 1000 });
    await expect(broken()).rejects.toThrow("cannot write");

    for (const id of ["a", "b"]) {
      expect([await store.task(id), await store.events(id, 0, 9), await store.journal(id)]).toEqual([
        undefined,
        [],
        [],
      ]);
    }
    expect([watcher.mock.calls.length, store.healthy, log.lines.length]).toEqual([0, false, 1]);
    expect((await store.create(change("c"), receipt())).task.id).toBe("c");
  });

  test("after close the main file alone is the whole store, with the writes that were waiting", async () => {
    const dir = tempDir();
    const store = new SqliteStore(join(dir, "errand.db"), recordingLog());
    await store.create(change("a"));
    await Promise.all([store.create(change("b")), store.close()]);
    copyFileSync(join(dir, "errand.db"), join(dir, "copy.db"));
    const copy = open(join(dir, "copy.db"));
    expect(ids((await copy.list({ ...OWNER, limit: 9 })).tasks)).toEqual(["b", "a"]);
    expect(await copy.events("b", 0, 1)).toEqual([chunk(1)]);
  });

  test("a closed store is unavailable, and blames no disk", async () => {
    const log = recordingLog();
    const store = open(":memory:", log);
    await store.task("a");
    await store.close();
    await expect(store.task("a")).rejects.toMatchObject({ code: "UNAVAILABLE" });
    await expect(store.create(change("a"))).rejects.toMatchObject({ code: "UNAVAILABLE" });
    expect(log.lines).toEqual([]);
  });
});

describe("receipts", () => {
  test("a write with one that is held gets the first outcome, also within one transaction", async () => {
    const store = open();
    const decide = vi.fn();
    const outcomes = await Promise.all([
      store.create(change("a"), receipt()),
      store.create(change("b"), receipt()),
      store.addReply(reply("r"), receipt()),
      store.update("a", decide, receipt()),
    ]);
    expect(outcomes.map(({ task }) => task.id)).toEqual(["a", "a", "a", "a"]);
    expect([await store.task("b"), decide.mock.calls]).toEqual([undefined, []]);
  });

  test("one holds a reply too, until it expires", async () => {
    const store = open();
    await store.addReply(reply("r"), receipt(0));
    expect(await store.outcome(receipt(99))).toEqual({ reply: reply("r") });
    expect(await store.outcome(receipt(100))).toBeUndefined();
    await store.create(change("a"), receipt(100));
    expect((await store.outcome(receipt(101))).task.id).toBe("a");
  });

  test("a refused update keeps none", async () => {
    const store = open();
    await store.create(change("a"));
    const refuse = () => {
      throw new Error("no");
    };
    await expect(store.update("a", refuse, receipt())).rejects.toThrow("no");
    expect(await store.outcome(receipt())).toBeUndefined();
  });
});

describe("prune", () => {
  test("deletes all of what ended before the time, and nothing else", async () => {
    const store = open();
    await store.create(change("old", { finishedAt: 9 }));
    await store.create(change("recent", { finishedAt: 10 }), receipt(0, "expired"));
    await store.create(change("running"), receipt(1, "held"));
    await Promise.all([store.addReply(reply("old reply", 9)), store.addReply(reply("recent reply", 10))]);

    expect(await store.prune(10, 100)).toBe(false);
    const left = await store.exchanges(OWNER, "context", "z", 9);
    expect(ids(left.map(({ task, reply }) => task ?? reply))).toEqual(["running", "recent reply", "recent"]);
    expect([await store.events("old", 0, 9), await store.journal("old")]).toEqual([[], []]);
    expect(await store.outcome(receipt(0, "expired"))).toBeUndefined();
    expect((await store.outcome(receipt(0, "held"))).task.id).toBe("running");
  });

  test("goes in batches, each of whole tasks", async () => {
    const store = open();
    const all = Array.from({ length: 450 }, (_, index) => `task ${(index * 7) % 450}`);
    await Promise.all(all.map((id) => store.create(change(id, { finishedAt: 1 }))));
    const count = async (read) => (await Promise.all(all.map(read))).flat().filter(Boolean).length;

    expect(await store.prune(2, 0)).toBe(true);
    expect(await count(async (id) => (await store.task(id)) && store.events(id, 0, 1))).toBe(250);
    expect([await store.prune(2, 0), await store.prune(2, 0)]).toEqual([true, false]);
    expect(await count((id) => store.events(id, 0, 1))).toBe(0);
  });
});

describe("paging", () => {
  test.each([
    ["small", 1200, 1, [512, 512, 176]],
    ["large", 5, 300_000, [2, 2, 1]],
    ["huge", 2, 2_000_000, [1, 1]],
  ])("%s events come in bounded pages with no gap", async (_, length, size, lengths) => {
    const store = open();
    const events = Array.from({ length }, (_, index) => chunk(index + 1, "x".repeat(size)));
    await store.create(change("a", {}, events));
    const pages = [];
    for (const _ of lengths) pages.push(await store.events("a", pages.flat().length, length));
    expect(pages.map((page) => page.length)).toEqual(lengths);
    expect(pages.flat()).toEqual(events);
    expect(await store.events("a", 0, 1)).toHaveLength(1);
  });

  test("a list goes on from its cursor through equal times, whatever is added meanwhile", async () => {
    const store = open();
    const times = { a: 3, b: 2, c: 2, d: 2, e: 1 };
    for (const [id, at] of Object.entries(times)) await store.create(change(id, { status: status(at) }));
    expect(ids((await store.list({ ...OWNER, limit: 2 })).tasks)).toEqual(["a", "d"]);
    await store.create(change("f", { status: status(4) }));
    const { tasks, total } = await store.list({ ...OWNER, limit: 9, after: { statusAt: 2, id: "d" } });
    expect([ids(tasks), total]).toEqual([["c", "b", "e"], 6]);
  });

  test("a list holds one owner's tasks that pass its filters", async () => {
    const store = open();
    await store.create(change("a"));
    await store.create(change("b", { contextId: "context\0b", status: status(5, "TASK_STATE_FAILED") }));
    await store.create(change("c", { agent: "other" }));
    await store.create(change("d", { caller: { ...OWNER.caller, subject: "ann\0" } }));
    await store.create(change("e", { caller: { ...OWNER.caller, tenant: "other" } }));
    const list = async (filter) => ids((await store.list({ ...OWNER, limit: 9, ...filter })).tasks).join("");
    const filters = [{}, { contextId: "context" }, { state: "TASK_STATE_FAILED" }, { since: 5 }, { since: 6 }];
    expect(await Promise.all(filters.map(list))).toEqual(["ba", "a", "b", "b", ""]);
  });
});

test("work is found for the agents that are served, the earliest first", async () => {
  const store = open();
  await store.create(change("a", { readyAt: 2, wakeAt: 1 }));
  await store.create(change("b", { readyAt: 1, wakeAt: 2 }));
  await store.create(change("c", { held: "why" }));
  await store.create(change("d", { agent: "other", readyAt: 0, wakeAt: 0, held: "why" }));
  expect(await store.ready(["echo"], 9)).toEqual(["b", "a"]);
  expect(await store.timers(["echo"], 1)).toEqual([{ id: "a", wakeAt: 1 }]);
  expect(await store.held(["echo"])).toEqual(["c"]);
});
