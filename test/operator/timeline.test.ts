import { Failed } from "errand";
import { fromExecutor, mcpTools } from "errand/integrations";
import { expect, test } from "vitest";
import { stage } from "../crash/stage.ts";
import { behindWire } from "../delegation/support.ts";
import { CARD, executorOf } from "../executor/executors.ts";
import { onNewHttp } from "../mcp/servers.ts";
import { gate } from "../support/server.ts";
import { newLocation, ON_POSTGRES } from "../support/stores.ts";
import { ADMIN, agentOf, operated, operatorAt } from "./support.ts";

const outcomes = ({ attempts }) => attempts.map(({ outcome }) => outcome);

test("the timeline has the states, each attempt, the pauses and the artifacts", async () => {
  const agent = agentOf("Desk", async (task) => {
    const flaky = ({ attempt }) => (attempt < 3 ? Promise.reject(new Error(`Busy ${attempt}`)) : "found");
    await task.step("look", flaky, { retries: 2, backoff: 1 });
    await task.step("look", () => 1);
    await task.sleep("nap", 5);
    await task.artifact("plan", () => ["Zoë ", "says"]);
    await task.ask("late", "Anyone?", { timeout: 1 }).catch(() => {});
    await task.approve("sure", "Sure?");
    await task.artifact("cut", async function* () {
      yield "half";
      throw new Failed("No more");
    });
  });
  const { ann, call, spans } = await operated(agent);
  const { id } = await ann.start("go");
  await expect.poll(async () => (await spans(id, "question")).at(-1)).toMatchObject({ name: "sure", outcome: "open" });
  await ann.send("perhaps", { taskId: id });
  expect((await spans(id, "question")).at(-1)).not.toHaveProperty("end");
  await ann.send("No", { taskId: id });

  const [first, second] = await spans(id, "step");
  expect([first.name, first.outcome, outcomes(first)]).toEqual(["look", "done", ["failed", "failed", "done"]]);
  expect(first.attempts.map(({ error }) => error)).toEqual(["Busy 1", "Busy 2", undefined]);
  expect([second.name, outcomes(second)]).toEqual(["look (call 2)", ["done"]]);
  const [nap] = await spans(id, "sleep");
  expect([nap.name, Date.parse(nap.end) - Date.parse(nap.start)]).toEqual(["nap", 5]);
  expect(await spans(id, "question")).toMatchObject([
    { name: "late", questionKind: "ask", text: "Anyone?", outcome: "timed-out" },
    { name: "sure", questionKind: "approve", outcome: "rejected", by: "ann" },
  ]);
  expect(await spans(id, "artifact")).toMatchObject([
    { name: "plan", outcome: "done", bytes: 9, attempts: [{ outcome: "done" }] },
    { name: "cut", outcome: "incomplete", attempts: [{ outcome: "failed", error: "No more" }] },
  ]);

  const { task, actions } = await call(`tasks/${id}`);
  const states = await spans(id, "state");
  const pause = ["INPUT_REQUIRED", "WORKING"];
  expect(states.map(({ state }) => state.slice(11))).toEqual([
    "SUBMITTED",
    "WORKING",
    ...pause,
    ...pause,
    ...pause,
    "FAILED",
  ]);
  expect(states.map(({ start }) => start)).toEqual([task.createdAt, ...states.slice(0, -1).map(({ end }) => end)]);
  expect([states.at(-1).end, actions]).toEqual([task.endedAt, ["resume"]]);
});

test("a slow step shows while it runs, and as cut after a restart", async () => {
  const store = newLocation({ lasts: true });
  const agent = (work) => agentOf("Desk", (task) => task.step("slow", work));
  const before = await operated(
    agent(() => gate().opened),
    { store },
  );
  const { id } = await before.ann.start("go");
  await expect.poll(() => before.spans(id, "step")).toMatchObject([{ name: "slow", outcome: "running" }]);
  await before.server.close();

  const after = await operated(
    agent(() => "done"),
    { store },
  );
  await after.until(id, "COMPLETED");
  expect((await after.spans(id, "step")).map(outcomes)).toEqual([["cut", "done"]]);
  expect(await after.spans(id, "note")).toMatchObject([{ text: "Handed on at a shutdown" }]);
});

