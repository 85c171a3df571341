import { expect, test } from "vitest";
import { rpc, textOf } from "../support/rpc.ts";
import { serveForTest } from "../support/server.ts";
import { everythingIn, newLocation } from "../support/stores.ts";
import { agentOf } from "../trust/support.ts";

test("a completed task keeps no copy of the conversation that it read", async () => {
  const store = newLocation({ lasts: true });
  const agent = agentOf(async (task) => String((await task.conversation()).length));
  const server = await serveForTest(agent, { store });
  const copies = async () => (await everythingIn(store)).split("first words").length - 1;
  const caller = rpc(server.url);
  await caller.send("first words", { contextId: "chat" });
  for (let turn = 1; turn <= 10; turn++) {
    expect(textOf((await caller.send("more", { contextId: "chat" })).artifacts[0])).toBe(String(2 * turn));
  }
  await server.close();
  // In its own task's first event and journal.
  expect(await copies()).toBe(2);
});
