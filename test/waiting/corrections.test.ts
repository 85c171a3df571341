import { createServer } from "node:http";
import { describe, expect, onTestFinished, test } from "vitest";
import { defineAgent } from "../../src/index.ts";
import { operated } from "../operator/support.ts";
import { MODES, underTest } from "../support/agent.ts";
import { rpc, textOf, userMessage } from "../support/rpc.ts";
import { gate, serveForTest } from "../support/server.ts";
import { newLocation, ON_POSTGRES } from "../support/stores.ts";

const texts = (inputs) => inputs.map(({ text }) => text);
const trips = (more) => defineAgent({ name: "Trips", description: "Books trips", ...more });

describe.each(MODES)("%s", (_, mode) => {
  test("each correction is read once, and joins the history", async () => {
    const run = async (task) => {
      const read = [];
      for (const _ of [1, 2, 3]) {
        await task.sleep("book", "1m");
        read.push(texts(await task.messages()));
      }
      return { data: read };
    };
    const agent = underTest({ steerable: true, run }, mode);
    const task = await agent.send("Paris");
    await agent.correct(task, "No, Rome", { messageId: "m" });
    await agent.correct(task, "No, Rome", { messageId: "m" });
    await agent.answer(task, "By train");
    await agent.advance("2m");
    await agent.correct(task, "Tomorrow");
    await agent.advance("1m");
    const done = await agent.get(task);
    expect(done).toMatchObject({ data: [["No, Rome", "By train"], [], ["Tomorrow"]], status: "" });
    expect(done.task.history.map(textOf)).toEqual(["Paris", "No, Rome", "By train", "Tomorrow"]);
    expect(done.task.history.slice(1).map(({ metadata }) => metadata.correction)).toEqual([true, true, true]);
  });

  test("a correction never answers a question", async () => {
    const run = async (task) => `${(await task.approve("pay", "Pay?")).approved} ${texts(await task.messages())}`;
    const agent = underTest({ steerable: true, run }, mode);
    const task = await agent.send("go");
    await agent.correct(task, "yes");
    expect(await agent.get(task)).toMatchObject({ state: "input-required", status: "Pay?" });
    expect((await agent.answer(task, "no")).text).toBe("false yes");
  });
});

test("one that comes too late is named in the last status, and a successor reads it", async () => {
  let broken = true;
  const run = async (task) => {
    await task.sleep("book", "1m");
    await task.step("pay", () => broken && Promise.reject(new Error("Down")));
    if (task.input.text === "reads") return texts(await task.messages()).join();
  };
  const agent = underTest({ steerable: true, resume: true, run });
  const failing = await agent.send("reads");
  await agent.correct(failing, "No, Rome");
  await agent.advance("1m");
  expect((await agent.get(failing)).status).toMatch(
    /^The agent failed.*\nThe task ended before the agent had read your last message.$/,
  );
  broken = false;
  expect((await agent.send("again", { referenceTaskIds: [failing.id] })).text).toBe("No, Rome");

  const deaf = await agent.send("ignores");
  await agent.correct(deaf, "No, Rome", { messageId: "late" });
  await agent.advance("1m");
  expect((await agent.get(deaf)).task.status).toMatchObject({
    state: "TASK_STATE_COMPLETED",
    message: { metadata: { unreadMessageIds: ["late"] } },
  });
  expect(await agent.get(deaf)).toMatchObject({
    unreadMessageIds: ["late"],
    text: expect.not.stringContaining("read"),
  });
  await expect(agent.correct(deaf, "Still Rome")).rejects.toThrow("has ended as completed");
});

test("only the task's own caller corrects it, up to a limit, and only if the card says so", async () => {
  const run = (task) => task.sleep("wait", "1h");
  const agents = [trips({ steerable: true, overlap: "queue", run }), trips({ id: "plain", run })];
  const { ann, bob, as, server } = await operated(agents, { limits: { unreadEvents: 1 } });
  const { id: taskId } = await ann.start("Paris");
  await expect(bob.start("Rome", { taskId })).rejects.toThrow("was not found");
  await ann.start("Rome", { taskId });
  await expect(ann.start("Oslo", { taskId })).rejects.toMatchObject({ status: 429 });

  const plain = as("ann", "plain");
  const other = { taskId: (await plain.start("Paris")).id };
  await expect(plain.start("Rome", other)).rejects.toThrow("has asked nothing");
  await expect(plain.start("Rome", { ...other, metadata: { correction: true } })).rejects.toThrow("is not steerable");
  const steering = async (path) => {
    const card = await (await fetch(`${server.url}${path}/.well-known/agent-card.json`)).json();
    return card.capabilities.extensions.find(({ uri }) => uri === "urn:errand:steering:v1")?.params;
  };
  expect([await steering(""), await steering("/agents/plain")]).toEqual([
    { corrections: true, overlap: "queue" },
    undefined,
  ]);
});

