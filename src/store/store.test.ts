/** The store's contract, through the repository that writes to it. It runs on both databases. */
import sql from "sql-template-tag";
import { describe, expect, test, vi } from "vitest";
import {
  allEvents,
  chunk,
  idempotency,
  ids,
  OWNER,
  openTasks,
  reply,
  repositoryOn,
  status,
} from "../../test/support/records.ts";
import { recordingLog } from "../../test/support/server.ts";
import { ON_POSTGRES } from "../../test/support/stores.ts";
import { readHistoryEvents, readTask } from "../engine/read/read-task.ts";
import { spentSince } from "../features/budgets/allowances.ts";
import { PUT_COST } from "../features/budgets/budgets.ts";
import { Outbox } from "../features/webhooks/outbox.ts";
import { addNotifications, deleteWebhook, putWebhook } from "../features/webhooks/rows.ts";
import { Overview } from "../operator/queries.ts";
import { callerKey, keyOf } from "./keys.ts";
import { prune } from "./retention.ts";
import { insertInto } from "./schema.ts";
import { Vault } from "./vault.ts";

const erased = (id, erasedAt) => ({ id, agent: OWNER.agent, tenant: "default", createdAt: 0, answers: [], erasedAt });
const append = (tx) => tx.emit(chunk());
const refuse = (tx) => {
  tx.task.seq = 99;
  throw new Error("no");
};
/** The table takes no NULL there. */
const failTheCommit = (tx) => tx.write(insertInto("journal"), "x", 0, null);
const rowsIn = async ({ db }, id) =>
  (await db.all(sql`SELECT 1 FROM events WHERE task_id = ${id} UNION ALL SELECT 1 FROM journal WHERE task_id = ${id}`))
    .length;

test("an erased task's cost stays as long as its record, and an unfinished task gets no record", async () => {
  const { store, tasks, add } = openTasks();
  const overview = new Overview(store);
  const spent = () => spentSince(store.db, OWNER.caller.tenant, 0);
  await Promise.all([add("a", { finishedAt: 1 }), add("b")]);
  await tasks.writeRows([[PUT_COST, ["a", "USD", keyOf("default"), 1, 2]]]);
  expect(await overview.eraseTasks([erased("a", 5), erased("b", 5)])).toBe(1);
  await prune(store, 5, 5);
  expect([await spent(), await overview.erased({ limit: 9 })]).toEqual([{ USD: 2 }, [erased("a", 5)]]);
  await prune(store, 6, 6);
  expect([await spent(), await overview.erased({ limit: 9 })]).toEqual([{}, []]);
});

test("a rate's window is pruned once it has ended", async () => {
  const { store } = openTasks();
  const consume = () => store.db.counters.consume([{ key: "k", max: 1, per: 10 }], 0);
  await consume();
  await prune(store, 0, 9);
  expect(await consume()).toEqual([{ key: "k", count: 1, endsAt: 10 }]);
  await prune(store, 0, 10);
  expect(await consume()).toEqual([]);
});

