/** The examples of the guides to steps, questions, events and delegation. */
import { json } from "node:stream/consumers";
import { Rejected } from "errand";
import { describe, expect, test, vi } from "vitest";
import { z } from "zod";
import refunds from "../../examples/refunds.ts";
import { underTest } from "../support/agent.ts";
import { rpc, textOf } from "../support/rpc.ts";
import { gate, serveForTest } from "../support/server.ts";
import { listen, secretOf } from "../trust/support.ts";
import { example } from "./examples.ts";
import { agentFrom, loadExample, tryExample } from "./load-example.ts";

const child = (name, run) => ({ name, description: "A child", run });

describe("write a durable agent", () => {
  test("a whole agent", async () => {
    const book = vi.fn();
    const findSlots = (text) => (text === "P-1" ? ["Monday"] : []);
    const agent = await tryExample(example("docs/guides/write-a-durable-agent.md", "findSlots"), { findSlots, book });
    expect(await agent.send("help")).toMatchObject({ state: "replied", text: "Name a parcel" });
    expect(await agent.send("P-2")).toMatchObject({ state: "rejected", status: "There is no free slot" });
    expect((await agent.answer(await agent.send("P-1"), "yes")).text).toBe("Rebooked");
    expect(book.mock.calls).toEqual([["Monday", expect.any(String)]]);
  });

  test.each([
    [503, { state: "completed", text: "9 euros" }],
    [400, { state: "failed" }],
  ])("a retry after the status %i", async (status, result) => {
    const getQuote = vi.fn(async () => 9).mockRejectedValueOnce(Object.assign(new Error("No"), { status }));
    const agent = await tryExample(example("docs/guides/write-a-durable-agent.md", "retryIf"), { getQuote });
    const task = await agent.send("Quote");
    await agent.advance("1m");
    expect(await agent.get(task)).toMatchObject(result);
  });

  test("parallel steps", async () => {
    const names = { payees: ["Ada", "Bo"], pay: vi.fn() };
    const agent = await tryExample(example("docs/guides/write-a-durable-agent.md", "payees"), names);
    expect((await agent.send("Pay")).state).toBe("completed");
    expect(new Set(names.pay.mock.calls.flat())).toEqual(new Set(names.payees));
  });

  test("a limit on calls", async () => {
    const door = gate();
    const translate = vi.fn((text) => door.opened.then(() => text.toUpperCase()));
    const agent = underTest(await agentFrom(example("docs/guides/write-a-durable-agent.md", "rate:"), { translate }));
    for (let count = 0; count < 10; count++) await agent.start("early");
    await expect.poll(() => translate.mock.calls).toHaveLength(10);
    const late = await agent.send("late");
    expect([late.state, translate.mock.calls.length]).toEqual(["working", 10]);
    door.open();
    await expect.poll(async () => (await agent.get(late)).text).toBe("LATE");
  });

  test("streaming", async () => {
    const draft = () => ["One ", "two"];
    const agent = await tryExample(example("docs/guides/write-a-durable-agent.md", "Drafting"), { draft });
    expect(await agent.send("Write")).toMatchObject({ text: "One two", data: ["handbook.pdf"] });
  });

  test("memory", async () => {
    const agent = await tryExample(example("docs/guides/write-a-durable-agent.md", "visits"));
    await agent.send("Hello", { contextId: "one" });
    expect((await agent.send("Hello", { contextId: "one" })).text).toBe("This is visit 2");
  });
});