test("messages() without steerable is a mistake that is named", async () => {
  expect((await underTest((task) => task.messages()).send("go")).status).toContain("Set steerable: true");
});

describe("overlap", () => {
  const logged = (events) => async (task) => {
    const { text } = task.input;
    await task.step("begin", () => events.push(`+${text}`));
    if (text === "asks") await task.ask("what", "What?");
    await task.sleep("work", "1m");
    await task.step("end", () => events.push(`-${text}`));
  };

  test.each(MODES)("queue runs a context's tasks in order, %s", async (_, mode) => {
    const events = [];
    const agent = underTest({ overlap: "queue", run: logged(events) }, mode);
    const { contextId } = await agent.send("a");
    const [b, c] = [await agent.send("b", { contextId }), await agent.send("c", { contextId })];
    await agent.send("d", { contextId });
    expect([b.state, c.state]).toEqual(["submitted", "submitted"]);
    await agent.send("other caller", { contextId, caller: "bob" });
    await agent.cancel(c);
    await agent.advance("1h");
    expect(events.filter((one) => one.length === 2)).toEqual(["+a", "-a", "+b", "-b", "+d", "-d"]);
    expect(events[1]).toBe("+other caller");
  });

  test("a task that asks does not keep the queue waiting, until it is answered", async () => {
    const events = [];
    const agent = underTest({ overlap: "queue", run: logged(events) });
    const asking = await agent.send("asks");
    const { contextId } = asking;
    await agent.send("a", { contextId });
    await agent.advance("1m");
    await agent.answer(asking, "That");
    expect((await agent.send("b", { contextId })).state).toBe("submitted");
    await agent.advance("1h");
    expect(events).toEqual(["+asks", "+a", "-a", "-asks", "+b", "-b"]);
  });

  test("interrupt cancels the working task, and says why", async () => {
    const events = [];
    const agent = underTest({ overlap: "interrupt", run: logged(events) });
    const first = await agent.send("a");
    await agent.send("b", { contextId: first.contextId });
    await agent.advance("1h");
    expect(events).toEqual(["+a", "+b", "-b"]);
    expect(await agent.get(first)).toMatchObject({
      state: "canceled",
      status: expect.stringContaining("newer message"),
    });
  });

  test("messages that come at once, at several replicas, never run together", async () => {
    let [running, most] = [0, 0];
    const run = async (task) => {
      await task.step("begin", () => (most = Math.max(most, ++running)));
      await task.step("end", () => running--);
    };
    const store = newLocation();
    const clients = [];
    for (const _ of ON_POSTGRES ? [1, 2] : [1])
      clients.push(rpc((await serveForTest(trips({ overlap: "queue", run }), { store })).url));
    const sent = Array.from({ length: 20 }, (_, n) => clients[n % clients.length].send("go", { contextId: "one" }));
    expect(new Set((await Promise.all(sent)).map(({ status }) => status.state))).toEqual(
      new Set(["TASK_STATE_COMPLETED"]),
    );
    expect(most).toBe(1);
  });
});

test("a correction that another replica has stored is there for the next call", async () => {
  const booking = gate();
  const run = async (task) => {
    await task.step("book", () => booking.opened);
    return texts(await task.messages()).join();
  };
  const store = newLocation();
  const first = rpc((await serveForTest(trips({ steerable: true, run }), { store })).url);
  const second = ON_POSTGRES ? rpc((await serveForTest(trips({ steerable: true, run }), { store })).url) : first;
  const { id } = await first.start("Paris");
  await second.start("No, Rome", { taskId: id });
  booking.open();
  await expect.poll(async () => (await first.get(id)).artifacts?.map(textOf)).toEqual(["No, Rome"]);
});

test("a correction during a question does not notify the question again", async () => {
  const states = [];
  const hook = createServer(async (request, response) => {
    const { task, statusUpdate } = JSON.parse(Buffer.concat(await request.toArray()).toString() || "{}");
    states.push((task ?? statusUpdate)?.status.state);
    response.end();
  }).listen(0, "127.0.0.1");
  onTestFinished(() => hook.close());
  const { ann } = await operated(trips({ steerable: true, run: (task) => task.ask("when", "When?").then(() => {}) }));
  const { task } = await ann.call("SendMessage", {
    message: userMessage("Paris"),
    configuration: { taskPushNotificationConfig: { url: `http://127.0.0.1:${hook.address().port}/` } },
  });
  await ann.start("No, Rome", { taskId: task.id, metadata: { correction: true } });
  await ann.send("Today", { taskId: task.id });
  await expect.poll(() => states).toContain("TASK_STATE_COMPLETED");
  expect(states.filter((state) => state === "TASK_STATE_INPUT_REQUIRED")).toHaveLength(1);
});