describe("writes", () => {
  test("a record that cannot be read fails no other write of its batch", async () => {
    const { store, add } = openTasks();
    await Promise.all([..."abcde"].map((id) => add(id)));
    await store.db.transaction(sql`UPDATE tasks SET record = '{damaged' WHERE id = 'c'`);
    const { tasks } = repositoryOn(store);
    const results = await Promise.allSettled([..."abcde"].map((id) => tasks.change(id, append)));
    expect(results.map(({ value }) => value?.seq)).toEqual([2, 2, undefined, 2, 2]);
  });

  test("a task that was erased is not found in the cache", async () => {
    const { store, tasks, add } = openTasks();
    const { task } = await add("a", { finishedAt: 1 });
    const stop = tasks.watch(task, () => {});
    await new Overview(store).eraseTasks([erased("a", 5)]);
    stop();
    expect(await tasks.find("a")).toBeUndefined();
  });

  test("a commit that only adds to the journal is read back with its version and length", async () => {
    const { store, tasks, add } = openTasks();
    await add("a");
    await tasks.change("a", (tx) => tx.record({ key: "one" }));
    await repositoryOn(store).tasks.change("a", (tx) => tx.record({ key: "two" }));
    expect(await store.task("a")).toMatchObject({ version: 3, journalLength: 3 });
    expect((await store.journal("a", 0)).map(({ entry }) => entry.key)).toEqual(["start", "one", "two"]);
  });

  test("one is seen by no read or watcher before its commit", async () => {
    const { store, tasks, add } = openTasks();
    const { task } = await add("a");
    const watcher = vi.fn();
    tasks.watch(task, watcher);
    let during;
    await tasks.change("a", (tx) => {
      tx.task.held = "why";
      during = [tasks.find("a"), watcher.mock.calls.length];
    });
    // On PostgreSQL the read has its own connection, and may rightly come after the commit.
    if (!ON_POSTGRES) expect((await during[0]).held).toBeUndefined();
    expect([during[1], task.held]).toEqual([0, undefined]);
    expect([(await store.task("a")).held, watcher.mock.calls.map(([{ held }]) => held)]).toEqual(["why", ["why"]]);
  });

  test.each(["change", "apply"])("by %s, each sees the one before, and a refusal stops only its own", async (how) => {
    const { store, tasks, add } = openTasks();
    await add("a");
    const results = await Promise.allSettled([append, refuse, append].map((transition) => tasks[how]("a", transition)));
    expect(results.map(({ value, reason }) => (value?.task ?? value)?.seq ?? reason.message)).toEqual([2, "no", 3]);
    expect(await allEvents(store, "a", 3)).toHaveLength(3);
    for (const id of ["absent", "a\0b"]) expect(await tasks.apply(id, append)).toBeUndefined();
  });

  test("a failed transaction leaves no trace, is logged once, and the next one works", async () => {
    const log = recordingLog();
    const { store, tasks, add, draft } = openTasks(log);
    const broken = () => {
      const tx = draft("b");
      failTheCommit(tx);
      return tasks.create(tx);
    };
    const results = await Promise.allSettled([add("a", {}, idempotency()), broken()]);
    for (const { reason } of results) expect(reason).toMatchObject({ code: "UNAVAILABLE", retryAfter: 1000 });
    await expect(broken()).rejects.toThrow("cannot write");
    for (const id of ["a", "b"]) expect([await tasks.find(id), await rowsIn(store, id)]).toEqual([undefined, 0]);
    expect([store.healthy, log.lines.length]).toEqual([false, 1]);
    expect((await add("c", {}, idempotency())).task.id).toBe("c");
  });

  test("a failed transaction changes none of the rows that are in memory", async () => {
    const { tasks, add } = openTasks();
    tasks.watch((await add("a")).task, () => {});
    const task = await tasks.change("a", (tx) => tx.task.waits.set("nap", { kind: "timer", until: 5 }));
    const failing = tasks.change("a", (tx) => {
      tx.task.waits.get("nap").until = 9;
      tx.task.waits.set("other", { kind: "timer", until: 1 });
      failTheCommit(tx);
    });
    await expect(failing).rejects.toThrow("cannot write");
    expect(task.waits.due(5)).toEqual([["nap", { kind: "timer", until: 5 }]]);
  });

  test("a closed store is unavailable, and blames no disk", async () => {
    const log = recordingLog();
    const { store, add } = openTasks(log);
    await store.task("a");
    await store.close();
    await expect(store.task("a")).rejects.toMatchObject({ code: "UNAVAILABLE" });
    await expect(add("a")).rejects.toMatchObject({ code: "UNAVAILABLE" });
    expect(log.lines).toEqual([]);
  });

  test("those that are too large for one transaction together are all stored", async () => {
    const { store, tasks, draft } = openTasks();
    const all = [..."abcde"];
    await Promise.all(all.map((id) => tasks.create(draft(id, {}, [chunk("x".repeat(6_000_000))]))));
    expect(await Promise.all(all.map((id) => rowsIn(store, id)))).toEqual([2, 2, 2, 2, 2]);
  });

  test("one that began from an older record runs again on the newer", async () => {
    const { store, tasks, add } = openTasks();
    tasks.watch((await add("a")).task, () => {});
    const count = (tx) => ++tx.task.crashes;
    await repositoryOn(store).tasks.apply("a", count);
    expect((await tasks.apply("a", count)).result).toBe(2);
  });

  test.runIf(ON_POSTGRES)("a refusal is never decided on a record that another replica has changed", async () => {
    const { store, tasks, add } = openTasks();
    tasks.watch((await add("a", { held: "why" })).task, () => {});
    await repositoryOn(store).tasks.change("a", ({ task }) => Object.assign(task, { held: undefined }));
    expect((await tasks.change("a", (tx) => (tx.task.held ? refuse(tx) : append(tx)))).seq).toBe(2);
  });
});

