import { join } from "node:path";
import { describe, expect, test } from "vitest";
import { TaskFold } from "../../src/protocol/fold.ts";
import { tempDir } from "../support/process.ts";
import { collect, textOf, userMessage } from "../support/rpc.ts";
import { gate } from "../support/server.ts";
import { agent, asker, echo, gated } from "./support/agents.ts";
import { BINDINGS, callerOf, HTTP_BINDINGS, readUntil, refusal, serveOn, stateOf } from "./support/callers.ts";

const isChunk = (event) => event.artifactUpdate !== undefined;
const chunksOf = (events) => events.filter(isChunk).map(({ artifactUpdate }) => artifactUpdate);
const statesOf = (events) => events.flatMap((event) => stateOf(event)?.slice("TASK_STATE_".length) ?? []);
const unnumbered = (events) => events.map(({ seq: _, ...event }) => event);

function fold([first, ...rest]) {
  const folded = new TaskFold(first.task);
  for (const event of rest) folded.apply(event);
  return folded.task;
}

/** Streams `count` chunks of `size` characters once `open` is called. */
function flood(count, size) {
  const { open, opened } = gate();
  const chunks = Array.from({ length: count }, (_, index) => String(index).padEnd(size, "."));
  const run = async (task) => {
    await task.step("wait", () => opened);
    await task.artifact("flood", () => chunks);
  };
  return { agent: agent({ run }), open, text: chunks.join("") };
}

describe.each(BINDINGS)("streams on %s", (binding) => {
  test("a task's stream is the Task and then only updates, whose fold is the stored task", async () => {
    const run = async (task) => {
      await task.progress("Looking");
      await task.artifact("report", () => ["North", "wind"]);
      return "Done";
    };
    const caller = await serveOn(binding, agent({ run }));
    const events = await collect(await caller.stream("go"));
    const { id: taskId, contextId } = events[0].task;
    expect(statesOf(events)).toEqual(["SUBMITTED", "WORKING", "WORKING", "COMPLETED"]);
    for (const { statusUpdate, artifactUpdate } of events.slice(1)) {
      expect(statusUpdate ?? artifactUpdate).toMatchObject({ taskId, contextId });
    }
    const report = chunksOf(events).slice(0, -1);
    expect(report.map(({ append }) => append === true)).toEqual(report.map((_, at) => at > 0));
    expect(report.map(({ lastChunk }) => lastChunk === true)).toEqual(report.map((_, at) => at === report.length - 1));
    const task = await caller.get(taskId);
    expect(task.artifacts.map(({ parts }) => parts)).toEqual([[{ text: "Northwind" }], [{ text: "Done" }]]);
    expect(fold(events)).toEqual(task);
  });

  test("a stream that is retried replaces its first chunks", async () => {
    function* chunks({ attempt }) {
      yield attempt === 1 ? "South" : "North";
      if (attempt === 1) throw new Error("cut");
      yield "wind";
    }
    const run = async (task) => void (await task.artifact("report", chunks, { retries: 1, backoff: 1 }));
    const caller = await serveOn(binding, agent({ run }));
    const events = await collect(await caller.stream("go"));
    const starts = chunksOf(events).filter(({ append }) => !append);
    expect(starts.map(({ artifact }) => textOf(artifact))).toEqual(["South", "North"]);
    expect((await caller.get(events[0].task.id)).artifacts).toMatchObject([{ parts: [{ text: "Northwind" }] }]);
  });

  test("5,000 chunks arrive in order and end as one part", async () => {
    const { agent, open, text } = flood(5000, 5);
    const caller = await serveOn(binding, agent);
    open();
    const events = await collect(await caller.stream("go"));
    expect(fold(events).artifacts[0].parts).toEqual([{ text }]);
    expect((await caller.get(events[0].task.id)).artifacts[0].parts).toEqual([{ text }]);
  });

  test("a send's stream closes at a question, and a subscription only at the end", async () => {
    const caller = await serveOn(binding, asker());
    const asked = await collect(await caller.stream("ask"));
    expect(statesOf(asked)).toEqual(["SUBMITTED", "WORKING", "INPUT_REQUIRED"]);
    const { id: taskId } = asked[0].task;
    const subscription = await caller.subscribe(taskId);
    const answered = await collect(await caller.stream("Leith", { taskId }));
    expect(answered[0].task.history.map(textOf)).toEqual(["ask", "Which depot?", "Leith"]);
    expect(statesOf(answered)).toEqual(["WORKING", "COMPLETED"]);
    expect(statesOf(await collect(subscription))).toEqual(["INPUT_REQUIRED", "WORKING", "COMPLETED"]);
  });

  test("the work outlives its stream, and a subscription gets a snapshot and the rest", async () => {
    const { agent, open, signals } = gated();
    const caller = await serveOn(binding, agent);
    const [{ task }] = await readUntil(await caller.stream("go"), isChunk);
    caller.disconnect();
    const subscription = await caller.subscribe(task.id);
    open();
    const events = await collect(subscription);
    expect(textOf(events[0].task.artifacts[0])).toBe("North");
    expect(fold(events)).toMatchObject({
      status: { state: "TASK_STATE_COMPLETED" },
      artifacts: [{ parts: [{ text: "Northwind" }] }],
    });
    expect(signals).toHaveLength(1);
  });

  test("the work outlives a blocking send", async () => {
    const { agent, open, signals } = gated();
    const caller = await serveOn(binding, agent);
    const dropped = refusal(caller.send("go"));
    await expect.poll(() => signals).toHaveLength(1);
    caller.disconnect();
    await dropped;
    const [{ id }] = (await caller.list()).tasks;
    expect(signals[0].aborted).toBe(false);
    open();
    await expect.poll(() => caller.state(id)).toBe("TASK_STATE_COMPLETED");
    expect(caller.server.logs.filter(({ level }) => level === "error")).toEqual([]);
  });

  test("Last-Event-ID gives the Task as of that event and every later one, also after the end", async () => {
    const run = async (task) => void (await task.artifact("report", () => ["a", "b", "c"]));
    const caller = await serveOn(binding, agent({ run }));
    const all = await collect(await caller.stream("go"));
    const { id } = all[0].task;
    for (let seen = 1; seen <= all.length; seen++) {
      const [first, ...rest] = await collect(await caller.subscribe(id, seen));
      expect(first.task).toEqual(fold(all.slice(0, seen)));
      expect(rest).toEqual(all.slice(seen));
    }
    expect((await refusal(caller.subscribe(id))).code).toBe("UNSUPPORTED_OPERATION");
    for (const wrong of [all.length + 1, -1, 1.5, "soon"]) {
      expect((await refusal(caller.subscribe(id, wrong))).fields).toEqual(["Last-Event-ID"]);
    }
  });

  test("a shutdown ends a stream with an error, and the paused task is there after the restart", async () => {
    const options = { store: join(tempDir(), "errand.db") };
    const before = await serveOn(binding, asker(), options);
    const paused = await before.send("ask");
    const cut = await before.subscribe(paused.id);
    await cut.next();
    const [error] = await Promise.all([refusal(cut), before.server.close()]);
    expect(error).toMatchObject({ code: "UNAVAILABLE", metadata: { taskId: paused.id } });

    const after = await serveOn(binding, asker(), options);
    const subscription = await after.subscribe(paused.id);
    await after.send("Leith", { taskId: paused.id });
    const events = await collect(subscription);
    expect(events[0].task).toEqual(paused);
    expect(stateOf(events.at(-1))).toBe("TASK_STATE_COMPLETED");
  });

  test("an agent that does not stream refuses both operations", async () => {
    const caller = await serveOn(binding, asker({ streaming: false }));
    const { id } = await caller.send("ask");
    expect((await refusal(caller.stream("hi"))).code).toBe("UNSUPPORTED_OPERATION");
    expect((await refusal(caller.subscribe(id))).code).toBe("UNSUPPORTED_OPERATION");
    expect((await caller.list()).totalSize).toBe(1);
  });

  test("100 abandoned and 100 unread streams do not affect another", async () => {
    const { agent, open, text } = flood(40, 4096);
    const caller = await serveOn(binding, agent);
    const { id } = await caller.start("go");
    const [leaver, idler] = [callerOf(binding, caller.server), callerOf(binding, caller.server)];
    await Promise.all(Array.from({ length: 200 }, (_, at) => (at % 2 ? leaver : idler).subscribe(id)));
    const reader = await caller.subscribe(id);
    open();
    const head = await readUntil(reader, isChunk);
    leaver.disconnect();
    expect(textOf(fold([...head, ...(await collect(reader))]).artifacts[0])).toBe(text);
    expect((await caller.send("again")).status.state).toBe("TASK_STATE_COMPLETED");
    expect(caller.server.logs.filter(({ level }) => level === "error")).toEqual([]);
  });

  test("a reader that stalls for more than the sockets hold stops nothing and misses nothing", async () => {
    const { agent, open, text } = flood(256, 65_536);
    const caller = await serveOn(binding, agent);
    const stalled = await callerOf(binding, caller.server).stream("go");
    open();
    await expect.poll(async () => (await caller.list({ status: "TASK_STATE_COMPLETED" })).totalSize).toBe(1);
    expect(textOf(fold(await collect(stalled)).artifacts[0]) === text).toBe(true);
  });
});

