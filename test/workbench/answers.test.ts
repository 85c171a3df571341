/** Answering questions, in a conversation, in the console's inbox and on the credential page. */
import { expect, test } from "vitest";
import { z } from "zod";
import { agentMessage, asking, task } from "../client/support/mock.ts";
import { agentOf, openConsole } from "../console/support.ts";
import { violations } from "../support/browser.ts";
import { converse, converseBeside } from "./conversing.ts";
import { onDisk } from "./support.ts";

const LONG = { timeout: 180_000 };

async function payTwice(task) {
  const small = await task.approve("small", "Pay 5?");
  const large = await task.approve("large", "Pay 9000?");
  return `small ${small.approved}, large ${large.approved}`;
}

/** The second click of a double click, at its worst: it lands on Approve the moment that the next question is there. */
function clickWhenShown(page, words) {
  return page.evaluate((words) => {
    new MutationObserver((_, observer) => {
      const card = [...document.querySelectorAll(".question")].find((one) => one.textContent.includes(words));
      if (!card) return;
      observer.disconnect();
      card.querySelector("button.primary").click();
    }).observe(document.body, { childList: true, subtree: true, characterData: true });
  }, words);
}

const orderSchema = z.object({
  to: z.object({ city: z.string().refine((city) => city !== "Atlantis", "no such city") }),
  boxes: z.array(z.object({ kilos: z.number().max(30) })).min(1),
  size: z.union([z.literal("S"), z.literal("L")]),
  note: z.string().nullable(),
  rush: z.boolean().optional(),
  pin: z.string().meta({ format: "password" }).optional(),
});
async function takeOrder(task) {
  const { data } = await task.ask("order", "What is the order?", { schema: orderSchema });
  return JSON.stringify({ ...data, pin: data.pin?.length });
}
const desk = agentOf("Desk", (task) => (task.input.text === "Pay" ? payTwice : takeOrder)(task));
const ORDER = '{"to":{"city":"Ayr"},"boxes":[{"kilos":4}],"size":"L","note":null';

const errorOf = (field) =>
  expect.poll(() =>
    field.evaluate(
      (one) => one.ariaInvalid === "true" && document.getElementById(one.getAttribute("aria-describedby")).textContent,
    ),
  );

/** Fills in the order, with two mistakes and a reload on the way. */
async function fillOrder({ page, field, click, choose }) {
  await field("city").fill("Atlantis");
  await field("kilos").fill("80");
  await click("Add to boxes");
  await field("kilos").nth(1).fill("4");
  await choose("size", "L");
  await field("city").press("Enter");
  await errorOf(field("kilos").first()).toBe("Must be at most 30.");
  await expect
    .poll(() =>
      field("kilos")
        .first()
        .evaluate((one) => one === document.activeElement),
    )
    .toBe(true);
  expect(await violations(page)).toEqual([]);
  await page.reload();
  await click("Remove boxes 1");
  await click("Answer");
  await errorOf(field("city")).toMatch(/no such city/);
  expect([await field("city").inputValue(), await field("kilos").inputValue()]).toEqual(["Atlantis", "4"]);
  await field("city").fill("Ayr");
}

test(
  "in a conversation, a double click approves only what was seen, and a form keeps what was typed",
  LONG,
  async (context) => {
    const { app, workbench } = await converseBeside(context, [desk]);
    const { page, click, sees, field } = app;
    await app.say("Pay");
    await field("Note").fill("Just this once");
    await app.show("Tasks");
    await app.show("Conversation");
    await clickWhenShown(page, "Pay 9000?");
    await click("Approve");
    await sees(/Pay 9000\?/, app.region("Approval needed"));
    await click("Reject");
    await sees(
      /Pay 5\?.*Approved\s+Just this once.*Pay 9000\?.*Rejected.*small true, large false/s,
      app.region("Conversation"),
    );

    await app.say("Order");
    await fillOrder(app);
    await field("pin (optional)").fill("4zq7");
    await expect.poll(() => onDisk(workbench, page)).toContain("Ayr");
    await click("Answer");
    await sees(`${ORDER},"pin":4}`);
    await expect.poll(() => onDisk(workbench, page)).toMatch(/pin\W+:4/);
    expect(await onDisk(workbench, page)).not.toContain("4zq7");
  },
);