describe("chunks", () => {
  async function streaming() {
    const opened = openTasks();
    opened.tasks.watch((await opened.add("a", { claimed: true })).task, () => {});
    return opened;
  }

  test("leave the record as it is, read the same before and after compaction, and end up in one row", async () => {
    const { store, tasks } = await streaming();
    const odd = {
      artifactUpdate: {
        ...chunk().artifactUpdate,
        artifact: { artifactId: "text", parts: [{ text: "x", filename: "f" }] },
      },
    };
    const updates = [chunk("one"), chunk('"],\0\ud800'), chunk("other", "second"), chunk("back"), odd, chunk("")];
    for (const update of updates) await tasks.write("a", (tx) => tx.emit(update));
    for (const _ of ["before", "after"]) {
      expect(await store.task("a")).toMatchObject({ version: 1, seq: 7 });
      expect((await allEvents(store, "a", 7)).slice(1)).toEqual(updates.map((update, at) => ({ seq: at + 2, update })));
      expect((await store.events("a", 3, 5)).events.map(({ seq }) => seq)).toEqual([4, 5]);
      await store.compact();
    }
    expect(await store.db.all(sql`SELECT seq FROM events ORDER BY seq`)).toEqual([{ seq: 1 }, { seq: 7 }]);
  });

  test.runIf(ON_POSTGRES)("of two replicas that write at once get one number each", async () => {
    const { store, tasks } = await streaming();
    const other = repositoryOn(store).tasks;
    other.watch(await store.task("a"), () => {});
    const texts = (name) => Array.from({ length: 40 }, (_, at) => `${name} ${at}`);
    const send = async (through, name) => {
      for (const text of texts(name)) {
        await through.write("a", (tx) => tx.emit(chunk(text)));
        if (name === "other") await store.task("a");
      }
    };
    await Promise.all([send(tasks, "own"), send(other, "other")]);
    await store.compact();
    const stored = (await allEvents(store, "a", 81)).map(({ update }) => update.artifactUpdate.artifact.parts[0].text);
    for (const name of ["own", "other"]) expect(stored.filter((text) => text.startsWith(name))).toEqual(texts(name));
  });
});

describe("idempotency records", () => {
  test("a write with one that is stored gets the first outcome, also if they come together", async () => {
    const { store, tasks, add } = openTasks();
    const transition = vi.fn();
    const outcomes = await Promise.all([
      add("a", {}, idempotency()),
      add("b", {}, idempotency()),
      tasks.createReply(reply("r"), idempotency()),
      tasks.change("a", transition, idempotency()).then((task) => ({ task })),
    ]);
    expect(outcomes.map(({ task }) => task.id)).toEqual(["a", "a", "a", "a"]);
    expect([await store.task("b"), transition.mock.calls]).toEqual([undefined, []]);
  });

  test("one holds a reply too, until it expires", async () => {
    const { store, tasks, add } = openTasks();
    await tasks.createReply(reply("r"), idempotency(0));
    expect(await store.outcome(idempotency(99))).toEqual({ reply: reply("r") });
    expect(await store.outcome(idempotency(100))).toBeUndefined();
    await add("a", {}, idempotency(100));
    expect((await store.outcome(idempotency(101))).task.id).toBe("a");
  });

  test("a refused update keeps none", async () => {
    const { store, tasks, add } = openTasks();
    await add("a");
    await expect(tasks.change("a", refuse, idempotency())).rejects.toThrow("no");
    expect(await store.outcome(idempotency())).toBeUndefined();
  });
});

