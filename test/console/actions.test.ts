import { expect, test } from "vitest";
import { listen } from "../client/support/sockets.ts";
import { agentOf, openConsole, ZOE } from "./support.ts";

test("a tree is canceled, a failed task resumed, held ones released and failed, and a webhook retried", async (context) => {
  let [isMended, isChanged, status, charges] = [false, false, 500, 0];
  const agents = [
    agentOf("Boss", (task) => task.delegate("hand on", "desk", "go").then(() => {})),
    agentOf("Desk", async (task) => {
      if (isChanged) return;
      await task.step("look", () => 1);
      await task.ask("which", "Which?");
    }),
    agentOf("Till", async (task) => {
      await task.step("charge", () => ++charges);
      await task.step("ship", () => (isMended ? 1 : Promise.reject(new Error("No van"))));
    }),
  ];
  const app = await openConsole(context, agents, { push: { retries: 0 } });
  const { page, ann, as, sees, click, field, go, card, audit, until } = app;

  const boss = await ann.send("go");
  await go(`#/tasks/${boss.id}`);
  await click("Cancel…");
  await sees(/canceled with all that it has delegated/, app.dialog);
  await click("Leave it");
  await click("Cancel…");
  // Without a reason, this sends nothing.
  await click("Cancel the task");
  await field("Reason").fill("A duplicate");
  await page.keyboard.press("Enter");
  await sees(/Boss\s+canceled\s.*Desk hand on\s+canceled\s.*Canceled by .*Zoë.*: A duplicate/s, app.timeline);
  expect((await audit(boss.id)).filter(({ event }) => event === "canceled")).toMatchObject([
    { by: ZOE, reason: "A duplicate" },
  ]);

  const failed = await as("ann", "till").send("go");
  isMended = true;
  await go(`#/tasks/${failed.id}`);
  await click("Resume…");
  await click("Start the new task");
  await sees(/Till\s+completed/);
  expect([page.url().includes(failed.id), charges]).toEqual([false, 1]);

  const desk = as("ann", "desk");
  const [kept, lost] = [await desk.send("go"), await desk.send("go")];
  const { url } = await listen((_request, response) => response.writeHead(status).end());
  await desk.call("CreateTaskPushNotificationConfig", { taskId: kept.id, id: "w", url });
  isChanged = true;
  for (const { id } of [kept, lost]) await desk.send("That", { taskId: id });
  await app.follow("Inbox 3 waiting");
  const held = ({ id }) => card("Desk is held").filter({ hasText: id.slice(-8) });
  await held(lost).getByRole("button", { name: "Fail…" }).click();
  await field("Reason").fill("The old code is gone");
  await click("Fail the task");
  await until(lost.id, "FAILED");
  [isChanged, status] = [false, 204];
  await held(kept).getByRole("button", { name: "Release…" }).click();
  await click("Release the task");
  await until(kept.id, "COMPLETED");
  await sees(/The receiver answered HTTP 500/, card(url));
  await click("Retry");
  await sees(/Nothing waits for a person/);
  await go(`#/tasks/${kept.id}/audit`);
  await sees(/Held.*step "look".*Released by Zoë.*Webhook retried by Zoë/s);
});

