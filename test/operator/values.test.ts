import { expect, test } from "vitest";
import { agentOf, operated, ZOE } from "./support.ts";

const keeper = () =>
  agentOf("Desk", {
    steerable: true,
    async run(task) {
      const { text } = task.input;
      await task.memory.get("plan");
      await task.memory.list();
      await task.memory.set("plan", { text, tags: new Set(["a"]), password: "hunter22" });
      await task.step("note", () => task.memory.set("long", text.repeat(3000)));
      await task.memory.delete("long");
      if (text === "wait") await task.waitFor("paid");
    },
  });

test("memory, events and corrections have their values, masked, and reading one is audited", async () => {
  const { ann, call, server, until, audit } = await operated(keeper());
  const valuesOf = async (id) => {
    const spans = (await call(`tasks/${id}`)).timeline.filter(({ ref }) => ref);
    const read = async ({ name, text, ref }) => [
      name ?? text,
      await call(`tasks/${id}/value?${new URLSearchParams({ ref })}`),
    ];
    return Object.fromEntries(await Promise.all(spans.map(read)));
  };
  const { contextId } = await ann.send("one");
  const { id } = await ann.start("wait", { contextId });
  await ann.start("By card", { taskId: id });
  await expect.poll(async () => (await call(`tasks/${id}`)).timeline.some(({ kind }) => kind === "wait")).toBe(true);
  const before = { text: "one", tags: ["a"], password: "***" };
  expect((await valuesOf(id)).list).toEqual({ value: { plan: before } });
  await server.sendEvent(id, "paid", { euros: 11 });
  await until(id, "COMPLETED");
  expect(await valuesOf(id)).toEqual({
    "get plan": { value: before },
    list: { changed: true },
    "set plan": { value: { ...before, text: "wait" } },
    "set long": { excerpt: expect.stringMatching(/^"(wait){499}wai…$/) },
    paid: { value: { euros: 11 } },
    "Corrected by ann": { value: "By card" },
  });
  expect(await audit(id)).toContainEqual(expect.objectContaining({ event: "content-read", by: ZOE }));
  for (const ref of ["", "written 0.0", "written 1.99", "message none"])
    await expect(call(`tasks/${id}/value?ref=${ref}`)).rejects.toThrow(/ref must be one that/);
});

const payer = (code) =>
  agentOf("Desk", async (task) => {
    await code.first(task);
    await task.ask("more", "More?");
  });
const paying =
  (amount, work = () => 1) =>
  (task) =>
    task.step("pay", work, { input: { amount, password: "hunter22" } });
const call = (amount) => ({ operation: 'step "pay"', input: { amount, password: "***" } });

test("a hold has both inputs, also of a step that failed in the task that it resumes", async () => {
  const code = { first: paying(40, () => Promise.reject(new Error("No line"))) };
  const server = await operated(payer(code));
  const failed = await server.ann.send("go");
  code.first = paying(41);
  const { id } = (await server.call(`tasks/${failed.id}/resume`, {})).task;
  await expect.poll(() => server.call(`tasks/${id}/hold`)).toEqual({ was: call(40), now: call(41) });
  await server.call("erase", { taskId: failed.id });
  expect((await server.call(`tasks/${id}/hold`)).was).toEqual({ operation: 'step "pay"', inputLost: true });
});

test("a hold has the words of a question that took a step's place", async () => {
  const code = { first: paying(40) };
  const server = await operated(payer(code));
  const { id } = await server.ann.send("go");
  code.first = (task) => task.approve("refund", "Pay 40?");
  await server.ann.send("No", { taskId: id });
  const now = { operation: 'approve "refund"', content: "Pay 40?" };
  expect(await server.call(`tasks/${id}/hold`)).toEqual({ was: call(40), now });
});

test("hideContent hides both, in every answer", async () => {
  const code = { first: (task) => task.memory.set("plan", "Ida").then(() => paying("Ida")(task)) };
  const server = await operated(payer(code), { hideContent: true });
  const { id } = await server.ann.send("go");
  code.first = (task) => task.memory.set("plan", "Ida").then(() => paying("Ida's")(task));
  await server.ann.send("No", { taskId: id });
  const [{ ref }] = await server.spans(id, "memory");
  for (const path of ["hold", `value?ref=${ref}`])
    expect(await server.call(`tasks/${id}/${path}`)).toEqual({ contentHidden: true });
  const detail = await server.call(`tasks/${id}`);
  expect(detail.mismatch).toBeDefined();
  expect(JSON.stringify([detail, await server.audit(id)])).not.toContain("Ida");
});