describe("prune", () => {
  test("deletes all of what ended before the time, and nothing else", async () => {
    const { store, tasks, add } = openTasks();
    await add("old", { finishedAt: 9 });
    await add("recent", { finishedAt: 10 }, idempotency(0, "expired"));
    await add("running", {}, idempotency(1, "held"));
    await Promise.all([tasks.createReply(reply("old reply", 9)), tasks.createReply(reply("recent reply", 10))]);
    expect(await prune(store, 10, 100)).toBe(false);
    const left = await store.exchanges(OWNER, "context", "z", 9);
    expect(ids(left.map(({ task, reply }) => task ?? reply))).toEqual(["running", "recent reply", "recent"]);
    expect(await rowsIn(store, "old")).toBe(0);
    await expect(store.events("old", 0, 1)).rejects.toMatchObject({ code: "TASK_NOT_FOUND" });
    expect(await store.outcome(idempotency(0, "expired"))).toBeUndefined();
    expect((await store.outcome(idempotency(0, "held"))).task.id).toBe("running");
  });

  test("goes in batches, each of whole tasks", async () => {
    const { store, add } = openTasks();
    const all = Array.from({ length: 450 }, (_, index) => `task ${(index * 7) % 450}`);
    await Promise.all(all.map((id) => add(id, { finishedAt: 1 })));
    const count = async (read) => (await Promise.all(all.map(read))).filter(Boolean).length;
    expect(await prune(store, 2, 0)).toBe(true);
    expect(await count(async (id) => (await store.task(id)) && (await rowsIn(store, id)) === 2)).toBe(250);
    expect([await prune(store, 2, 0), await prune(store, 2, 0)]).toEqual([true, false]);
    expect(await count((id) => rowsIn(store, id))).toBe(0);
  });
});

describe("paging", () => {
  test.each([
    ["small", 6000, 1, [3072, 2928]],
    ["large", 5, 300_000, [2, 2, 1]],
    ["huge", 2, 2_000_000, [1, 1]],
  ])("%s events come in bounded pages with no gap", async (_, length, size, lengths) => {
    const { store, tasks, draft } = openTasks();
    const events = Array.from({ length }, (_, index) => ({ seq: index + 1, update: chunk("x".repeat(size)) }));
    await tasks.create(
      draft(
        "a",
        {},
        events.map(({ update }) => update),
      ),
    );
    const pages = [];
    for (const _ of lengths) pages.push((await store.events("a", pages.flat().length, length)).events);
    expect(Math.max(...pages.map((page) => page.length))).toBeLessThanOrEqual(lengths[0]);
    expect(pages.flat()).toEqual(events);
    expect((await store.events("a", 0, 1)).events).toHaveLength(1);
  });

  test("a read of a task skips the events that it does not need, at whatever event it stops", async () => {
    const { store, tasks, draft } = openTasks();
    const said = (text, state = "TASK_STATE_WORKING", metadata = undefined) => ({
      statusUpdate: { status: { state, message: { messageId: text, parts: [{ text }] } }, metadata },
    });
    const updates = Array.from({ length: 300 }, (_, at) => {
      if (at === 200) return said("discard", undefined, { discardedArtifacts: ["gone"] });
      if (at % 50 === 20) return said(`question ${at}`, "TASK_STATE_INPUT_REQUIRED");
      return at % 25 < 2 ? chunk(`${at} `, at === 100 ? "gone" : "text") : said(`progress ${at}`);
    });
    await tasks.create(draft("a", {}, [{ task: { id: "a", status: status(0) } }]));
    for (let at = 0; at < updates.length; at += 2)
      await tasks.change("a", (tx) => updates.slice(at, at + 2).map((update) => tx.emit(update)));
    const everything = { events: (id, after, upTo) => store.events(id, after, upTo) };
    let read = 0;
    const counting = {
      events: (...given) =>
        store.events(...given).then((page) => {
          read += page.events.length;
          return page;
        }),
    };
    for (const seq of [1, 2, 64, 65, 66, 102, 103, 127, 201, 202, 300, 301]) {
      for (const length of [undefined, 0, 1]) {
        expect(await readTask(store, { id: "a", seq }, length), `at ${seq}`).toEqual(
          await readTask(everything, { id: "a", seq }, length),
        );
      }
    }
    expect(await readHistoryEvents(store, { id: "a", seq: 301 })).toHaveLength(7);
    await readTask(counting, { id: "a", seq: 301 });
    expect(read).toBeLessThan(110);
  });

  test("a list goes on from its cursor through equal times, whatever is added meanwhile", async () => {
    const { store, add } = openTasks();
    const times = { a: 3, b: 2, c: 2, d: 2, e: 1 };
    for (const [id, at] of Object.entries(times)) await add(id, { status: status(at) });
    expect(ids((await store.list({ ...OWNER, limit: 2 })).tasks)).toEqual(["a", "d"]);
    await add("f", { status: status(4) });
    const { tasks, total } = await store.list({ ...OWNER, limit: 9, after: { statusAt: 2, id: "d" } });
    expect([ids(tasks), total]).toEqual([["c", "b", "e"], 6]);
  });

  test("a list holds one owner's tasks that pass its filters", async () => {
    const { store, add } = openTasks();
    await add("a");
    await add("b", { contextId: "context\0b", status: status(5, "TASK_STATE_FAILED") });
    await add("c", { agent: "other" });
    await add("d", { caller: { ...OWNER.caller, subject: "ann\0" } });
    await add("e", { caller: { ...OWNER.caller, tenant: "other" } });
    const list = async (filter) => ids((await store.list({ ...OWNER, limit: 9, ...filter })).tasks).join("");
    const filters = [{}, { contextId: "context" }, { state: "TASK_STATE_FAILED" }, { since: 5 }, { since: 6 }];
    expect(await Promise.all(filters.map(list))).toEqual(["ba", "a", "b", "b", ""]);
  });

  test("the total stays exact through writes, refusals, a rollback, retention and erasure", async () => {
    const { store, tasks, add } = openTasks();
    const FAILED = "TASK_STATE_FAILED";
    const totals = async () => {
      const filters = [{}, { state: FAILED }, { exceptSkills: ["pay"] }, { state: FAILED, exceptSkills: ["pay"] }];
      const lists = await Promise.all(filters.map((filter) => store.list({ ...OWNER, limit: 9, ...filter })));
      for (const { tasks, total } of lists) expect(total).toBe(tasks.length);
      return lists.map(({ total }) => total);
    };
    const fail = (id, finishedAt, more = () => {}) =>
      tasks.change(id, (tx) => Object.assign(tx.task, { status: status(9, FAILED), finishedAt }) && more(tx));
    await add("a");
    expect(await totals()).toEqual([1, 0, 1, 0]);
    await add("b", { skill: "pay" }, idempotency());
    await add("a retry of b", {}, idempotency());
    await add("c");
    await add("another's", { caller: { ...OWNER.caller, subject: "bob" } });
    await expect(repositoryOn(store, { maxUnfinished: 1 }).add("one too many")).rejects.toThrow("quotas.tasks");
    await Promise.all([fail("a", 1), fail("a", 1), fail("b", 5), fail("another's", 5)]);
    expect(await totals()).toEqual([3, 2, 2, 1]);
    await expect(fail("c", 5, failTheCommit)).rejects.toThrow("cannot write");
    expect(await totals()).toEqual([3, 2, 2, 1]);
    await prune(store, 2, 2);
    expect(await totals()).toEqual([2, 1, 1, 0]);
    await new Overview(store).eraseTasks([erased("b", 9)]);
    expect(await totals()).toEqual([1, 0, 1, 0]);
  });
});

