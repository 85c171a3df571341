import { describe, expect, test } from "vitest";
import { z } from "zod";
import { defineAgent } from "../../src/index.ts";
import { agentOf, operated } from "../operator/support.ts";
import { MODES, underTest } from "../support/agent.ts";
import { newPage, violations } from "../support/browser.ts";
import { textOf } from "../support/rpc.ts";
import { gate } from "../support/server.ts";
import { everythingIn, newLocation } from "../support/stores.ts";

const post = (url, fields) => fetch(url, { method: "POST", body: new URLSearchParams(fields) });

/** A served agent whose task has asked, and the link that it sent. */
async function asked(ask, options = {}) {
  const notices = [];
  const notify = (notice) => notices.push(notice) && { to: "max@example.com" };
  const served = await operated(
    agentOf("Refunds", async (task) => ({ data: await ask(task, notify) })),
    options,
  );
  const { id } = await served.ann.send("go");
  await expect.poll(() => notices).toHaveLength(1);
  const result = async () => {
    await served.until(id, "COMPLETED");
    return (await served.ann.get(id)).artifacts.at(-1).parts[0].data;
  };
  return { ...served, id, notices, url: notices[0].url, result };
}

describe.each(MODES)("%s", (_, mode) => {
  test("notify runs once when the question is shown, and once at each escalation", async () => {
    const notices = [];
    const escalate = [
      { after: "1h", message: "Still waiting" },
      { after: "2h", queue: "directors" },
    ];
    const options = { scope: "boss", timeout: "3h", escalate, notify: (notice) => void notices.push(notice) };
    const agent = underTest(async (task) => ({ data: await task.approve("refund", "Refund 120?", options) }), mode);
    const deadline = new Date(agent.now.getTime() + 3 * 3_600_000);
    const task = await agent.send("go");
    expect(notices).toMatchObject([{ question: "Refund 120?", deadline, queue: undefined }]);
    await agent.advance("150m");
    expect(notices.slice(1)).toMatchObject([{ reminder: "Still waiting", deadline }, { queue: "directors" }]);
    expect(new Set(notices.map(({ url }) => url)).size).toBe(1);
    expect(new Set(notices.map(({ idempotencyKey }) => idempotencyKey)).size).toBe(3);
    const states = (await agent.events(task)).flatMap(({ statusUpdate }) => statusUpdate?.status.state ?? []);
    expect(states.slice(1)).toEqual(Array(3).fill("TASK_STATE_INPUT_REQUIRED"));

    expect((await agent.answerLink(notices[0].url, "yes")).data).toEqual({ approved: true, by: "link" });
    await expect(agent.answerLink(notices[0].url, "no")).rejects.toThrow("its question is answered");
  });

  test("a link answers only its own question, and expires with it", async () => {
    const urls = [];
    const ask = (task, name) => task.approve(name, name, { timeout: "1h", notify: ({ url }) => void urls.push(url) });
    const agent = underTest(
      async (task) => void (await Promise.all([ask(task, "a").catch(() => {}), ask(task, "b")])),
      mode,
    );
    await agent.send("go");
    expect(urls).toHaveLength(1);
    await agent.advance("1h");
    await expect(agent.answerLink(urls[0], "yes")).rejects.toThrow("its question is timed-out");
    expect((await agent.answerLink(urls[1], "yes")).state).toBe("completed");
  });
});

test("a notify that fails is retried under one key, and at last fails the task", async () => {
  const keys = [];
  const notify = ({ idempotencyKey }) => keys.push(idempotencyKey) && Promise.reject(new Error("No mail today"));
  const agent = underTest(async (task) => void (await task.approve("refund", "Refund?", { notify })));
  const task = await agent.send("go");
  expect(task.state).toBe("input-required");
  await agent.advance("1h");
  expect([keys.length, new Set(keys).size, (await agent.get(task)).state]).toEqual([9, 1, "failed"]);
});