test("every binding streams the same events in the same order", async () => {
  const { agent, open } = flood(20, 3);
  const { server, start } = await serveOn("JSONRPC", agent);
  const { id } = await start("go");
  const streams = await Promise.all(BINDINGS.map((binding) => callerOf(binding, server).subscribe(id, 1)));
  open();
  const [jsonRpc, rest, grpc] = await Promise.all(streams.map(collect));
  expect(rest).toEqual(jsonRpc);
  const withoutDefaults = JSON.stringify(unnumbered(jsonRpc), (_, value) => (value === false ? undefined : value));
  expect(grpc).toEqual(JSON.parse(withoutDefaults));
});

describe.each(HTTP_BINDINGS)("server-sent events on %s", (binding) => {
  test("each has its number in the task's log as its id", async () => {
    const caller = await serveOn(binding, echo());
    const events = await collect(await caller.stream("go"));
    expect(events.map(({ seq }) => seq)).toEqual([1, 2, 3, 4]);
    expect((await collect(await caller.subscribe(events[0].task.id, 2))).map(({ seq }) => seq)).toEqual([2, 3, 4]);
  });

  test("a quiet stream gets comments, and goes on after them", async () => {
    const { agent, open } = gated();
    const caller = await serveOn(binding, agent, { heartbeat: "10ms" });
    const response = await caller.request("SendStreamingMessage", { message: userMessage("go") });
    expect(response.headers.get("cache-control")).toContain("no-cache");
    let text = "";
    for await (const piece of response.body.pipeThrough(new TextDecoderStream())) {
      text += piece;
      if (/North.*\n\n(:.*\n\n){3}/.test(text)) open();
    }
    expect(text).toMatch(/^(:.*\n\n|id: \d+\ndata: .*\n\n)+$/);
    expect(text).toMatch(/TASK_STATE_COMPLETED.*\n\n$/);
  });
});