test("the inbox takes each kind of answer, and neither moves under the pointer nor loses what is typed", async (context) => {
  const schema = { type: "object", required: ["amount"], properties: { amount: { type: "number", maximum: 50 } } };
  const questions = {
    form: async (task) => (await task.ask("sum", "How much?", { schema, timeout: "30m" })).data,
    free: async (task) => (await task.ask("why", "Why is that?", { timeout: "2h" })).text,
    moot: (task) => task.ask("moot", "Anything else?", { timeout: "3h" }),
    key: (task) => task.requireAuth("bank", "I need the key.").catch(() => "declined"),
    urgent: async (task) => (await task.approve("pay", "Pay now?", { timeout: "4m" })).approved,
  };
  const agent = agentOf("Desk", async (task) => ({ data: { got: await questions[task.input.text](task) } }));
  const app = await openConsole(context, agent);
  const { page, ann, sees, card, click, field } = app;
  const [key, moot, free, form] = [
    await ann.send("key"),
    await ann.send("moot"),
    await ann.send("free"),
    await ann.send("form"),
  ];
  const order = () => page.locator(".question .parts").allInnerTexts();
  const got = ({ id }) => expect.poll(async () => (await ann.get(id)).artifacts?.[0].parts[0].data.got);
  await app.follow("Inbox 4 waiting");
  const before = ["How much?", "Why is that?", "Anything else?", "I need the key."];
  await expect.poll(order).toEqual(before);

  await card("Anything else?").getByRole("textbox").fill("Half a thought");
  await card("Why is that?").getByRole("textbox").click();
  await page.keyboard.type("It was ");
  const urgent = await ann.send("urgent");
  await ann.call("CancelTask", { id: moot.id });
  await expect.poll(order).toEqual([...before, "Pay now?"]);
  await page.mouse.move(0, 0);
  await sees(/No longer waits.*was not sent/s, card("Anything else?"));
  expect(await order()).toEqual(["Pay now?", ...before]);
  expect(await card("Anything else?").getByRole("textbox").inputValue()).toBe("Half a thought");
  const edges = await page
    .locator(".question")
    .evaluateAll((all) => all.map((one) => getComputedStyle(one).borderColor));
  expect(new Set(edges.slice(0, 3)).size, "minutes, under an hour, and hours left").toBe(3);

  await page.keyboard.type("late");
  await page.keyboard.press("Tab");
  await page.keyboard.press("Enter");
  await got(free).toBe("It was late");
  await click("Dismiss");
  await click("Reject");
  await got(urgent).toBe(false);
  await click("Decline");
  await got(key).toBe("declined");

  await field("amount").fill("80");
  await page.keyboard.press("Enter");
  await sees(/Must be at most 50.*1 field to correct/s, card("How much?"));
  await click("Send anyway");
  await sees(/<= 50/, card("How much?"));
  expect(await field("amount").inputValue()).toBe("80");
  await field("amount").fill("40");
  await page.keyboard.press("Enter");
  await got(form).toEqual({ amount: 40 });
  await page.mouse.move(0, 0);
  await sees(/Nothing waits for a person/);
});

test("an approval is shown letter for letter, and a context is erased for its own caller alone", async (context) => {
  const agent = agentOf("Desk", (task) => task.approve("pay", task.input.text).then(() => {}));
  const app = await openConsole(context, agent);
  const { page, ann, bob, go, click, sees } = app;
  const { id } = await ann.send('Pay 2*3*4\n\n[x]: # "and 9000 more" \u202e01\u{e0041}', { contextId: "same" });
  const shown = /Pay 2\*3\*4\s+\[x\]: # "and 9000 more" \\u202e01\\u\{e0041\}/;
  await go("#/inbox");
  await sees(shown);
  await click("Approve");
  await go(`#/tasks/${id}/audit`);
  await sees(shown, page.getByRole("region", { name: "Audit" }));

  const other = await bob.send("go", { contextId: "same" });
  await click("Erase…");
  await page.getByRole("radio", { name: /Its whole context/ }).check();
  await app.field("Type “erase” to confirm").fill("erase");
  await click("Erase for good");
  await sees(/no longer has 1 task\./, app.dialog);
  expect(await app.ids()).toEqual([other.id]);
});

test("an audit that is open while its task is erased shows what is left", async (context) => {
  const agent = agentOf("Desk", (task) => task.approve("pay", "Pay for marmalade?").then(() => {}));
  const { page, ann, call, go, sees } = await openConsole(context, agent);
  const { id } = await ann.send("go");
  await ann.send("yes", { taskId: id });
  // The screen and its audit are read apart, so the audit may learn of the erasure first.
  const json = await call(`tasks/${id}`);
  await page.route(`**/api/tasks/${id}`, (route) => route.fulfill({ json }));
  await call("erase", { taskId: id });
  await go(`#/tasks/${id}/audit`);
  await sees(/Requested.*Approved.*Ended: completed.*Erased by/s, page.getByRole("region", { name: "Audit" }));
});