test("after a deploy has changed the words, the old link approves nothing, and a new one is sent", async () => {
  const urls = [];
  const refunds = (words) =>
    defineAgent({
      name: "Test",
      description: "Refunds",
      run: async (task) =>
        String((await task.approve("refund", words, { notify: ({ url }) => void urls.push(url) })).approved),
    });
  const agent = underTest(refunds("Refund 10?"));
  await agent.send("go");
  await agent.redefine(refunds("Refund 1000?"));
  expect((await agent.answerLink(urls[0], "yes")).state).toBe("input-required");
  await expect(agent.answerLink(urls[0], "yes")).rejects.toThrow("its question is withdrawn");
  expect((await agent.answerLink(urls[1], "no")).text).toBe("false");
});

test("the question can be answered while notify is still running", async () => {
  const sending = gate();
  const { ann, id, result } = await asked((task, notify) =>
    task.approve("refund", "Refund?", { notify: (notice) => notify(notice) && sending.opened }),
  );
  await ann.start("yes", { taskId: id });
  sending.open();
  expect(await result()).toEqual({ approved: true, by: "ann" });
});

test("opening a link changes nothing, it counts once, and only the audit knows where it went", async () => {
  const store = newLocation({ lasts: true });
  const leaky = (notify) => (notice) => notify(notice) && { to: `max@example.com ${notice.url}` };
  const { url, id, ann, audit, call, server, result } = await asked(
    (task, notify) => task.approve("refund", "Refund?", { scope: "boss", notify: leaky(notify) }),
    { store, captureContent: true },
  );
  for (const method of ["GET", "HEAD"]) expect((await fetch(`${url}?approved=true`, { method })).status).toBe(200);
  expect((await post(url, {})).status).toBe(400);
  expect((await post(url.replace(/.$/, "~"), { approved: "true" })).status).toBe(404);
  expect(await ann.state(id)).toBe("TASK_STATE_INPUT_REQUIRED");

  const answers = await Promise.all(["true", "false", "true", "false"].map((approved) => post(url, { approved })));
  expect(answers.map(({ status }) => status).sort()).toEqual([200, 409, 409, 409]);
  const approved = answers.findIndex(({ ok }) => ok) % 2 === 0;
  expect(await result()).toEqual({ approved, by: "link" });
  expect(await (await fetch(url)).text()).toContain(`${approved ? "Approved" : "Rejected"} with this link`);
  expect(await audit(id)).toEqual(
    expect.arrayContaining([
      expect.objectContaining({ event: "notified", to: expect.stringMatching(/^max@example.com .*\/hidden$/) }),
      expect.objectContaining({ event: "answered", by: { tenant: "default", subject: "link", link: true } }),
    ]),
  );
  const shown = [await ann.get(id), await call(`tasks/${id}`), server.logs, await everythingIn(store)];
  expect(JSON.stringify(shown)).not.toContain(url.split("/").at(-1));
});

test("a link says so when its question was answered elsewhere, or its task was canceled", async () => {
  const ask = (task, notify) => task.ask("iban", "Which account?", { notify }).then(({ text }) => text);
  const [answered, canceled] = [await asked(ask), await asked(ask)];
  await answered.ann.send("DE02 1203", { taskId: answered.id });
  const page = await (await fetch(answered.url)).text();
  expect([page.includes("Answered in another way"), page.includes("DE02")]).toEqual([true, false]);
  await canceled.ann.call("CancelTask", { id: canceled.id });
  expect((await post(canceled.url, { answer: "DE02" })).status).toBe(410);
});

test("a child's link answers it, and the chain goes on", async () => {
  const urls = [];
  const child = agentOf(
    "Child",
    async (task) =>
      (await task.approve("refund", "Refund?", { scope: "boss", notify: ({ url }) => void urls.push(url) })).by,
  );
  const { ann, until } = await operated([
    agentOf("Parent", async (task) => (await task.delegate("ask", "child", "go")).text),
    child,
  ]);
  const { id } = await ann.send("go");
  await expect.poll(() => urls).toHaveLength(1);
  await post(urls[0], { approved: "true" });
  await until(id, "COMPLETED");
  expect(textOf((await ann.get(id)).artifacts[0])).toBe("link");
});

