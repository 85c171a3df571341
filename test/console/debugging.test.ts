import { readFileSync } from "node:fs";
import { expect, test } from "vitest";
import { violations } from "../support/browser.ts";
import { agentOf, openConsole } from "./support.ts";

test("a failure shows its stack, and a step its input, result and errors, all as text", async (context) => {
  const agent = agentOf("Desk", async function sumUp(task) {
    const lookUp = ({ attempt }) => {
      if (attempt === 1) throw new Error("<b>No line</b>");
      return { customer: "<img src=x>" };
    };
    const order = await task.step("look", lookUp, { input: { order: 17 }, retries: 1, backoff: 1 });
    await task.step("large", () => `${"x".repeat(40_000)} the end`);
    return order.lines.length;
  });
  const app = await openConsole(context, agent);
  const { ann, go, sees, row, click, region } = app;
  await go(`#/tasks/${(await ann.send("go")).id}`);
  await sees(/TypeError: Cannot read properties of undefined.*at .*sumUp/s, region("Cause"));
  await row(/look/).click();
  await sees(/Input\s+\{\s+"order": 17.*Result\s+\{\s+"customer": "<img src=x>"/s, region("Selected row"));
  await sees(/Error: <b>No line<\/b>\s+at .*lookUp/s, region("Selected row"));
  const [selected, inspector] = [row(/look/), region("Selected row")];
  await expect
    .poll(async () => (await inspector.boundingBox()).y - (await selected.boundingBox()).y)
    .toBeGreaterThan(30);
  await row(/large/).click();
  await click("Next part");
  await sees(/x the end/, region("Selected row"));
});

const desk = () => agentOf("Desk", (task) => task.approve("pay", "Pay 40?").then(() => {}));

test("an answer whose response is lost shows as given, and Content names who gave it", async (context) => {
  const app = await openConsole(context, desk());
  const { page, ann, go, sees, click, card, region } = app;
  const { id } = await ann.send("go");
  await page.route("**/answer", async (route) => {
    await route.fetch();
    await route.abort();
  });
  await go(`#/tasks/${id}/content`);
  await click("Approve");
  await sees(/Approved by Zoë \(operator\)/, card("Pay 40?"));
  expect(await card("Pay 40?").innerText()).not.toMatch(/not sent|does not answer/);
  await sees(/ann:.*go.*Zoë \(operator\):.*Approved/s, region("Messages"));
});

test("whoever loses a race to answer sees who won and how, and the buttons go off", async (context) => {
  const app = await openConsole(context, desk());
  const { page, ann, sees, click, card } = app;
  const { id } = await ann.send("go");
  await page.route("**/answer", async (route) => {
    await ann.send("no", { taskId: id });
    await route.continue();
  });
  await app.follow("Inbox 1 waiting");
  await click("Approve");
  await sees(/Rejected by ann/, card("Pay 40?"));
  expect(await card("Pay 40?").getByRole("button", { name: "Approve" }).isDisabled()).toBe(true);
});

test("a task is run again from a step by keyboard, once, though the first response is lost", async (context) => {
  let paid = 0;
  const agent = agentOf("Desk", async (task) => {
    await task.memory.set("plan", { note: "<i>Call</i>" });
    await task.approve("refund", "Pay 40?");
    await task.step("<b>pay</b>", () => ++paid);
  });
  const app = await openConsole(context, agent);
  const { page, ann, go, sees, row, button, click, region, dialog, ids } = app;
  const { id } = await ann.send("go");
  await ann.send("yes", { taskId: id });
  await go(`#/tasks/${id}`);
  await row(/set plan/).click();
  await sees(/Value\s+\{\s+"note": "<i>Call<\/i>"/, region("Selected row"));
  await row(/<b>pay/).click();
  await button("Run again from here…").press("Enter");
  await sees(/new idempotency keys.*step "<b>pay<\/b>"\s+done.*before any step runs: approve "refund"/s, dialog);
  expect(await violations(page)).toEqual([]);
  const lose = async (route) => {
    await route.fetch();
    await route.abort();
  };
  await page.route("**/rerun", lose, { times: 1 });
  await button("Run it again").press("Enter");
  await sees(/does not answer/, dialog);
  await button("Run it again").press("Enter");
  await sees(/Runs again.*may have been done once already.*Pay 40\?/s);
  expect([paid, (await ids()).length]).toEqual([1, 2]);
  await click("Approve");
  await expect.poll(() => paid).toBe(2);
});

test("a held task shows both inputs, is not run again, and is saved as a case", async (context) => {
  let amount = 40;
  const agent = agentOf("Desk", async (task) => {
    await task.step("pay", () => 1, { input: { amount } });
    await task.ask("more", "More?");
  });
  const { page, ann, go, sees, row, click, dialog } = await openConsole(context, agent);
  const { id } = await ann.send("go");
  amount = 41;
  await ann.send("No", { taskId: id });
  await go(`#/tasks/${id}`);
  await sees(/Recorded\s+step "pay"\s+Input: \{\s+"amount": 40.*The code now.*"amount": 41/s);
  const [download] = await Promise.all([page.waitForEvent("download"), click("Save as a test case")]);
  expect(readFileSync(await download.path(), "utf8")).toContain("send: go");
  await row(/^Step pay/).click();
  await click("Run again from here…");
  await sees(/cannot be run again: it is working.*Cancel it first/, dialog);
});
