import { expect, test } from "vitest";
import { execute } from "../formats/copies.ts";
import { newLocation } from "../support/stores.ts";
import { agentOf, openConsole } from "./support.ts";

test("a reworded question is shown in both versions, and accepted", async (context) => {
  let words = "Refund <b>40</b>?";
  const agent = agentOf("Desk", async (task) => {
    await task.approve("refund", words);
    await task.step("pay", () => "paid", { input: { payee: "alice", amount: 40 } });
    await task.ask("more", "Anything else?");
  });
  const app = await openConsole(context, agent);
  const { ann, sees, click, go, until } = app;
  const { id } = await ann.send("go");
  await ann.send("yes", { taskId: id });
  words = "Shall we refund <b>40</b>?";
  await ann.send("no", { taskId: id });

  const both = /Recorded\s+Refund <b>40<\/b>\?.*The code now\s+Shall we refund <b>40<\/b>\?/s;
  await app.follow("Inbox 1 waiting");
  await sees(/Desk is held/);
  await click("Accept…");
  await sees(both, app.dialog);
  await click("Leave it");
  await go(`#/tasks/${id}`);
  await sees(both);
  await app.row(/pay/).click();
  await sees(/Input\s+\{.*"alice".*\}/s);
  await click("Accept…");
  await click("Accept the change");
  await until(id, "COMPLETED");
  await go(`#/tasks/${id}/audit`);
  await sees(new RegExp(`Change accepted by Zoë.*${both.source}`, "s"));
});

test("a child that cannot be resumed is sent again, and the two parents name each other", async (context) => {
  let runs = 0;
  const agents = [
    agentOf("Boss", (task) => task.delegate("hand on", "till", "go").then(() => {})),
    agentOf("Till", {
      resume: false,
      run: (task) => task.step("charge", () => (++runs > 1 ? "paid" : Promise.reject(new Error("No line")))),
    }),
  ];
  const app = await openConsole(context, agents);
  const { page, ann, sees, click, go } = app;
  const { id } = await ann.send("go");
  await go(`#/tasks/${id}`);
  await click("Resume…");
  await click("Start the new task");
  await sees(new RegExp(`Resumed from\\s+\\S*${id.slice(-8)}`));
  await click("Send again…");
  expect(runs).toBe(1);
  await click("Send it again");
  await sees(/Boss\s+completed/);
  expect(runs).toBe(2);

  const successor = page.url().split("/").at(-1);
  await go(`#/tasks/${id}`);
  await sees(new RegExp(`Resumed as\\s+\\S*${successor.slice(-8)}`));
  expect(await page.getByRole("button", { name: "Resume…" }).count()).toBe(0);
});

test("a task with a damaged row is in the inbox", async (context) => {
  const store = newLocation({ lasts: true });
  const app = await openConsole(
    context,
    agentOf("Desk", (task) => task.ask("which", "Which?").then(() => {})),
    { store },
  );
  const { id } = await app.ann.send("go");
  await execute(store, "UPDATE tasks SET record = '~'");
  await app.follow(/Inbox/);
  await app.sees(new RegExp(`Damaged tasks.*A row in the table tasks cannot be read.*${id}`, "s"));
  await app.follow(/Tasks/);
  await app.lists(["Desk"]);
});
