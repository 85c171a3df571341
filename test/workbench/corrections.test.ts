import { expect, test } from "vitest";
import { steerable } from "../client/support/steerable.ts";
import { gate } from "../support/server.ts";
import { openApp, workbenchForTest } from "./support.ts";

const LONG = { timeout: 180_000 };

async function converse(context, more = {}) {
  const server = await steerable(more);
  const app = await openApp(context, await workbenchForTest());
  await app.useCard(server.url);
  const correct = async (text) => {
    await app.field("Message").fill(text);
    await app.click("Send correction");
  };
  const correction = (text) => app.page.getByRole("group", { name: "Correction" }).filter({ hasText: text });
  return { ...server, app, correct, correction };
}

test("a correction shows in its place, and one that is missed can be sent again", LONG, async (context) => {
  const [reading, ending] = [gate(), gate()];
  const run = async (task) => {
    if (task.input.text !== "Paris") return `Did ${task.input.text}`;
    await task.artifact("draft", "A draft for Paris");
    await task.step("think", () => reading.opened);
    await task.artifact("plan", `A plan with ${(await task.messages())[0].text}`);
    await task.step("check", () => ending.opened);
  };
  const skills = [
    { id: "book", name: "Book", description: "Books a trip", asksApproval: true },
    { id: "look", name: "Look", description: "Finds trips" },
  ];
  const { app, correct, correction } = await converse(context, { run, skills });
  const { page, sees } = app;
  await sees(/Corrections.*Book book Asks for approval.*Look look\s+Finds/s);
  await app.show("Conversation");
  await app.say("Paris");
  await sees(/A draft for Paris/);
  await correct("a night train");
  await sees(/a night train\s+Correction/);
  reading.open();
  await sees(/A draft for Paris.*a night train\s+Correction.*A plan with a night train/s);
  await correct("And Rome");
  await sees(/And Rome\s+Correction/);

  // This one is kept back until the task has ended.
  const late = gate();
  await page.route("**/api/send", (route) => late.opened.then(() => route.continue()), { times: 1 });
  await correct("And Oslo");
  await sees(/Sending the correction/, correction("And Oslo"));
  ending.open();
  await sees(/Not read/, correction("And Rome"));
  late.open();
  await sees(/Refused.*has ended/s, correction("And Oslo"));
  expect(await correction("a night train").innerText()).not.toMatch(/Not read/);

  await page.reload();
  await sees(/Not read/, correction("And Rome"));
  await sees(/Refused/, correction("And Oslo"));
  await correction("And Rome").getByRole("button", { name: "Send as a new message" }).click();
  await sees(/Sent as a new message.*Did And Rome/s);
});

test("words that were begun as a correction do not answer a question that comes meanwhile", LONG, async (context) => {
  const { app, finish, correction } = await converse(context);
  await app.show("Conversation");
  await app.say("ask");
  await app.sees(/Planning/);
  await app.field("Message").fill("yes");
  finish();
  await app.region("Approval needed").waitFor();
  await app.field("Message").press("Enter");
  await app.sees(/yes\s+Correction/, correction("yes"));
  await app.say("no");
  await app.sees(/Approved: false\. Read: yes/);
});