test("the console's inbox has the same guard and the same forms", LONG, async (context) => {
  const app = await openConsole(context, desk);
  const { page, ann, click, sees, card, field } = app;
  const result = ({ id }) => expect.poll(async () => (await ann.get(id)).artifacts?.[0].parts[0].text);
  const payment = await ann.send("Pay");
  await app.go("#/inbox");
  await clickWhenShown(page, "Pay 9000?");
  await click("Approve");
  await card("Pay 9000?").getByRole("button", { name: "Reject" }).click();
  await result(payment).toBe("small true, large false");

  await page.mouse.move(0, 0);
  await sees(/Nothing waits for a person/);
  const order = await ann.send("Order");
  await fillOrder(app);
  await field("kilos").fill("4.00000000000000000001");
  await click("Answer");
  await sees(/Not sent: a number has more digits/);
  await field("kilos").fill("4.0");
  await click("Answer");
  await result(order).toBe(`${ORDER}}`);
});

test("a typed answer is only for its question, and a typed key is saved nowhere", LONG, async (context) => {
  const { app, agent, sent, last, workbench } = await converse(context);
  const { page, sees, field } = app;
  const status = { state: "TASK_STATE_AUTH_REQUIRED", message: agentMessage("Your key, please") };
  agent.answer = { task: asking("Pay 5?") };
  await app.say("Book it");
  await sees(/Pay 5\?/, app.region("Question"));
  await field("Message").fill("yes");
  agent.result = { task: asking("Pay 9000?") };
  await sees(/Pay 9000\?/, app.region("Question"));
  await field("Message").press("Enter");
  await sees(/Not sent: the question that you were answering has gone/);
  expect(sent().parts).toEqual([{ text: "Book it" }]);

  agent.answer = { task: task("AUTH_REQUIRED", undefined, { status }) };
  await app.say("no");
  await sees(/Your key, please/, last);
  await field("Message").fill("k3y!");
  await field("URL").fill(`${await field("URL").inputValue()}?typed-later`);
  await expect.poll(() => onDisk(workbench, page)).toContain("typed-later");
  expect(await onDisk(workbench, page)).not.toContain("k3y!");
  await page.reload();
  // This agent repeats the message in the task's history, as most do.
  agent.answer = (message) => ({ task: task("COMPLETED", "Booked", { history: [message] }) });
  await app.click("Send message");
  await sees(/A credential, which is not kept.*Booked/s, last);
  expect(sent().parts).toEqual([{ text: "k3y!" }]);
  await expect.poll(() => onDisk(workbench, page)).toContain("Booked");
  expect(await onDisk(workbench, page)).not.toContain("k3y!");
});

test("a token that was pasted into a message stays off the disk after it is replaced", LONG, async (context) => {
  const { app, agent, last, workbench } = await converse(context);
  const { page, field } = app;
  await app.click("No auth");
  await app.choose("Kind of auth", "bearer");
  await field("Token").fill("open-sesame");
  await app.show("Conversation");
  agent.answer = { task: task("COMPLETED", "It is good") };
  await app.say("Is open-sesame still good?");
  await app.sees(/It is good/, last);
  await app.click("Bearer token");
  await field("Token").fill("another-token");
  await app.show("Conversation");
  agent.answer = { task: task("COMPLETED", "Welcome back", { id: "t2" }) };
  await app.say("And now?");
  await expect.poll(() => onDisk(workbench, page)).toContain("Welcome back");
  expect(await onDisk(workbench, page)).not.toContain("open-sesame");

  await page.reload();
  await field("Message").fill("After the reload");
  await expect.poll(() => onDisk(workbench, page)).toContain("After the reload");
  expect(await onDisk(workbench, page)).not.toContain("open-sesame");
});

test("the credential page tells the truth when its form is sent twice", LONG, async (context) => {
  const agent = agentOf("Bank", async (task) => `${(await task.requireAuth("bank", "The key?")).length} characters`);
  const { app, workbench } = await converseBeside(context, [agent]);
  await app.say("Go");
  const link = await app.page.getByRole("link", { name: "Give the credential" }).getAttribute("href");
  await expect.poll(() => onDisk(workbench, app.page)).toContain("The key?");
  expect(await onDisk(workbench, app.page)).not.toContain(link.split("/").at(-1));

  const page = await app.page.context().newPage();
  const heading = () => expect.poll(() => page.getByRole("heading").innerText());
  await page.goto(link);
  await page.getByLabel("Credential").fill("first-key");
  // The first click's request arrives, and the browser drops its response for the second's.
  await fetch(link, { method: "POST", body: new URLSearchParams({ credential: "first-key" }) });
  await app.sees(/9 characters/);
  await page.getByRole("button").click();
  await heading().toBe("Already received");
  await page.goto(`${link}x`);
  await heading().toBe("Nothing was received");
});