test("work is found for the agents that are served, the earliest first", async () => {
  const { store, add } = openTasks();
  await add("a", { readyAt: 2, due: 1 });
  await add("b", { readyAt: 1, due: 2 });
  await add("c", { held: "why" });
  await add("d", { agent: "other", readyAt: 0, due: 0, held: "why" });
  expect(ids(await store.ready(["echo"], 9))).toEqual(["b", "a"]);
  expect(await store.timers(["echo"], 1)).toMatchObject([{ id: "a", wakeAt: 1 }]);
  expect(await store.held(["echo"])).toEqual(["c"]);
});

test("the queue is the ready tasks that no runner has, counted up to a bound", async () => {
  const { store, add } = openTasks();
  for (const id of ["a", "b", "c"]) await add(id, { readyAt: 1, claimed: false });
  await add("running", { readyAt: 1, claimed: true });
  await add("paused", { claimed: false });
  await add("another's", { agent: "other", readyAt: 1, claimed: false });
  const queued = async (max) => (await store.queued(["echo"], max)).get(callerKey(OWNER.caller));
  expect([await queued(9), await queued(2)]).toEqual([3, 2]);
});

test("the operator finds running tasks and those at rest in one list", async () => {
  const { store, add } = openTasks();
  for (const id of ["a", "b", "c", "d"]) await add(id, { readyAt: "bd".includes(id) ? 1 : undefined });
  for (const filter of [{ agent: "echo" }, { caller: "ann" }, { state: "TASK_STATE_WORKING" }]) {
    expect(ids(await new Overview(store).tasks({ ...filter, limit: 3 }))).toEqual(["d", "c", "b"]);
  }
});

