import { expect, test } from "vitest";
import { everythingIn, newLocation } from "../support/stores.ts";
import { agentOf, operated } from "./support.ts";

const PRIVATE = "Lives at 7 Elm Street";

/** It reads what earlier tasks have said in each way, and writes it back with its own words. */
const diary = () =>
  agentOf("Desk", async (task) => {
    const { text } = task.input;
    const entries = (await task.memory.get("entries")) ?? [];
    await task.memory.list();
    await task.conversation();
    await task.memory.set("entries", [...entries, text]);
    await task.step("last", () => "done");
    if (text.startsWith("wait")) await task.ask("more", "More?");
    return text === "wait and count" ? `${entries.length} before` : undefined;
  });

async function withDiary() {
  const store = newLocation({ lasts: true });
  const operator = await operated(diary(), { store });
  const { id, contextId } = await operator.ann.send(PRIVATE);
  const erase = () => operator.call("erase", { taskId: id });
  return { ...operator, store, erase, send: (text) => operator.ann.send(text, { contextId }) };
}

test("an erasure removes what the context's ended tasks have copied from its memory and conversation", async () => {
  const { store, erase, send, ann, bob, call } = await withDiary();
  const completed = await send("completed");
  const canceled = await send("wait");
  await ann.call("CancelTask", { id: canceled.id });
  const { contextId } = completed;
  await bob.send("Another caller's words", { contextId });
  const others = await bob.send("again", { contextId });
  const read = (id) => call(`tasks/${id}/value?${new URLSearchParams({ ref: "result memory:get entries#1" })}`);
  expect(await read(completed.id)).toEqual({ value: [PRIVATE] });

  await erase();
  expect((await everythingIn(store)).includes(PRIVATE)).toBe(false);
  expect([await read(completed.id), await read(others.id)]).toEqual([
    { changed: true },
    { value: ["Another caller's words"] },
  ]);
  const rerun = call(`tasks/${completed.id}/rerun`, { step: "step:last#1", dryRun: true });
  await expect(rerun).rejects.toThrow(/read has changed since/);
});

test("a task that has not ended keeps what it has read, and goes on with that", async () => {
  const { erase, send, ann } = await withDiary();
  const { id } = await send("wait and count");
  await erase();
  expect((await ann.send("no", { taskId: id })).artifacts[0].parts).toEqual([{ text: "1 before" }]);
});

test("a failed task that was run again keeps what it has read, as it can still be resumed", async () => {
  let isDown = true;
  const { ann, call, until } = await operated(
    agentOf("Desk", async (task) => {
      if (task.input.text === "note") return task.memory.set("city", "Brest");
      const city = await task.memory.get("city");
      await task.step("book", () => isDown && Promise.reject(new Error("Down")));
      return `To ${city}`;
    }),
  );
  const noted = await ann.send("note");
  const { id } = await ann.send("book", { contextId: noted.contextId });
  const step = "book";
  const { confirm } = await call(`tasks/${id}/rerun`, { step, dryRun: true });
  await until((await call(`tasks/${id}/rerun`, { step, confirm })).task.id, "FAILED");
  await call("erase", { taskId: noted.id });
  isDown = false;
  const successor = (await call(`tasks/${id}/resume`, {})).task.id;
  await until(successor, "COMPLETED");
  expect((await call(`tasks/${successor}/content`)).artifacts[0].parts).toEqual([{ text: "To Brest" }]);
});
