import { TimeoutError } from "errand";
import { describe, expect, test } from "vitest";
import { z } from "zod";
import { MODES, underTest } from "../../../test/support/agent.ts";
import { gate } from "../../../test/support/server.ts";

const metadataOf = ({ task }) => task.status.message.metadata;
const now = new Date("2030-01-01T00:00:00Z");

describe.each(MODES)("a question, %s", (_, mode) => {
  test("pauses the task, and each message joins the history", async () => {
    const agent = underTest(async (task) => {
      const depot = await task.ask("depot", "Which depot?");
      const day = await task.ask("day", "Which day?");
      return `${depot.text} on ${day.data.day}`;
    }, mode);
    const first = await agent.send("Rebook");
    expect(first).toMatchObject({ state: "input-required", status: "Which depot?" });
    expect((await agent.answer(first, "North")).status).toBe("Which day?");
    const done = await agent.answer(first, { data: { day: "Friday" } });
    expect(done.text).toBe("North on Friday");
    const turns = done.task.history.map(({ parts }) => parts[0].text ?? parts[0].data.day);
    expect(turns).toEqual(["Rebook", "Which depot?", "North", "Which day?", "Friday"]);
  });

  test("throws TimeoutError at its deadline, and not a millisecond sooner", async () => {
    const agent = underTest(
      (task) => task.approve("pay", "Pay?").catch((error) => error instanceof TimeoutError && error.message),
      { ...mode, now },
    );
    const task = await agent.send("go");
    expect(metadataOf(task).question.deadline).toBe("2030-01-02T00:00:00.000Z");
    await agent.advance(86_400_000 - 1);
    expect((await agent.get(task)).state).toBe("input-required");
    await agent.advance(1);
    expect((await agent.get(task)).text).toBe('Nobody answered "pay" within 1d.');
  });

  test("that nobody answers approves nothing", async () => {
    let paid = false;
    const agent = underTest(async (task) => {
      await task.approve("pay", "Pay?", { timeout: "4h" });
      paid = true;
    }, mode);
    const task = await agent.send("go");
    await agent.advance("4h");
    expect((await agent.get(task)).state).toBe("failed");
    await expect(agent.answer(task, "yes")).rejects.toMatchObject({ code: "UNSUPPORTED_OPERATION" });
    expect(paid).toBe(false);
  });

  test("escalates on time, and keeps its id and its deadline", async () => {
    const escalate = [
      { after: "3h", queue: "managers" },
      { after: "1h", message: "Reminder:" },
    ];
    const agent = underTest(
      async (task) => ({ data: await task.approve("pay", "Pay?", { timeout: "4h", escalate }) }),
      mode,
    );
    const task = await agent.send("go", { caller: "ana" });
    await agent.advance("1h");
    expect((await agent.get(task)).status).toBe("Reminder:\nPay?");
    await agent.advance("2h");
    const { question, questionId } = metadataOf(task);
    expect(metadataOf(await agent.get(task))).toEqual({ questionId, question: { ...question, queue: "managers" } });
    expect((await agent.answer(task, "yes", { metadata: { questionId } })).data).toEqual({ approved: true, by: "ana" });
  });

  test.each([
    ["Zod", z.object({ floor: z.int().min(0) }), "answer.floor is not valid"],
    ["JSON Schema", { type: "object", properties: { floor: { minimum: 0 } } }, "answer.floor must be >= 0"],
  ])("asks again while the answer fails its schema (%s), without moving the deadline", async (_, schema, problem) => {
    const agent = underTest(async (task) => ({ data: (await task.ask("floor", "Floor?", { schema })).data }), mode);
    const task = await agent.send("go");
    expect(metadataOf(task).question.schema).toMatchObject({ type: "object" });
    await agent.advance("1h");
    const again = await agent.answer(task, { data: { floor: -1 } });
    expect(again.status).toContain(problem);
    expect(metadataOf(again)).toEqual(metadataOf(task));
    expect((await agent.answer(task, { data: { floor: 3 } })).data).toEqual({ floor: 3 });
  });

  test("asked side by side with another is shown after it, and its clock starts then", async () => {
    const agent = underTest(async (task) => {
      const answers = await Promise.all(["a", "b"].map((name) => task.ask(name, `${name}?`, { timeout: "2h" })));
      return answers.map(({ text }) => text).join();
    }, mode);
    const first = await agent.send("go");
    await agent.advance("90m");
    expect((await agent.answer(first, "1")).status).toBe("b?");
    await agent.advance("90m");
    const stale = agent.answer(first, "2", { metadata: { questionId: metadataOf(first).questionId } });
    await expect(stale).rejects.toMatchObject({ violations: [{ field: "message.metadata.questionId" }] });
    expect((await agent.answer(first, "2")).text).toBe("1,2");
  });

  test("that lost a race can be withdrawn, and is then never shown again", async () => {
    const agent = underTest(async (task) => {
      const lost = new AbortController();
      await Promise.race([task.ask("a", "a?", { signal: lost.signal }), task.sleep("patience", "1h")]);
      lost.abort();
      await task.sleep("rest", "1h");
      return (await task.ask("b", "b?")).text;
    }, mode);
    const task = await agent.send("go");
    await agent.advance("1h");
    expect((await agent.get(task)).state).toBe("working");
    await agent.advance("1h");
    expect((await agent.get(task)).status).toBe("b?");
    expect((await agent.answer(task, "bee")).text).toBe("bee");
  });

  test("keeps its place when another comes later, so that a bare yes cannot go astray", async () => {
    const agent = underTest((task) => {
      const large = task.sleep("later", "1m").then(() => task.approve("large", "Pay 5000?"));
      return Promise.all([task.approve("small", "Pay 5?"), large]).then((data) => ({ data }));
    }, mode);
    const task = await agent.send("go");
    await agent.advance("1m");
    expect((await agent.get(task)).status).toBe("Pay 5?");
    await agent.answer(task, "yes");
    expect((await agent.answer(task, "no")).data).toMatchObject([{ approved: true }, { approved: false }]);
  });
});

