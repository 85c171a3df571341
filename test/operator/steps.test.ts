import { expect, test } from "vitest";
import { agentOf, operated, ZOE } from "./support.ts";

const KEY = `sk-${"a1".repeat(16)}`;

test("a step shows its input, its result and each attempt's stack, with secrets masked", async () => {
  const chargeCard = (attempt) => {
    if (attempt < 3) throw new TypeError(`Refused ${KEY}`, { cause: new Error("No line") });
    return { paid: 40n, password: "hunter22", tags: new Set(["a"]) };
  };
  const agent = agentOf("Till", async (task) => {
    const input = { payee: "alice", apiKey: "abcd1234efgh", note: "n".repeat(400) };
    await task.step("charge", ({ attempt }) => chargeCard(attempt), { input, retries: 2, backoff: 1 });
    await task.memory.set("paid", true);
    await task.step("ship", function loadVan() {
      throw Object.assign(new Error("No van"), { status: 503 });
    });
  });
  const { ann, call, spans } = await operated(agent);
  const { id } = await ann.send("go");
  const page = await call(`tasks/${id}/steps`);
  const error = {
    name: "TypeError",
    message: "Refused ***",
    stack: expect.stringContaining("chargeCard"),
    cause: { message: "No line" },
  };
  const refused = { error };
  const noVan = { message: "No van", stack: expect.stringContaining("loadVan") };
  expect(page).toMatchObject({
    steps: [
      {
        name: "charge",
        input: { payee: "alice", apiKey: "***", note: "n".repeat(400) },
        result: { paid: "40", password: "***", tags: ["a"] },
        attempts: [refused, refused, {}],
      },
      { name: "ship", outcome: "failed", error: { ...noVan, fields: { status: 503 } } },
    ],
    failure: { ...noVan, step: "ship" },
  });
  expect(JSON.stringify([page, await call(`tasks/${id}`)])).not.toMatch(/sk-a1|hunter22|abcd1234/);
  expect(await spans(id, "memory")).toMatchObject([{ name: "set paid" }]);
});

test("an error between steps is shown to the operator, and not to the caller or in the export", async () => {
  const agent = agentOf("Desk", async function sumUp(task) {
    const order = await task.step("look", () => ({}));
    return order.lines.length;
  });
  const { ann, call, request } = await operated(agent);
  const task = await ann.send("go");
  const { failure } = await call(`tasks/${task.id}`);
  expect(failure).toEqual({
    name: "TypeError",
    message: expect.stringContaining("reading 'length'"),
    stack: expect.stringContaining("sumUp"),
  });
  expect(JSON.stringify([task, await (await request("audit")).text()])).not.toContain("sumUp");
});

test("steps come in pages, a large result in pieces, and a step that awaits a retry last", async () => {
  const large = "x".repeat(1_100_000);
  const agent = agentOf("Desk", async (task) => {
    await task.step("large", () => large);
    await task.step("caught", () => Promise.reject(new Error("Once"))).catch(() => {});
    for (let n = 0; n < 3; n++) await task.step("small", () => n);
    const flaky = task.step("flaky", () => Promise.reject(new Error("Not yet")), { retries: 1, backoff: "1h" });
    await Promise.all([flaky, task.ask("which", "Which?")]);
  });
  const { ann, call } = await operated(agent);
  const { id } = await ann.send("go");
  const pages = [await call(`tasks/${id}/steps?limit=2`)];
  while (pages.at(-1).cursor) pages.push(await call(`tasks/${id}/steps?limit=2&cursor=${pages.at(-1).cursor}`));
  const steps = pages.flatMap((page) => page.steps);
  expect(steps.map(({ name, outcome, result = "" }) => `${name} ${outcome} ${result}`.trim())).toEqual([
    ...["large done", "caught failed", "small done 0", "small done 1", "small done 2", "flaky unfinished"],
  ]);
  expect(JSON.stringify(pages).length).toBeLessThan(50_000);
  const [{ key, resultExcerpt }] = steps;
  expect(resultExcerpt).toMatchObject({ length: large.length + 2, next: resultExcerpt.text.length });
  const end = await call(`tasks/${id}/steps?${new URLSearchParams({ key, offset: `${large.length - 1}` })}`);
  expect(end.steps.map((step) => step.resultExcerpt)).toEqual([{ text: 'xx"', length: large.length + 2 }]);
  await expect(call(`tasks/${id}/steps?offset=5`)).rejects.toMatchObject({ status: 400 });
});

