/** Conversations as threads: what outlasts a reload and a restart, and what recovers by itself. */
import { join } from "node:path";
import { expect, test } from "vitest";
import { agentMessage, task } from "../client/support/mock.ts";
import { agentOf } from "../console/support.ts";
import { tempDir } from "../support/process.ts";
import { gate } from "../support/server.ts";
import { converse, converseBeside } from "./conversing.ts";
import { onDisk, openApp, serveBeside, workbenchForTest } from "./support.ts";

const LONG = { timeout: 180_000 };

test("a thread is whole after a reload and a restart, and nothing typed or attached is lost", LONG, async (context) => {
  const { app, agent, mock, sent, last, workbench } = await converse(context);
  const { page, sees, say, click, field } = app;
  const [thread, list] = [app.region("Conversation"), app.region("Conversations")];
  const holds = (text) => expect.poll(() => field("Message").inputValue()).toBe(text);
  const relayed = agentMessage("Looking", { metadata: { from: "Depot" } });
  agent.answer = { task: task("WORKING", undefined, { status: { state: "TASK_STATE_WORKING", message: relayed } }) };
  await say("First");
  await sees(/Looking/, page.getByRole("group", { name: "Delegation to Depot" }));
  // Some agents give their answer only in the history.
  agent.result = { task: task("COMPLETED", undefined, { history: [sent(), agentMessage("One")] }) };
  await sees(/One/, last);
  agent.answer = { message: agentMessage("Two") };
  await say("Second");
  await sees(/Two/, last);

  const attach = (name, size) =>
    field("Attach files").setInputFiles({ name, mimeType: "a/b", buffer: Buffer.alloc(size) });
  await attach("small.bin", 3);
  await attach("large.bin", 9e6);
  await say("Third");
  await sees(/over the limit of 8 MiB/);
  await click("Remove large.bin");
  await app.show("Tasks");
  await app.show("Conversation");
  await app.button("Remove small.bin").waitFor();
  // A read waits for the writes before it.
  await page.evaluate(
    () =>
      new Promise((resolve) => {
        indexedDB.open("keyval-store").onsuccess = ({ target }) => {
          target.result.transaction("keyval").objectStore("keyval").count().onsuccess = () => resolve();
        };
      }),
  );
  await page.reload();
  await sees(/First.*One.*completed.*Second.*Two/s, thread);
  await app.button("Remove small.bin").waitFor();
  await holds("Third");

  agent.answer = undefined;
  await click("Send message");
  await sees(/Third.*UNAVAILABLE.*Not confirmed/s, last);
  await holds("Third");
  await app.button("Remove small.bin").waitFor();
  const lost = sent();
  agent.answer = { task: task("FAILED", undefined, { id: "t2" }) };
  await click("Retry");
  await sees(/failed/, last);
  expect(sent()).toEqual(lost);
  await holds("");
  agent.answer = { task: task("COMPLETED", "Three", { id: "t3" }) };
  await click("Retry");
  await sees(/Three/, last);
  expect(sent()).toEqual({ ...lost, messageId: expect.not.stringMatching(lost.messageId) });

  await click("New conversation");
  agent.answer = { message: agentMessage("Elsewhere", { contextId: "c2" }) };
  await say("Another");
  await sees(/Mock\s+Another.*First/s, list);
  await expect.poll(() => onDisk(workbench, page)).toContain("Elsewhere");
  await workbench.close();
  const next = await openApp(context, await workbenchForTest({ folder: workbench.folder }));
  await next.sees(/Another.*Elsewhere/s, next.region("Conversation"));
  await next.click("Delete the conversation First");
  await next.click("Undo");
  await next.page.getByRole("button", { name: /^First/ }).click();
  await next.sees(
    /^You:\s+First.*One.*Second.*Two.*Third.*small.bin.*failed.*Third.*Three/s,
    next.region("Conversation"),
  );
  await next.say("Fourth");
  await expect.poll(() => sent().parts[0].text).toBe("Fourth");
  expect(sent().contextId).toBe("c1");
  expect(mock.methods().filter((method) => method === "SendMessage")).toHaveLength(7);
});

test(
  "tool calls and delegations show live in their place, through a restart of the agent and a reload",
  LONG,
  async (context) => {
    const [looking, searching] = [gate(), gate()];
    const tool = (state, more) => ({
      text: `look is ${state}`,
      metadata: { "errand/toolCall": { id: "1", name: "look", state, ...more } },
    });
    const agents = [
      agentOf("Front", async (task) => {
        await task.artifact("plan", "The plan");
        await task.progress(tool("running"));
        await task.step("look", () => looking.opened);
        await task.progress(tool("done", { output: "found it" }));
        await task.delegate("find", "finder", "go");
        await task.artifact("result", "The result");
      }),
      agentOf("Finder", async (task) => {
        await task.progress("Searching the shelves");
        await task.step("search", () => searching.opened);
      }),
    ];
    const store = join(tempDir(), "tasks.db");
    const { app, workbench, server, thread } = await converseBeside(context, agents, { store });
    const { page, sees } = app;
    const restart = () => serveBeside(workbench, agents, { store, port: Number(new URL(server.url).port) });
    await app.say("Go");
    await sees(/The plan\s+look\s+running/, thread);

    await server.close();
    await sees(/Trying again/);
    const second = await restart();
    looking.open();
    await sees(/The plan\s+look\s+done\s+Finder find Searching the shelves\s+working/, thread);
    await expect.poll(() => thread.getByRole("alert").count()).toBe(0);

    await second.close();
    await page.reload();
    await sees(/Go.*The plan\s+look\s+done/s, thread);
    await sees(/Trying again/);
    searching.open();
    await restart();
    await sees(/The plan\s+look\s+done\s+Finder find.*completed.*The result\s+completed/s, thread);
    await expect.poll(() => thread.getByRole("alert").count()).toBe(0);
    await thread.getByText("look", { exact: true }).click();
    await sees(/"output": "found it"/, thread);
  },
);

test("a second browser tab shows the same thread, and either can go on with it", LONG, async (context) => {
  const agent = agentOf("Desk", async (task) => `Went to ${(await task.ask("where", "Where to?")).text}`);
  const { app, workbench, thread } = await converseBeside(context, [agent]);
  await app.say("Go");
  await expect.poll(() => onDisk(workbench, app.page)).toContain("Where to?");
  const other = await app.page.context().newPage();
  await other.goto(workbench.link);
  await other.getByRole("region", { name: "Question" }).waitFor();
  await other.getByLabel("Message", { exact: true }).fill("Leith");
  await other.keyboard.press("Enter");
  await app.sees(/Go.*Where to\?.*You:\s+Leith.*Went to Leith/s, thread);
  await expect.poll(() => thread.getByRole("article").count()).toBe(1);
});