describe("an approval", () => {
  const answerWith = async (content) => {
    const agent = underTest(async (task) => ({ data: await task.approve("pay", "Pay?") }));
    return agent.answer(await agent.send("go"), content);
  };

  test.each([
    ["yes", { approved: true }],
    [" YES!\r\n", { approved: true }],
    ["\uFEFFNo.", { approved: false }],
    [{ data: { approved: true, note: "once" } }, { approved: true, note: "once" }],
    [["Too dear", { data: { approved: false } }], { approved: false, note: "Too dear" }],
  ])("reads %j", async (content, approval) => {
    expect((await answerWith(content)).data).toEqual({ ...approval, by: "anonymous" });
  });

  test.each([
    ["yes, but not today"],
    ["ok"],
    [""],
    [{ data: { approved: "true" } }],
    [{ data: true }],
    [["no", { data: { approved: true } }]],
  ])("asks again after %j", async (content) => {
    const { state, status } = await answerWith(content);
    expect(state).toBe("input-required");
    expect(status).toMatch(/^Please answer "yes" or "no".*\nPay\?$/);
  });
});

test("an escalation after the deadline is a mistake", async () => {
  const agent = underTest((task) => task.ask("a", "a?", { timeout: "1h", escalate: { after: "2h" } }));
  expect((await agent.send("go")).status).toBe('The ask "a" is not valid: escalate must come before the timeout.');
});

test("a pause is no exception that the agent could catch", async () => {
  const seen = [];
  const agent = underTest(async (task) => {
    try {
      await task.ask("a", "a?");
    } catch {
      seen.push("catch");
    } finally {
      seen.push("finally");
    }
  });
  const task = await agent.send("go");
  expect(seen).toEqual([]);
  await agent.answer(task, "b");
  expect(seen).toEqual(["finally"]);
});

test("a question that was shown can be answered by its id while another branch is at work", async () => {
  const running = gate();
  const agent = underTest((task) => {
    const work = task.sleep("later", "1m").then(() => task.step("hang", () => running.open() ?? gate().opened));
    return Promise.race([task.ask("a", "a?").then(({ text }) => text), work]);
  });
  const task = await agent.send("go");
  const advanced = agent.advance("1m");
  await running.opened;
  const { questionId } = metadataOf(task);
  await expect(agent.answer(task, "bare")).rejects.toThrow(`set metadata.questionId to "${questionId}"`);
  const done = await agent.answer(task, "named", { metadata: { questionId } });
  expect([done.text, done.task.history.at(-1).parts]).toEqual(["named", [{ text: "named" }]]);
  await advanced;
});