const greeter = () => agentOf("Desk", (task) => task.step("greet", () => "Hello Ida", { input: "Ida" }));

test("reading content is audited once, however often the console polls", async () => {
  const { ann, call, audit } = await operated(greeter());
  const { id } = await ann.send("go");
  expect(JSON.stringify((await call(`tasks/${id}`)).timeline)).not.toContain("Ida");
  await Promise.all(["steps", "steps", "steps"].map((part) => call(`tasks/${id}/${part}`)));
  await call(`tasks/${id}/content`);
  expect((await audit(id)).filter(({ event }) => event === "content-read")).toMatchObject([
    { by: ZOE, what: "steps" },
    { by: ZOE, what: "messages" },
  ]);
});

test("hideContent keeps content from the operator", async () => {
  const { ann, call } = await operated(greeter(), { hideContent: true });
  const { id } = await ann.send("go");
  const page = await call(`tasks/${id}/steps`);
  expect(page).toMatchObject({ contentHidden: true, steps: [{ name: "greet", outcome: "done" }] });
  expect(JSON.stringify(page)).not.toContain("Ida");
  await expect(call(`tasks/${id}/content`)).rejects.toMatchObject({
    status: 403,
    message: expect.stringContaining("hideContent"),
  });
});

test("a hold shows what was recorded beside what the code asks, until it is released", async () => {
  let name = "look";
  const agent = agentOf("Desk", async (task) => {
    await task.step(name, () => 1);
    await task.ask("which", "Which?");
  });
  const { ann, call, until } = await operated(agent);
  const { id } = await ann.send("go");
  name = "peek";
  await ann.send("That", { taskId: id });
  expect((await call(`tasks/${id}`)).mismatch).toEqual({ was: 'step "look"', now: 'step "peek"' });
  name = "look";
  await call(`tasks/${id}/release`, {});
  await until(id, "COMPLETED");
  expect((await call(`tasks/${id}`)).mismatch).toBeUndefined();
});

test("a chain's audit names whoever answered a child, once, and its export counts each cost once", async () => {
  const agents = [
    agentOf("Boss", async (task) => {
      await task.cost({ amount: 1, currency: "USD" });
      await task.delegate("hand on", "desk", "go");
    }),
    agentOf("Desk", async (task) => {
      await task.cost({ amount: 2, currency: "USD" });
      await task.approve("pay", "Pay?");
      await task.approve("ship", "Ship?");
    }),
  ];
  const { ann, call, audit, request, until, ids } = await operated(agents);
  const { id } = await ann.send("go");
  const [child] = await ids({ agent: "desk" });
  const [{ id: questionId }] = (await call(`tasks/${child}`)).questions;
  const approve = (task) => call(`tasks/${task}/answer`, { questionId, data: { approved: true } });
  await approve(child);
  await expect.poll(async () => (await call(`tasks/${id}`)).questions[0]?.name).toBe("ship");
  await ann.send("no", { taskId: id });
  await until(id, "COMPLETED");

  const lines = (await (await request("audit")).text())
    .trim()
    .split("\n")
    .map((line) => JSON.parse(line));
  expect.soft(lines.reduce((sum, { cost }) => sum + (cost?.USD ?? 0), 0)).toBe(3);
  expect.soft((await audit(id)).filter(({ event }) => event === "answered")).toMatchObject([
    { taskId: child, by: ZOE, approved: true },
    { taskId: id, by: { subject: "ann" }, approved: false },
  ]);
  for (const task of [child, id]) await expect(approve(task)).rejects.toThrow(/already approved by operator:Zoë/);
});
