import { expect, test } from "vitest";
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