// On PostgreSQL the next server would first wait out the dead one's lease.
test.skipIf(ON_POSTGRES)("a kill shows as a note, and cuts the attempt that was running", async () => {
  const play = stage();
  const boot = async () => {
    const server = await play.serve({ args: ["--console-port", "0"], env: { ERRAND_ADMIN_TOKEN: ADMIN } });
    return { ...server, ...operatorAt(/Console +(\S+)/.exec(server.output.stdout)[1]) };
  };
  play.open("one", "three");
  const first = await boot();
  const { id } = await first.start("steps");
  await expect.poll(async () => (await first.spans(id, "step")).at(1)).toMatchObject({ outcome: "running" });
  await first.kill();

  play.open("two");
  const second = await boot();
  await second.until(id, "COMPLETED");
  const [steps, notes] = [await second.spans(id, "step"), await second.spans(id, "note")];
  expect(steps.map(outcomes)).toEqual([["done"], ["cut", "done"], ["done"]]);
  expect(notes).toMatchObject([
    { text: "Taken up again after its server had stopped", start: steps[1].attempts[0].end },
  ]);
});

test("an MCP call is a step, with its failure", async () => {
  const tools = mcpTools((await onNewHttp()).options);
  const agent = agentOf("Desk", async (task) => {
    await tools.call(task, "add", { a: 1, b: 2 });
    await tools.call(task, "add", { a: "one" }, { retries: 1, backoff: 1 });
  });
  const { ann, spans } = await operated(agent);
  const failed = { outcome: "failed", error: expect.stringContaining("add") };
  expect(await spans((await ann.send("go")).id, "step")).toMatchObject([
    { name: "mcp desk/add", outcome: "done" },
    { name: "mcp desk/add (call 2)", outcome: "failed", attempts: [failed, failed] },
  ]);
});

test("each turn of an executor is a step, which ends at its pause", async () => {
  const executor = executorOf((out, { task }) => out.snapshot(task ? "COMPLETED" : "INPUT_REQUIRED", "So"));
  const { ann, spans } = await operated(fromExecutor(executor, CARD));
  const { id } = await ann.send("go");
  const done = (name) => ({ name, outcome: "done", attempts: [{ outcome: "done" }] });
  expect(await spans(id, "step")).toMatchObject([done("turn")]);
  await ann.send("on", { taskId: id });
  expect(await spans(id, "step")).toMatchObject([done("turn"), done("turn (call 2)")]);
  expect(await spans(id, "question")).toMatchObject([{ name: "input", outcome: "answered", by: "ann" }]);
});

test("a stream that broke off is incomplete at once, and so is its copy in a parent", async () => {
  const helper = agentOf("Helper", async (task) => {
    const broken = async function* () {
      yield "half";
      throw new Failed("No more");
    };
    await task.artifact("whole", () => ["all"]);
    await task.artifact("cut", broken).catch(() => {});
    await task.ask("on", "Go on?");
  });
  const desk = agentOf("Desk", async (task) => void (await task.delegate("help", "helper", "go", { relay: true })));
  const { ann, spans, ids } = await operated([desk, helper]);
  const { id } = await ann.send("go");
  const [child] = await ids({ agent: "helper" });
  const endings = async (of) => (await spans(of, "artifact")).map(({ name, outcome }) => `${name} ${outcome}`);
  expect(await endings(child)).toEqual(["whole done", "cut incomplete"]);
  await ann.send("yes", { taskId: id });
  expect(await endings(id)).toEqual(["help/whole done", "help/cut incomplete"]);
});

test("a step whose result cannot be recorded has failed", async () => {
  const { ann, spans } = await operated(agentOf("Desk", (task) => task.step("when", () => new WeakMap())));
  expect(await spans((await ann.send("go")).id, "step")).toMatchObject([
    { outcome: "failed", attempts: [{ error: expect.stringContaining("instance of WeakMap") }] },
  ]);
});