describe("ask a person", () => {
  test("a value and an approval", async () => {
    const agent = await tryExample(example("docs/guides/ask-a-person.md", "How many seats"), { z });
    const task = await agent.send("Book");
    expect((await agent.answer(task, { data: { seats: 0 } })).status).toContain("How many seats?");
    expect((await agent.answer(task, { data: { seats: 2 } })).status).toBe("Book 2 seats?");
    expect((await agent.answer(task, { data: { approved: false, note: "Full" } })).text).toBe("Not booked: Full");
  });

  test("by e-mail", async () => {
    const sent = [];
    const mail = { sendMail: async (message) => void sent.push(message) };
    const agent = await tryExample(example("docs/guides/ask-a-person.md", "sendMail"), { mail });
    await agent.send("Refund");
    await agent.advance("4h");
    expect(sent.map(({ to }) => to)).toEqual(["managers@example.com", "directors@example.com"]);
    expect((await agent.answerLink(sent[1].text.split("\n").at(-1), "yes")).text).toBe("Refunded");
  });

  test("in Slack", async () => {
    const posted = [];
    const slack = await listen(async (request, response) => {
      posted.push({ authorization: request.headers.authorization, ...(await json(request)) });
      response.end('{"ok":true}');
    });
    vi.stubEnv("SLACK_TOKEN", "slack");
    const source = example("docs/guides/ask-a-person.md", "SLACK_TOKEN").replace(/https:\/\/[^/]+/, slack.url);
    const agent = await tryExample(source);
    await agent.send("Refund");
    await expect.poll(() => posted).toMatchObject([{ authorization: "Bearer slack", channel: "#refunds" }]);
    const [question, link] = posted[0].blocks.map(({ text }) => text.text);
    expect(question).toBe("Refund 120 euros?");
    expect((await agent.answerLink(/<(.*)\|/.exec(link)[1], "no")).text).toBe("Refused");
  });

  test("a credential", async () => {
    const freeSlots = (key) => (key === "calendar-key" ? "Monday" : "Nothing");
    const agent = await tryExample(example("docs/guides/ask-a-person.md", "requireAuth"), { freeSlots });
    expect((await agent.provideCredential(await agent.send("When?"), "calendar-key")).text).toBe("Monday");
  });

  test("a correction", async () => {
    const door = gate();
    const search = (city) => door.opened.then(() => `A trip to ${city}`);
    const agent = await tryExample(example("docs/guides/ask-a-person.md", "steerable"), { search });
    const task = await agent.start("Rome");
    await agent.correct(task, "Paris");
    door.open();
    expect((await agent.get(task)).text).toBe("A trip to Paris");
  });
});

describe("wait for events and schedules", () => {
  const post = (data, more = {}) => ({
    body: JSON.stringify(data),
    headers: { "content-type": "application/json", ...more },
  });

  test("a timer", async () => {
    const ship = vi.fn();
    const agent = await tryExample(example("docs/guides/wait-for-events.md", "cooling-off"), { ship });
    await agent.send("A vase");
    await agent.advance("13d");
    expect(ship).not.toHaveBeenCalled();
    await agent.advance("1d");
    expect(ship.mock.calls).toEqual([["A vase"]]);
  });

  test("a webhook", async () => {
    const createPayment = vi.fn();
    const agent = await tryExample(example("docs/guides/wait-for-events.md", "The payment is"), { createPayment, z });
    await agent.send("Pay");
    const [{ callbackUrl }] = createPayment.mock.lastCall;
    expect((await agent.postEvent(callbackUrl, post({ status: "settled" }))).text).toBe("The payment is settled");
  });

  test("a signature", async () => {
    const names = { createPayment: vi.fn(), isSigned: (body, signature) => signature === `${body.length}` };
    const agent = await tryExample(example("docs/guides/wait-for-events.md", "isSigned"), names);
    await agent.send("Pay");
    const [{ callbackUrl }] = names.createPayment.mock.lastCall;
    await expect(agent.postEvent(callbackUrl, post({ id: 1 }, { "x-signature": "0" }))).rejects.toThrow(/signature/);
    expect((await agent.postEvent(callbackUrl, post({ id: 2 }, { "x-signature": "8" }))).data).toEqual({ id: 2 });
  });

  test("reminders", async () => {
    const sendReminder = vi.fn();
    const agent = await tryExample(example("docs/guides/wait-for-events.md", "sendReminder"), { sendReminder });
    const task = await agent.send("Order 7");
    await agent.advance("50h");
    expect((await agent.sendEvent(task, "paid", { euros: 5 })).data).toEqual({ euros: 5 });
    expect(sendReminder.mock.calls).toEqual([["Order 7"], ["Order 7"]]);
  });

  test("a schedule", async () => {
    const [writeDigest, friday] = [(text) => `${text}: done`, new Date("2030-01-04T00:00:00Z")];
    const agent = await tryExample(example("docs/guides/wait-for-events.md", "cron"), { writeDigest }, { now: friday });
    await agent.advance("4d");
    expect(await agent.ticks("weekdays")).toMatchObject(Array(2).fill({ text: "Write the digest: done" }));
  });
});

