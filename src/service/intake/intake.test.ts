import { setImmediate as nextTurn } from "node:timers/promises";
import { Rejected } from "errand";
import { describe, expect, test } from "vitest";
import { z } from "zod";
import { MODES, underTest } from "../../../test/support/agent.ts";
import { gate } from "../../../test/support/server.ts";

describe("a repeated message", () => {
  const counting = (more = {}) => {
    let runs = 0;
    return underTest({ run: () => `run ${++runs}`, ...more });
  };

  test("gets the first one's task for 24 hours, whatever the order of its keys", async () => {
    const agent = counting();
    const first = await agent.send({ data: { a: 1, b: 2 } }, { messageId: "m" });
    await agent.advance(86_400_000 - 1);
    expect(await agent.send({ data: { b: 2, a: 1 } }, { messageId: "m" })).toEqual(first);
    await agent.advance(1);
    expect((await agent.send({ data: { a: 1, b: 2 } }, { messageId: "m" })).text).toBe("run 2");
  });

  test.each([
    ["other parts", "other", {}],
    ["another caller", "book", { caller: "other" }],
    ["another context", "book", { contextId: "other" }],
  ])("is a new one with %s", async (_, content, options) => {
    const agent = counting();
    await agent.send("book", { messageId: "m" });
    expect((await agent.send(content, { messageId: "m", ...options })).text).toBe("run 2");
  });

  test("is a new one where the agent turns idempotency off", async () => {
    const agent = counting({ idempotency: false });
    await agent.send("book", { messageId: "m" });
    expect((await agent.send("book", { messageId: "m" })).text).toBe("run 2");
  });

  test("calls reply once, during the first call or after it", async () => {
    const slow = gate();
    let calls = 0;
    const agent = underTest({ reply: () => slow.opened.then(() => `reply ${++calls}`) });
    const send = () => agent.send("hello", { messageId: "m" });
    const overlapping = [send(), send()];
    slow.open();
    const [first, second] = await Promise.all(overlapping);
    expect([second, await send()]).toEqual([first, first]);
    expect(calls).toBe(1);
  });

  test("does not answer the next question", async () => {
    const agent = underTest(async (task) => {
      await task.approve("small", "Pay 5?");
      await task.approve("large", "Pay 5000?");
    });
    const task = await agent.send("go");
    await agent.answer(task, "yes", { messageId: "m" });
    expect((await agent.answer(task, "yes", { messageId: "m" })).status).toBe("Pay 5000?");
  });
});

test("of two answers at once, one is taken and the other refused", async () => {
  const agent = underTest(async (task) => (await task.ask("a", "a?")).text);
  const task = await agent.send("go");
  const answers = ["one", "two"];
  const outcomes = await Promise.allSettled(answers.map((answer) => agent.answer(task, answer)));
  // Either may come first, and the loser may find the task at work or already done.
  expect(outcomes.map(({ status }) => status).sort()).toEqual(["fulfilled", "rejected"]);
  const taken = outcomes.findIndex(({ status }) => status === "fulfilled");
  expect(outcomes[taken].value.text).toBe(answers[taken]);
  expect(outcomes[1 - taken].reason.message).toMatch(
    /^The task (is working and has asked nothing|has ended as completed)/,
  );
});

describe("reply", () => {
  test("sees the conversation so far, within its limits", async () => {
    const reply = async ({ data }, context) =>
      `${(await context.conversation(data)).map(({ parts }) => parts[0].text ?? "?")}`;
    const agent = underTest({ reply: (input, context) => input.text || reply(input, context) });
    for (const text of ["a", "b", "c"]) await agent.send(text, { contextId: "c" });
    expect((await agent.send({ data: { last: 2 } }, { contextId: "c" })).text).toBe("b,b,c,c");
  });

  test.each([
    [() => Promise.reject(new Rejected("No thanks")), "rejected", /^No thanks$/],
    [() => Promise.reject(new Error("secret")), "failed", /under the reference/],
    [() => undefined, "rejected", /has no answer/],
    [() => ({ total: 1 }), "failed", /What reply returned is not content/],
    [() => gate().opened, "failed", /did not reply within 500ms/],
  ])("that gives no content ends as a task that can be read back (%#)", async (reply, state, status) => {
    const result = await underTest({ reply, timeout: 500 }).send("go");
    expect(result.state).toBe(state);
    expect(result.status).toMatch(status);
  });
});

