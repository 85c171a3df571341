import { readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { describe, expect, test } from "vitest";
import { defineAgent } from "../../src/index.ts";
import { operated } from "../operator/support.ts";
import { MODES, underTest } from "../support/agent.ts";
import { errand, serveProcess, tempDir } from "../support/process.ts";
import { rpc, textOf } from "../support/rpc.ts";
import { serveForTest } from "../support/server.ts";
import { newLocation, ON_POSTGRES, rowsIn } from "../support/stores.ts";

/** With `fraudCheck` it has one more step before its approval. */
function refunds(version, { fraudCheck = false, words = "Refund?" } = {}) {
  return defineAgent({
    name: "Test",
    description: "Refunds",
    version,
    async run(task) {
      if (fraudCheck) await task.step("check for fraud", () => {});
      await task.approve("refund", words);
      return task.step("pay", () => `Paid by ${version}`);
    },
  });
}
const [V1, V2] = [refunds("1"), refunds("2", { fraudCheck: true })];
const resultOf = ({ artifacts }) => textOf(artifacts[0]);

test("a task stays on its version, and the operator sees how many each has", async () => {
  const store = newLocation({ lasts: true });
  const first = await operated(V1, { store });
  const [old] = [await first.ann.send("a"), await first.ann.send("b")];
  await first.server.close();

  const { ann, call, server } = await operated([V2, V1], { store });
  const fresh = await ann.send("c");
  expect((await call("versions")).versions).toEqual([
    { agent: "test", version: "2", openTasks: 1, served: true },
    { agent: "test", version: "1", openTasks: 2, served: true },
  ]);
  const metrics = await fetch(`${server.consoleUrl}/metrics`, {
    headers: { authorization: `Bearer ${"admin".padEnd(32, "x")}` },
  });
  expect(await metrics.text()).toContain('errand_open_tasks{agent="test",version="1"} 2');
  expect(resultOf(await ann.send("yes", { taskId: old.id }))).toBe("Paid by 1");
  expect(resultOf(await ann.send("yes", { taskId: fresh.id }))).toBe("Paid by 2");
  expect((await (await fetch(`${server.url}/.well-known/agent-card.json`)).json()).version).toBe("2");
  expect(server.warnings).toEqual([]);
});

test("where its version is gone the newest code takes it, and keeps it from then on", async () => {
  const twice = (version) =>
    defineAgent({
      name: "Test",
      description: "Asks",
      version,
      run: async (task) => `${(await task.ask("a", "A?")).text}${(await task.ask("b", "B?")).text}${version}`,
    });
  const store = newLocation({ lasts: true });
  const once = async (agents, text, taskId) => {
    const { ann, server, audit } = await operated(agents, { store });
    const task = await ann.send(text, { taskId });
    const entries = await audit(task.id);
    await server.close();
    return { ...task, entries };
  };
  const { id } = await once(twice("1"), "go");
  await once([twice("3"), twice("2")], "a", id);
  const done = await once([twice("3"), twice("1")], "b", id);
  expect(resultOf(done)).toBe("ab3");
  expect(done.entries.filter(({ event }) => event === "version-changed")).toMatchObject([{ from: "1", to: "3" }]);
});

test("a duplicate version stops the start, and is named", async () => {
  await expect(serveForTest([V2, V1, refunds("1")])).rejects.toThrow(
    'Two agents have the id "test" and the version "1"',
  );
});

describe("the check after a deploy", () => {
  test("holds a task at once, still takes its answer, and the old code then finishes it", async () => {
    const store = newLocation({ lasts: true });
    const first = await operated(V1, { store });
    const { id } = await first.ann.send("go");
    await first.server.close();

    const second = await operated(V2, { store });
    await expect
      .poll(async () => (await second.call("inbox")).held)
      .toMatchObject([
        { id, held: 'the record has approve "refund" next, but the code asked for step "check for fraud"' },
      ]);
    expect((await second.call("versions")).versions[1]).toMatchObject({ version: "1", openTasks: 1, served: false });
    expect((await second.ann.send("yes", { taskId: id })).status.message.metadata).toEqual({ held: true });
    await expect(second.ann.send("no", { taskId: id })).rejects.toThrow("The task is held");
    await second.server.close();

    const third = await operated([V2, V1], { store });
    await third.until(id, "COMPLETED");
    expect(resultOf(await third.ann.get(id))).toBe("Paid by 1");
  });

  test("leaves an open question as the person saw it", async () => {
    const agent = underTest(refunds("1", { words: "Refund 10?" }));
    const task = await agent.send("go");
    const before = await agent.events(task);
    await agent.redefine(refunds("1", { words: "Refund 1000?" }));
    expect(await agent.events(task)).toEqual(before);
    expect(await agent.answer(task, "yes")).toMatchObject({
      state: "input-required",
      status: expect.stringContaining("Refund 1000?"),
    });
  });

  test("finds a changed message to a child that is under way", async () => {
    const parent = (text) => ({
      name: "Test",
      description: "Delegates",
      run: (task) => task.delegate("ask", "child", text).then(() => {}),
    });
    const child = { name: "Child", description: "Waits", run: (task) => task.sleep("work", "1d") };
    const agent = underTest(parent("Paris"), { agents: [child] });
    const task = await agent.send("go");
    await agent.redefine(parent("Rome"));
    expect((await agent.get(task)).status).toContain('delegate "ask" has changed');
  });

  test("is given up after it has killed the process twice", async () => {
    const dir = tempDir();
    const file = join(dir, "agent.mjs");
    const write = (first) =>
      writeFileSync(
        file,
        `export default { name: "Test", description: "Asks", run(task) { ${first}; return task.ask("a", "A?"); } };`,
      );
    const args = ["--grpc-port", "off", "--store", newLocation({ lasts: true })];
    write("");
    const first = await serveProcess(file, dir, { args });
    await rpc(first.url).send("go");
    await first.kill();

    write("process.exit(9)");
    for (const _ of [1, 2])
      expect((await errand(["serve", file, "--port", "0", ...args], { cwd: dir }).exited).code).toBe(9);
    const last = await serveProcess(file, dir, { args });
    await expect.poll(() => last.output.stderr).toContain("Paused tasks are not checked");
    expect((await fetch(`${last.url}/readyz`)).status).toBe(200);
  });
});

describe.each(MODES)("patched, %s", (_, mode) => {
  const codeWith = (patch, effects) => ({
    name: "Test",
    description: "Loops",
    async run(task) {
      await task.ask("start", "Start?");
      for (const round of [1, 2]) {
        if (patch && task.patched("fraud")) await task.step("check", () => effects.push(`${task.input.text} checked`));
        await task.approve("refund", `Round ${round}?`);
      }
    },
  });

  test("each task keeps the path that it first took", async () => {
    const effects = [];
    const agent = underTest(codeWith(false, effects), mode);
    const [before, past] = [await agent.send("before"), await agent.send("past")];
    await agent.answer(past, "go");
    await agent.redefine(codeWith(true, effects));
    const fresh = await agent.send("fresh");
    for (const task of [before, fresh]) await agent.answer(task, "go");
    for (const task of [before, past, fresh]) {
      await agent.answer(task, "yes");
      expect((await agent.answer(task, "yes")).state).toBe("completed");
    }
    expect(effects.sort()).toEqual(["before checked", "before checked", "fresh checked", "fresh checked"]);
  });
});

test("patched inside a step is a mistake that is named", async () => {
  const { status } = await underTest((task) => task.step("pay", () => task.patched("x"))).send("go");
  expect(status).toContain('patched("x") was called inside step "pay"');
});

test("in a test, the old version can stay", async () => {
  const agent = underTest(V1);
  const task = await agent.send("go");
  await agent.redefine(V2, { keepOld: true });
  expect((await agent.answer(task, "yes")).text).toBe("Paid by 1");
});

test("errand replay lists what would be held, with no effect and no write, while the store is served", async () => {
  const dir = tempDir();
  const write = (name, version, first = "") => {
    const code = `import { appendFileSync } from "node:fs";
      const effect = (task, name) => task.step(name, () => appendFileSync("effects", name));
      export default { name: "Test", description: "Refunds", version: "${version}", async run(task) {
        const url = await task.eventUrl("paid");
        await task.step("order", () => {}, { input: url.slice(-8) });
        if (task.input.text === "runs") await task.step("slow", () => new Promise(() => {}));
        if (task.input.text === "waits") await task.waitFor("paid");
        ${first};
        await task.cost({ tokens: 1 });
        await task.approve("refund", "Refund?");
        await effect(task, "pay");
      } };`;
    writeFileSync(join(dir, name), code);
  };
  write("v1.mjs", "1");
  write("v2.mjs", "2", 'await effect(task, "check")');
  write("patched.mjs", "1", 'if (task.patched("check")) await effect(task, "check")');
  writeFileSync(join(dir, "effects"), "");
  const store = newLocation({ lasts: true });
  const server = await serveProcess("v1.mjs", dir, { args: ["--grpc-port", "off", "--store", store] });
  const client = rpc(server.url);
  const { id } = await client.send("asks");
  await Promise.all([client.start("waits"), client.start("runs")]);
  await expect.poll(() => rowsIn(store, "SELECT version FROM audit_log WHERE body LIKE '%began%'")).toHaveLength(1);

  const contents = () =>
    Promise.all(
      ["tasks", "journal", "task_rows", "marks", "secrets"].map((table) => rowsIn(store, `SELECT * FROM ${table}`)),
    );
  const before = await contents();
  const replay = (...files) => errand(["replay", ...files, "--store", store], { cwd: dir }).exited;
  expect(await replay("v2.mjs")).toMatchObject({
    code: 1,
    stdout: `${id}  test 1  the record has approve "refund" next, but the code asked for step "check"\n`,
    stderr: expect.stringContaining("Open tasks replayed: 3. Would be held: 1."),
  });
  for (const files of [["v2.mjs", "v1.mjs"], ["patched.mjs"]])
    expect(await replay(...files)).toMatchObject({ code: 0, stdout: "" });
  expect(await contents()).toEqual(before);
  expect(readFileSync(join(dir, "effects"), "utf8")).toBe("");
});

test.runIf(ON_POSTGRES)(
  "with replicas, a task goes to one that has its version, and is checked when the last has gone",
  async () => {
    const store = newLocation();
    const old = await operated(V1, { store });
    const [first, second] = [await old.ann.send("a"), await old.ann.send("b")];
    const { ann, call, server } = await operated(V2, { store });
    expect(resultOf(await ann.send("yes", { taskId: first.id }))).toBe("Paid by 1");
    const fresh = await ann.send("c");
    expect(resultOf(await old.ann.send("yes", { taskId: fresh.id }))).toBe("Paid by 2");
    expect([server.warnings, old.server.warnings]).toEqual([[], []]);

    await old.server.close();
    await expect.poll(async () => (await call("inbox")).held).toMatchObject([{ id: second.id }]);
  },
);
