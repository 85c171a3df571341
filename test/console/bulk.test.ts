import { expect, test } from "vitest";
import { holdResumes } from "../operator/slow-job.ts";
import { agentOf, openConsole } from "./support.ts";

const times = (count, make) => Promise.all(Array.from({ length: count }, (_, at) => make(at)));

test("more failures than fit on a page are selected and resumed, each effect once", async (context) => {
  let down = true;
  const effects = [];
  const till = agentOf("Till", async (task) => {
    await task.step("charge", () => void effects.push(task.input.text));
    if (down) throw new Error(`No <b>carrier</b> for ${task.input.text}`);
  });
  const { ann, call, page, sees, click, follow, dialog } = await openConsole(context, till);
  await times(55, (at) => ann.send(`order ${at}`));
  await follow("Failures by cause");
  await sees(/Till\s+Error: No <b>carrier<\/b> for order \d+\s+55\s+55/);
  await follow(/No <b>carrier/);
  await page.getByRole("checkbox", { name: "Select this page" }).check();
  await sees(/50 selected/);
  await click("Select all 55 that match");
  await click("Resume…");
  await sees(/This applies to 55 failed tasks/, dialog);
  down = false;
  await click("Resume 55 failed tasks");
  await sees(/55 of 55 done/, dialog);
  await click("Done");
  await sees(/resumed\s+order \d+/);
  await expect.poll(async () => (await call("totals?state=completed")).total).toBe(55);
  expect(effects).toHaveLength(55);
});

test("a job is stopped from the list, after its dialog was closed", async (context) => {
  const till = agentOf("Till", () => Promise.reject(new Error("No carrier")));
  const { ann, call, sees, click, follow } = await openConsole(context, till);
  await times(25, () => ann.send("go"));
  const { open, begun } = holdResumes();
  await follow("Failures by cause");
  await click("Resume…");
  await click("Resume 25 failed tasks");
  await begun;
  await click("Let it run");
  await click("Stop the job");
  await sees(/Bulk resume by Zoë\s+0 of 25 done, 5 left untouched/);
  open();
  await expect.poll(() => call("bulk")).toMatchObject({ jobs: [{ state: "stopped", done: 20 }] });
});

test("the inbox says how many tasks are held, and pages through them", async (context) => {
  let name = "look";
  const desk = agentOf("Desk", async (task) => {
    await task.step(name, () => 1);
    await task.ask("which", "Which?");
  });
  const { ann, sees, click, follow } = await openConsole(context, desk);
  const tasks = await times(52, () => ann.send("go"));
  name = "peek";
  await Promise.all(tasks.map(({ id }) => ann.start("this", { taskId: id })));
  await follow("Inbox 52 waiting");
  await sees(/1 to 50 of 52/);
  await follow("Next");
  await sees(/51 to 52 of 52/);
  name = "look";
  await click("Release all…");
  await click("Release 52 held tasks");
  await click("Done");
  await sees(/Nothing waits for a person/);
});

test("a chain is folded, and a child's page counts an erasure and does not offer its parent agent's", async (context) => {
  const front = agentOf("Front", (task) => task.delegate("pay", "till", "Pay 40").then(() => {}));
  const { as, page, lists, sees, click, follow, dialog } = await openConsole(context, [
    front,
    agentOf("Till", () => {}),
  ]);
  await as("ann", "front").send("Refund order 7");
  await as("bob", "front").send("Refund order 8");
  await lists(["Front", "Front"]);
  await page.getByRole("button", { name: "1 child" }).first().click();
  await lists(["Front", "Till", "Front"]);
  await follow(/^Till/);
  await click(/Erase/);
  await sees(/This erases 1 task\./, dialog);
  await page.getByRole("radio", { name: /Everything of bob/ }).check();
  await sees(/This erases 2 tasks\./, dialog);
  expect(await dialog.innerText()).not.toContain("agent:front");
});