describe("delegate", () => {
  test("by id and by URL", async () => {
    const flights = await serveForTest(child("Flights", () => "Flight 12"));
    const source = example("docs/guides/delegate.md", "hotels").replace(/https:[^"]+/, flights.url);
    const { url } = await serveForTest([await agentFrom(source), child("Hotels", () => "Room 3")]);
    expect(textOf((await rpc(url).send("Rome")).artifacts[0])).toBe("Room 3\nFlight 12");
  });

  test("typed data, within a budget", async () => {
    const pricing = child("Pricing", async (task) => {
      await task.cost({ amount: Number(task.input.text), currency: "USD" });
      return { data: { euros: 40 } };
    });
    const agent = await tryExample(example("docs/guides/delegate.md", "pricing"), { z }, { agents: [pricing] });
    expect((await agent.send("0.05")).text).toBe("It costs 40 euros");
    expect(await agent.send("0.5")).toMatchObject({ state: "failed", status: expect.stringContaining("budget") });
  });

  test("a child that rejects", async () => {
    const reviewer = child("Reviewer", async (task) => {
      await task.artifact("notes", "Too long");
      throw new Rejected("No");
    });
    const agent = await tryExample(example("docs/guides/delegate.md", "reviewer"), {}, { agents: [reviewer] });
    expect((await agent.send("A draft")).text).toBe("Not approved: Too long");
  });

  test("a question that code answers", async () => {
    const courier = child("Courier", async (task) => `To ${(await task.ask("address", "Where?")).text}`);
    const names = { addressOf: () => "1 Mill Lane" };
    const agent = await tryExample(example("docs/guides/delegate.md", "onInput"), names, { agents: [courier] });
    expect((await agent.send("A vase")).text).toBe("To 1 Mill Lane");
  });
});

describe("deploy new code", () => {
  test("a patch applies only to new tasks", async () => {
    const source = example("docs/guides/deploy-new-code.md", "patched");
    const checkForFraud = vi.fn();
    const agent = await tryExample(source.replace(/.*\n/, ""));
    const old = await agent.send("Old");
    await agent.redefine({ ...(await agentFrom(source, { checkForFraud })), version: "2.0.0" });
    for (const task of [old, await agent.send("New")]) expect((await agent.answer(task, "yes")).text).toBe("Refunded");
    expect(checkForFraud.mock.calls).toEqual([["New"]]);
  });

  test("a test of a deploy fails for code that does not fit", async () => {
    const source = example("docs/guides/test-an-agent.md", "refundsV2");
    const tryDeploy = (refundsV2) => loadExample(source, { testAgent: underTest, expect, refunds, refundsV2 });
    await tryDeploy({ ...refunds, version: "2.0.0" });
    const run = (task) => task.step("check", () => {}).then(() => refunds.run(task));
    await expect(tryDeploy({ ...refunds, run })).rejects.toThrow("Paid 11 euros");
  });
});

test("a small file is read whole", async () => {
  const agent = await tryExample(example("docs/guides/work-with-files.md", "task.download"));
  expect((await agent.send({ raw: btoa("a\nb\n"), mediaType: "text/csv" })).text).toBe("2 lines");
});

test("an adapter's rate limit, with its own token beside the environment's", async () => {
  const [monitorToken, shared] = [secretOf("monitor"), secretOf("shared")];
  const env = { PORT: "0", ERRAND_STORE: ":memory:", ERRAND_LOG: "error", A2A_TOKEN: shared };
  for (const [name, value] of Object.entries(env)) vi.stubEnv(name, value);
  const { server } = await loadExample(example("docs/guides/write-an-adapter.md", "consumeRates"), { monitorToken });
  try {
    const send = (token) => rpc(server.url, { authorization: `Bearer ${token}` }).send("Hello");
    await send(monitorToken);
    await send(shared);
    await expect(send(shared)).rejects.toMatchObject({ status: 429, message: "Too many messages. Wait." });
  } finally {
    await server.close();
  }
});