describe("on a phone", () => {
  const PHONE = { viewport: { width: 390, height: 760 } };

  test("the question shows letter for letter, and is approved with no script", async (context) => {
    const words = "Pay  <b>120</b> to [Ann](https://example.com)?\n\u202egnp.exe";
    const { url, result } = await asked((task, notify) =>
      task.approve("refund", [words, { data: { to: "<i>" } }], { notify }),
    );
    const page = await newPage(context, { ...PHONE, javaScriptEnabled: false });
    await page.goto(url);
    expect(await page.locator("blockquote > *").allInnerTexts()).toEqual([
      words.replace("\u202e", "\\u202e"),
      '{\n  "to": "<i>"\n}',
    ]);
    expect(await page.locator("a, b, i, script").count()).toBe(0);
    await page.getByLabel("Note").fill("Fine,\nonce");
    await page.getByRole("button", { name: "Approve" }).click();
    expect(await page.getByRole("heading").innerText()).toBe("Approved");
    expect(await result()).toEqual({ approved: true, by: "link", note: "Fine,\nonce" });
  });

  test("a form has a field for each property, and keeps what was typed after a refusal", async (context) => {
    const schema = z.object({
      amount: z.number().refine((n) => n <= 100, "must be at most 100"),
      reason: z.enum(["late", "broken"]),
      urgent: z.boolean(),
      code: z.string().optional(),
      tags: z.array(z.string()).optional(),
    });
    const { url, result } = await asked(
      async (task, notify) => (await task.ask("refund", "How much?", { schema, notify })).data,
    );
    const page = await newPage(context, PHONE);
    await page.goto(url);
    await page.getByLabel("amount").fill("120.5");
    await page.getByLabel("reason").selectOption("broken");
    await page.getByLabel("urgent").selectOption("No");
    await page.getByLabel("code").fill("007");
    await page.getByLabel("tags").fill('["a"]');
    await page.getByRole("button").click();
    expect(await page.getByRole("alert").innerText()).toContain("must be at most 100");
    expect(await violations(page)).toEqual([]);
    expect(await page.evaluate(() => document.documentElement.scrollWidth)).toBe(390);
    await page.getByLabel("amount").fill("99.5");
    await page.getByRole("button").click();
    expect(await result()).toEqual({ amount: 99.5, reason: "broken", urgent: false, code: "007", tags: ["a"] });
  });
});

test("a skill's approval is on the card", async () => {
  const skills = [
    { id: "track", description: "Tracks" },
    { id: "refund", description: "Refunds", asksApproval: true },
  ];
  const { server } = await operated(defineAgent({ name: "Desk", description: "Helps", skills, run() {} }));
  const { capabilities } = await (await fetch(`${server.url}/.well-known/agent-card.json`)).json();
  expect(capabilities.extensions.find(({ uri }) => uri === "urn:errand:approvals:v1").params).toEqual({
    skills: ["refund"],
  });
});

test("on a wildcard host with no public URL, no link is made from the request's host", async () => {
  const notices = [];
  const run = async (task) => void (await task.approve("refund", "Refund?", { notify: (one) => notices.push(one) }));
  const { ann, until } = await operated(agentOf("Refunds", run), { host: "0.0.0.0" });
  const { id } = await ann.send("go");
  await until(id, "FAILED");
  expect([notices, JSON.stringify((await ann.get(id)).status)]).toEqual([[], expect.stringContaining("--public-url")]);
});

test("a notify that a deploy adds is called at the next escalation, and for a question that is shown later", async () => {
  const notices = [];
  const code = (notify) => ({
    name: "Test",
    description: "Asks twice",
    async run(task) {
      const escalate = { after: "1h", queue: "directors" };
      await Promise.all([task.approve("a", "A?", { escalate, notify }), task.approve("b", "B?", { notify })]);
    },
  });
  const agent = underTest(code(undefined));
  const task = await agent.send("go");
  await agent.redefine(code((notice) => void notices.push(notice)));
  await agent.advance("2h");
  await agent.answer(task, "yes");
  expect(notices).toMatchObject([{ question: "A?", queue: "directors" }, { question: "B?" }]);
});
