import { describe, expect, test } from "vitest";
import { asker, echo } from "./support/agents.ts";
import { BINDINGS, refusal, serveOn } from "./support/callers.ts";

const idsOf = (tasks) => tasks.map(({ id }) => id);

/** Sends once the clock has passed the last task's time, so that the order of the tasks is known. */
async function sendInTurn(caller, ...messages) {
  const tasks = [];
  for (const [text, fields] of messages) {
    tasks.push(await caller.send(text, fields));
    await expect.poll(Date.now).toBeGreaterThan(Date.parse(tasks.at(-1).status.timestamp));
  }
  return tasks;
}

describe.each(BINDINGS)("ListTasks on %s", (binding) => {
  test("an empty list has all its fields", async () => {
    const caller = await serveOn(binding, echo());
    expect(await caller.list()).toEqual({ tasks: [], nextPageToken: "", pageSize: 50, totalSize: 0 });
  });

  test("filters by context, state and time, the latest change first", async () => {
    const caller = await serveOn(binding, asker());
    const here = { contextId: "here" };
    const [a, b, c] = await sendInTurn(caller, ["ask", here], ["hi", here], ["ask", {}]);
    const found = async (filters) => {
      const { tasks, totalSize } = await caller.list(filters);
      expect(totalSize).toBe(tasks.length);
      return idsOf(tasks);
    };
    expect(await found({})).toEqual(idsOf([c, b, a]));
    expect(await found({ status: "TASK_STATE_UNSPECIFIED" })).toEqual(idsOf([c, b, a]));
    expect(await found(here)).toEqual(idsOf([b, a]));
    expect(await found({ status: "TASK_STATE_INPUT_REQUIRED" })).toEqual(idsOf([c, a]));
    expect(await found({ ...here, status: 6 })).toEqual([a.id]);
    expect(await found({ statusTimestampAfter: b.status.timestamp })).toEqual(idsOf([c, b]));
    expect(await found({ statusTimestampAfter: "2999-01-01T00:00:00+02:00" })).toEqual([]);
    await caller.send("Leith", { taskId: a.id });
    expect(await found({})).toEqual(idsOf([a, c, b]));
  });

  test("a context's id is matched whole, whatever it holds", async () => {
    const caller = await serveOn(binding, echo());
    const contexts = ["a", "a\u0000b", "a\u0000c", "A", "a%", "a b+c&d=/🌊", "007", "true"];
    for (const contextId of contexts) await caller.send("hi", { contextId });
    for (const contextId of contexts) expect((await caller.list({ contextId })).tasks).toMatchObject([{ contextId }]);
  });

  test("artifacts are left out unless they are asked for", async () => {
    const caller = await serveOn(binding, echo());
    const { artifacts, ...bare } = await caller.send("hi");
    expect((await caller.list()).tasks).toEqual([bare]);
    expect((await caller.list({ includeArtifacts: false })).tasks).toEqual([bare]);
    expect((await caller.list({ includeArtifacts: true })).tasks).toEqual([{ ...bare, artifacts }]);
  });

  test("the cursor gives each task once, while new ones arrive", async () => {
    const caller = await serveOn(binding, echo());
    await Promise.all(Array.from({ length: 8 }, () => caller.send("hi")));
    await sendInTurn(caller, ["last", {}]);
    const all = idsOf((await caller.list()).tasks);
    const pages = [];
    let pageToken = "";
    do {
      const page = await caller.list({ pageSize: 3, pageToken });
      expect(page).toMatchObject({ pageSize: 3, totalSize: 9 + pages.length });
      pages.push(idsOf(page.tasks));
      pageToken = page.nextPageToken;
      await caller.send("newer");
    } while (pageToken !== "" && pages.length < 5);
    expect(pages).toEqual([all.slice(0, 3), all.slice(3, 6), all.slice(6)]);
  });

  test.each([
    ["pageSize", 0],
    ["pageSize", -1],
    ["pageSize", 101],
    ["pageToken", "not-a-cursor"],
    ["historyLength", -1],
    ["status", "TASK_STATE_NAPPING"],
  ])("%s: %j is refused by name", async (name, value) => {
    const caller = await serveOn(binding, echo());
    expect(await refusal(caller.list({ [name]: value }))).toMatchObject({ code: "INVALID_PARAMS", fields: [name] });
  });
});