test("text of any kind and length is kept, and found by", async () => {
  const { store, tasks, draft } = openTasks();
  const odd = `\0\ud800'\\${Array.from({ length: 3000 }, (_, index) => String.fromCharCode(0x4e00 + ((index * 7919) % 20_000))).join("")}`;
  const owner = { agent: "echo", caller: { tenant: odd, subject: odd, scopes: [] } };
  const webhook = { taskId: "a", id: odd, revision: 0, destination: "https://hooks.example", dueAt: 1 };
  const question = { kind: "ask", scope: odd, shownAt: 0, timeout: 1, escalations: [] };
  const vault = new Vault(store.db);
  const tx = draft("a", { ...owner, contextId: odd, skill: odd }, [chunk(odd)]);
  tx.task.waits.set(odd, question);
  tx.rows.push(...putWebhook(webhook), ...addNotifications(webhook, [1], 1));
  vault.put(tx, odd, odd);
  await tasks.create(tx);
  const [found] = (await store.list({ ...owner, contextId: odd, limit: 9 })).tasks;
  expect([found.skill, found.waits.all()]).toEqual([odd, [[odd, question]]]);
  const manager = { agent: "echo", caller: { tenant: odd, subject: "max" } };
  expect((await store.list({ ...manager, awaitingScopes: [odd], contextId: odd, limit: 9 })).total).toBe(1);
  expect([await allEvents(store, "a", 1), await vault.read("a", odd)]).toEqual([[{ seq: 1, update: chunk(odd) }], odd]);
  expect(await new Outbox(store.db, tasks).waiting(webhook, 9)).toEqual([webhook]);
});

describe("the outbox", () => {
  const hook = (revision = 0, destination = "https://a.example") => ({
    taskId: "a",
    id: "h",
    revision,
    destination,
    dueAt: 5,
  });

  async function withOutbox(fields) {
    const opened = openTasks();
    await opened.add("a", fields);
    const write = (rows, ...numbers) =>
      opened.tasks.change("a", (tx) => tx.rows.push(...rows, ...addNotifications(hook(), numbers, 7)));
    return { ...opened, write, outbox: new Outbox(opened.store.db, opened.tasks) };
  }

  test("a delivery that was under way does not count for a webhook that was registered anew", async () => {
    const { outbox, write } = await withOutbox();
    await write(putWebhook(hook()), 1, 2);
    await outbox.settle(hook(), 1);
    await write(putWebhook(hook(1, "https://b.example")));
    await outbox.settle(hook(), 2);
    expect([await outbox.next(hook()), await outbox.queues()]).toEqual([2, [{ destination: "https://b.example" }]]);
  });

  test("within one transaction, a last delivery leaves a new notification due, and a delete leaves nothing", async () => {
    const { outbox, write } = await withOutbox();
    await write(putWebhook(hook()), 1);
    await Promise.all([outbox.settle(hook(), 1), write([], 2)]);
    expect([await outbox.next(hook()), await outbox.queues()]).toEqual([2, [{ destination: "https://a.example" }]]);
    await Promise.all([write([], 3), write(deleteWebhook(hook())), write(putWebhook(hook(2)))]);
    expect([await outbox.next(hook()), await outbox.queues()]).toEqual([undefined, []]);
  });

  test("a task is kept while it has a delivery or a cancel under way", async () => {
    const { store, outbox, write, add } = await withOutbox({ finishedAt: 1 });
    await add("b", { finishedAt: 1, due: 9 });
    await write(putWebhook(hook()), 1);
    await prune(store, 2, 0);
    expect(ids((await store.list({ ...OWNER, limit: 9 })).tasks)).toEqual(["b", "a"]);
    await outbox.settle({ ...hook(), deadAt: 8 });
    expect(await outbox.dead(OWNER, 9)).toMatchObject([{ id: "h", pending: 1 }]);
    await prune(store, 2, 0);
    expect([await store.task("a"), await outbox.dead(undefined, 9)]).toEqual([undefined, []]);
  });
});
