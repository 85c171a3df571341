import { Rejected } from "errand";
import { describe, expect, test } from "vitest";
import frontDesk from "../../examples/stand-in.ts";
import { MODES, underTest } from "../support/agent.ts";
import { userMessage } from "../support/rpc.ts";
import { agentOf, mockChild, resultText, serving, statusText } from "./support.ts";

const uri = "https://example.com/ext/v1";

const front = agentOf("Front", {
  standIn: true,
  extensions: [{ uri }],
  run: (task) => task.forward("job", "back"),
});

const back = agentOf("Back", {
  extensions: [{ uri }],
  reply: ({ text }, { extensions }) => (text === "hello" ? `Hello with ${extensions}` : undefined),
  async run(task) {
    if (task.input.text === "no") throw new Rejected("Not today");
    return `To ${(await task.ask("depot", "Which depot?")).text}`;
  },
});

test("a stand-in for an agent in the same server replies, asks and ends as that one does", async () => {
  const caller = await serving([front, back], { grpcPort: false });
  const { message } = await caller.call("SendMessage", { message: userMessage("hello") }, { "a2a-extensions": uri });
  expect(message.parts).toEqual([{ text: `Hello with ${uri}` }]);
  const rejected = await caller.send("no");
  expect([rejected.status.state, statusText(rejected)]).toEqual(["TASK_STATE_REJECTED", "Not today"]);
  const asking = await caller.send("ship");
  expect(statusText(asking)).toBe("Which depot?");
  expect(resultText(await caller.send("Hull", { taskId: asking.id }))).toBe("To Hull");
});

const standIn = (run, agents, options = {}, more = {}) =>
  underTest({ standIn: true, run, ...more }, { agents, ...options });

describe.each(MODES)("%s", (_name, mode) => {
  test("a stand-in may delegate and ask before it forwards", async () => {
    const sorter = agentOf("Sorter", () => "back");
    const run = async (task) => {
      const { text } = await task.delegate("sort", "sorter", task.input.text);
      await task.approve("go", `To ${text}?`);
      await task.forward("job", text);
    };
    const agent = standIn(run, [sorter, back], mode);
    const task = await agent.send("ship");
    expect([task.status, (await agent.answer(task, "yes")).status]).toEqual(["To back?", "Which depot?"]);
    expect(await agent.answer(task, "Hull")).toMatchObject({ state: "completed", text: "To Hull" });
  });

  test("a stand-in turns to another agent after a limit, and keeps nothing of the first", async () => {
    const slow = agentOf("Slow", (task) => task.artifact("draft", "To York").then(() => task.sleep("rest", "1d")));
    const run = (task) => task.forward("first", "slow", { timeout: "1m" }).catch(() => task.forward("second", "back"));
    const agent = standIn(run, [slow, back], mode);
    const task = await agent.send("ship");
    await agent.advance("1m");
    expect(await agent.answer(task, "Hull")).toMatchObject({ state: "completed", text: "To Hull" });
  });
});

test("the manual's example refuses files, and turns to the night desk", async () => {
  const day = await mockChild({ other: (call) => call.send(503, "", { "retry-after": "0" }) });
  const agent = underTest(frontDesk, {
    registry: { "day-desk": day.url },
    agents: [agentOf("Night desk", () => "Good night")],
  });
  await expect(agent.send({ url: "https://example.com/a.pdf" })).rejects.toMatchObject({
    code: "CONTENT_TYPE_NOT_SUPPORTED",
  });
  const task = await agent.send("Hello");
  await agent.advance("1m");
  expect(await agent.get(task)).toMatchObject({ state: "completed", text: "Good night" });
});

test("a second child's artifact takes the place of the first's with the same id", async () => {
  const taskOf = (state, text) => ({
    id: "t",
    contextId: "c",
    status: { state: `TASK_STATE_${state}` },
    artifacts: [{ artifactId: "plan", parts: [{ text }], metadata: { incomplete: true } }],
  });
  const answering = (task, GetTask) => mockChild({ SendMessage: (call) => call.result({ task }), GetTask }, {});
  const first = await answering(taskOf("WORKING", "One"), (call) => call.error(-32001));
  const second = await answering(taskOf("COMPLETED", "One, two"));
  const run = (task) => task.forward("first", first.url).catch(() => task.forward("second", second.url));
  const caller = await serving(agentOf("Front", { standIn: true, run }), { grpcPort: false });
  expect((await caller.send("Go")).artifacts.map(({ parts }) => parts)).toEqual([[{ text: "One, two" }]]);
});

test("a sender does not miss the stand-in's own artifact for a child's Message", async () => {
  const run = async (task) => {
    await task.artifact("receipt", "No. 1");
    await task.forward("job", "back");
  };
  const caller = await serving([agentOf("Front", { standIn: true, run }), back], { grpcPort: false });
  const task = await caller.send("hello", { messageId: "m1" });
  expect([task.artifacts[0].name, statusText(task)]).toEqual(["receipt", "Hello with "]);
  expect(await caller.send("hello", { messageId: "m1" })).toEqual(task);
});

test("the child is told a skill only if the stand-in has skills, or names one", async () => {
  const skills = ["a", "b"].map((id) => ({ id, description: id }));
  const child = agentOf("Child", { skills, run: ({ input }) => `${input.message.metadata.skillId}` });
  const told = async (skill, more, options) =>
    (await standIn((task) => task.forward("job", "child", options), [child], {}, more).send("Go", { skill })).text;
  expect([
    await told("b", { skills }),
    await told(undefined, { skills }),
    await told("test"),
    await told("a", { skills }, { skill: "b" }),
  ]).toEqual(["b", "undefined", "undefined", "b"]);
});

test("a message that names no skill needs the scopes of all", async () => {
  const skills = [{ id: "back", description: "Pays", scopes: ["admin"] }];
  const agent = standIn((task) => task.forward("job", "back"), [back], {}, { skills });
  await expect(agent.send("ship")).rejects.toThrow('skillId must be one of "back"');
  expect((await agent.send("ship", { scopes: ["admin"] })).status).toBe("Which depot?");
});

test("a sender who does not block is shown a stand-in that sleeps first", async () => {
  const agent = standIn((task) => task.sleep("rest", "1h").then(() => task.forward("job", "back")), [back]);
  const task = await agent.send("hello");
  await agent.advance("1h");
  expect([task.state, (await agent.get(task)).state]).toEqual(["working", "completed"]);
});

test("a step beside a forward is told that the task has ended", async () => {
  let signal;
  const beside = (attempt) => new Promise(() => ({ signal } = attempt));
  const agent = standIn((task) => Promise.all([task.step("beside", beside), task.forward("job", "back")]), [back]);
  expect([(await agent.send("no")).state, signal.reason.code]).toEqual(["rejected", "ENDED"]);
});

test.each([
  ["by an ordinary agent", (task) => task.forward("job", "back"), { standIn: false }, "Set standIn: true"],
  ["twice at once", (task) => Promise.all(["a", "b"].map((name) => task.forward(name, "back"))), {}, "under way"],
  ["with no name", (task) => task.forward(""), {}, "task.forward needs a name"],
  ["with no agent", (task) => task.forward("back"), {}, "agent is required"],
  ["with an option of delegate", (task) => task.forward("job", "back", { relay: false }), {}, 'no option "relay"'],
])("a forward %s fails the task, which says why", async (_, run, more, why) => {
  const task = await standIn(run, [back], {}, more).send("ship");
  expect(task).toMatchObject({ state: "failed", status: expect.stringContaining(why) });
});