test.skipIf(ON_POSTGRES)("a very long timeline keeps its outline and its latest steps", async () => {
  const agent = agentOf("Desk", async (task) => {
    await task.artifact("first", "a");
    for (let step = 1; step <= 2010; step++) await task.step(`step ${step}`, () => step);
  });
  const { ann, call } = await operated(agent);
  const { timeline, shortened } = await call(`tasks/${(await ann.send("go")).id}`);
  const names = timeline.flatMap(({ name }) => name ?? []);
  expect([shortened, names[0], names.at(-1), names.includes("step 1")]).toEqual([true, "first", "step 2010", false]);
});

test("the tree has each child's time and cost, here and on other servers, and the statistics count each cost once", async () => {
  const spending = (name, amount, rest = () => {}) =>
    agentOf(name, async (task) => {
      await task.cost({ amount, currency: "USD" });
      await rest(task);
    });
  const { line } = await behindWire(spending("Far Away", 4, (task) => task.approve("sure", "Sure?")));
  const agents = [
    spending("Desk", 1, (task) => task.delegate("help", "helper", "go")),
    spending("Helper", 2, (task) => task.delegate("far", `${line.url}/?key=hush`, "go")),
  ];
  const { ann, call, ids, spans, audit } = await operated(agents);
  const { id } = await ann.send("go");
  const [child] = await ids({ agent: "helper" });
  const open = await call(`tasks/${child}/tree`);
  expect(open).toMatchObject({ task: { id }, children: [{ delegation: { outcome: "open", childId: child } }] });
  expect(open.children[0]).not.toHaveProperty("end");
  expect(await spans(id, "question")).toEqual([]);
  await ann.send("yes", { taskId: id });

  const tree = await call(`tasks/${id}/tree`);
  expect(tree).toMatchObject({
    cost: { USD: 7 },
    ownCost: { USD: 1 },
    children: [
      {
        delegation: { name: "help", agent: "helper", local: true, outcome: "completed" },
        task: { id: child, parentTaskId: id },
        cost: { USD: 6 },
        ownCost: { USD: 2 },
        children: [{ delegation: { name: "far", agent: "Far Away", local: false }, cost: { USD: 4 }, children: [] }],
      },
    ],
  });
  const [far] = tree.children[0].children;
  expect([tree.start, far.start, far.end, tree.end]).toEqual([tree.start, far.start, far.end, tree.end].sort());
  expect(await spans(child, "question")).toMatchObject([
    { name: "sure", outcome: "approved", by: "agent:desk for ann" },
  ]);
  expect(JSON.stringify([tree, await audit(child)])).not.toContain("hush");

  const statistics = await call("statistics?range=1h");
  expect(statistics.agents.map(({ agent, remote, cost, ended }) => [agent, remote, cost.USD, ended])).toEqual([
    ["desk", false, 1, { TASK_STATE_COMPLETED: 1 }],
    ["Far Away", true, 4, {}],
    ["helper", false, 2, { TASK_STATE_COMPLETED: 1 }],
  ]);
  const lasted = Object.values(statistics.agents[0].stateMs).reduce((sum, ms) => sum + ms);
  expect(lasted).toBe(Date.parse(tree.end) - Date.parse(tree.start));
});

test("a caller that names another's task as its parent is not in that tree", async () => {
  const { ann, bob, call } = await operated(agentOf("Desk", async () => {}));
  const { id: taskId } = await ann.send("go");
  const { id } = await bob.send("go", {
    metadata: { "urn:errand:delegation:v1": { parent: { taskId, agent: "desk" } } },
  });
  expect(await call(`tasks/${id}/tree`)).toMatchObject({ task: { id }, children: [] });
});

test("a relay that speaks for another is still named as the one who answered or canceled", async () => {
  const agent = agentOf("Desk", async (task) => {
    await task.approve("sure", "Sure?");
    await task.ask("more", "More?");
  });
  const tokens = { ann: { secret: "ann".padEnd(32, "x"), scopes: ["errand:relay"] } };
  const { ann, spans } = await operated(agent, { tokens });
  const metadata = { "urn:errand:delegation:v1": { relayedFrom: "bob" } };
  const { id } = await ann.send("go");
  await ann.send("yes", { taskId: id, metadata });
  await ann.call("CancelTask", { id, metadata });
  expect((await spans(id, "question"))[0]).toMatchObject({ outcome: "approved", by: "ann for bob" });
  expect(await spans(id, "note")).toMatchObject([{ text: "Canceled by ann for bob" }]);
});