describe("the skill", () => {
  const skills = [
    { id: "chat", description: "Talks" },
    { id: "book", description: "Books", schema: z.object({ slot: z.int(), note: z.string().default("none") }) },
    { id: "tag", description: "Tags", schema: { type: "array", items: { enum: ["red"] } } },
  ];
  const route = ({ text }) => (text.startsWith("/") ? text.slice(1) : undefined);
  const routed = () => underTest({ skills, route, run: (task) => [task.skill, { data: task.input.data ?? null }] });

  test("is the route's, else the message's, else the first", async () => {
    const agent = routed();
    expect((await agent.send("/chat", { skill: "tag" })).text).toBe("chat");
    expect((await agent.send({ data: [] }, { skill: "tag" })).text).toBe("tag");
    expect((await agent.send("hello")).text).toBe("chat");
    expect((await agent.send("/typo")).status).toContain('route returned "typo", which is not one of its skills');
  });

  test("gets what its schema made of the data", async () => {
    expect((await routed().send({ data: { slot: 9 } }, { skill: "book" })).data).toEqual({ slot: 9, note: "none" });
  });

  test.each([
    ["nope", "hi", 'message.metadata.skillId must be one of "chat", "book", "tag"'],
    ["book", "hi", 'message.parts must hold a data part for the skill "book"'],
    ["book", ["hi", { data: { slot: "9" } }], "message.parts[1].data.slot is not valid"],
    ["tag", { data: ["red", "blue"] }, 'message.parts[0].data[1] must be equal to one of the allowed values: ["red"]'],
  ])("refuses a message that does not fit, by its field (%#)", async (skill, content, message) => {
    await expect(routed().send(content, { skill })).rejects.toMatchObject({
      code: "INVALID_PARAMS",
      message: expect.stringContaining(message),
    });
  });
});

describe.each(MODES)("a message that refers to a failed task, %s", (_, mode) => {
  const setUp = (resume) => {
    const effects = [];
    const keys = new Set();
    const outage = { failures: 2 };
    const run = async (task) => {
      const slot = await task.step("find", () => effects.push("find") && `slot for ${task.input.text}`);
      const plan = await task.artifact("plan", () => effects.push("plan") && [slot]);
      await task.step("book", ({ idempotencyKey }) => {
        effects.push("book");
        keys.add(idempotencyKey);
        if (outage.failures-- > 0) throw new Error("down");
      });
      return `booked ${(await plan.read()).text}`;
    };
    return { agent: underTest({ resume, run }, mode), effects, keys };
  };

  test("goes on from its last recorded step, again and again", async () => {
    const { agent, effects, keys } = setUp(true);
    const first = await agent.send("Friday");
    const second = await agent.send("again", { referenceTaskIds: ["unknown", first.id] });
    const third = await agent.send("once more", { referenceTaskIds: [second.id] });
    expect([first.state, second.state, third.state]).toEqual(["failed", "failed", "completed"]);
    expect(third.task.artifacts.map(({ parts }) => parts[0].text)).toEqual([
      "slot for Friday",
      "booked slot for Friday",
    ]);
    expect(third.task).toMatchObject({ contextId: first.contextId, metadata: { resumedFrom: second.id } });
    expect(effects).toEqual(["find", "plan", "book", "book", "book"]);
    expect(keys.size).toBe(1);
  });

  test.each([
    ["the agent has not opted in", undefined, "anonymous"],
    ["the task is another caller's", true, "other"],
  ])("starts afresh when %s", async (_, resume, caller) => {
    const { agent } = setUp(resume);
    const first = await agent.send("Friday");
    expect((await agent.send("Monday", { referenceTaskIds: [first.id], caller })).artifacts.plan.text).toBe(
      "slot for Monday",
    );
  });
});

test("a resumed task keeps the errors that it had handled, and tries only the others again", async () => {
  const effects = [];
  let down = true;
  const call = (name, flaky) => () => {
    if (flaky && down) throw new Error("down");
    effects.push(name);
  };
  const run = async (task) => {
    await task.step("card", call("card", true)).catch(() => task.step("bank", call("bank")));
    const sent = await Promise.allSettled([
      task.step("mail", call("mail", true)),
      task.step("text", () => nextTurn().then(call("text"))),
    ]);
    if (sent[0].reason) throw sent[0].reason;
  };
  const agent = underTest({ resume: true, run });
  const first = await agent.send("go");
  const second = await agent.send("again", { referenceTaskIds: [first.id] });
  down = false;
  expect((await agent.send("again", { referenceTaskIds: [second.id] })).state).toBe("completed");
  expect(effects).toEqual(["bank", "text", "mail"]);
});

test("each reply has a signal of its own, which aborts at the timeout", async () => {
  const signals = [];
  const agent = underTest({
    timeout: 200,
    reply: ({ text }, { signal }) => signals.push(signal) && (text || gate().opened),
  });
  await agent.send("hello");
  await agent.send("");
  expect(signals.map(({ reason }) => reason?.code)).toEqual([undefined, "TIMEOUT"]);
});
