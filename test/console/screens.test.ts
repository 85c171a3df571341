import { readFileSync } from "node:fs";
import { Failed } from "errand";
import { expect, test, vi } from "vitest";
import { violations } from "../support/browser.ts";
import { agentOf, openConsole } from "./support.ts";

test("tasks are filtered, paged and found by any id, and the charts say who is expensive", async (context) => {
  const specialist = (name, cost) => agentOf(name, (task) => task.cost(cost));
  const agents = [
    agentOf("Boss", async (task) => {
      await task.delegate("first", "cheap", "go");
      await task.delegate("second", "dear", "go");
    }),
    specialist("Cheap", { amount: 1, currency: "USD", tokens: 9000 }),
    specialist("Dear", { amount: 3, currency: "USD", tokens: 1000 }),
    agentOf("Broken", () => Promise.reject(new Failed("Out of order"))),
    agentOf("Idle", () => {}),
  ];
  const app = await openConsole(context, agents);
  const { page, ann, as, lists, choose, field, follow, sees, click } = app;
  const enter = async (label, text) => {
    await field(label).fill(text);
    await page.keyboard.press("Enter");
  };
  const boss = await ann.send("go", { messageId: "order #7/a&b" });
  await as("cyd", "broken").send("go");
  await lists(["Broken", "Boss"]);

  await choose("Agent", "Dear");
  await lists(["Dear"]);
  await choose("State", "failed");
  await follow("Clear the filters");
  await enter("Caller", "ann");
  await lists(["Dear", "Cheap", "Boss"]);
  await enter("Caller", "");
  await field("Tenant").fill("other");
  await lists(["Broken"]);
  const exported = readFileSync((await app.download("Export the audit")).path, "utf8")
    .trimEnd()
    .split("\n");
  const events = exported.map((line) => JSON.parse(line)).map(({ agent, event }) => `${agent} ${event}`);
  expect(events.sort()).toEqual(["broken accepted", "broken content-read", "broken ended"]);
  await choose("Started", "Between…");
  await field("Until").fill("2020-01-01T00:00");
  await sees(/No task fits/);
  await choose("Started", "Last hour");
  await lists(["Broken"]);

  await follow("Tasks");
  await enter("Find by id", " order #7/a&b ");
  await lists(["Boss"]);
  await follow(/^Boss/);
  await app.show("Ids");
  await follow("Find tasks with the trace's id");
  await lists(["Dear", "Cheap", "Boss"]);
  await page.goBack();
  await page.goBack();
  await lists(["Boss"]);
  expect(await field("Find by id").inputValue()).toBe("order #7/a&b");

  await follow("Charts");
  const table = (name) => page.getByRole("table", { name });
  await sees(/Dear\s+3.00 USD\s+75%.*Cheap\s+1.00 USD\s+25%\s+1.00 USD\s*$/s, table("Cost in USD"));
  await sees(/Cheap\s+9,000 tokens\s+90%.*Dear\s+1,000 tokens/s, table("Cost in tokens"));
  await sees(/Broken\s+–\s+–\s+–\s+1/, table("Outcomes"));
  await sees(/Working.*Boss\s+[\d.]+ m?s/s, table("Time in each state"));
  await Promise.all(Array.from({ length: 49 }, () => as("bob", "idle").send("go")));
  await follow("7 d");
  await sees(/last 7 days.*Completed\s+52\s+Canceled\s+0\s+Rejected\s+0\s+Failed\s+1/s);
  const isDrawn = (canvas) => {
    const { data } = canvas.getContext("2d").getImageData(0, 0, canvas.width, canvas.height);
    return data.some((_, at) => at % 4 === 0 && data[at + 1] > data[at] + 80);
  };
  await expect.poll(() => page.locator("canvas").evaluate(isDrawn), { message: "a green bar" }).toBe(true);

  await follow("Tasks");
  await follow("Older");
  await lists(["Boss"]);
  await app.go(`#/tasks/${boss.id}`);
  await click("Erase…");
  await page.getByRole("radio", { name: /Everything of ann/ }).check();
  await sees(/This erases 3 tasks/, app.dialog);
  await enter("Type “erase” to confirm", "erase");
  await sees(/no longer has 3 tasks/, app.dialog);
  expect(await app.ids({ limit: 200 })).toHaveLength(50);
});

test("a long timeline holds only the rows in view, and is worked by keyboard", async (context) => {
  const agents = [
    agentOf("Boss", async (task) => {
      const flaky = ({ attempt }) => (attempt < 3 ? Promise.reject(new Error(`Busy ${attempt}`)) : 1);
      await task.step("look", flaky, { retries: 2, backoff: 1 });
      await task.delegate("all of it", "bulk", "go");
      await task.ask("more", "More?");
    }),
    agentOf("Bulk", async (task) => {
      await Promise.all(Array.from({ length: 1500 }, (_, index) => task.step(`row ${index}`, () => index)));
    }),
  ];
  const app = await openConsole(context, agents);
  const { page, timeline, sees, row, click } = app;
  const press = async (...keys) => {
    for (const key of keys) await timeline.press(key);
  };
  const details = app.region("Selected row");
  await app.go(`#/tasks/${(await app.ann.send("go")).id}`);
  await row("row 0").waitFor();
  expect(await timeline.getByRole("treeitem").count()).toBeLessThan(60);

  await press("ArrowDown", "ArrowDown");
  await sees(/Step look.*1\s+failed.*Busy 1.*2\s+failed.*Busy 2.*3\s+done/s, details);
  await press("End", "ArrowUp");
  await row("row 1499").waitFor();
  await press("ArrowLeft", "ArrowLeft");
  await app.hasRows(["1 Boss input-required", "2 look 3 attempts", "2 Bulk all of it completed", "2 more More? open"]);
  await sees(/Delegation Bulk.*Delegated as\s+all of it/s, details);

  const width = () =>
    vi.waitUntil(async () => (await row("look").locator(".line").boundingBox())?.width, { timeout: 20_000 });
  const compress = app.field("Compress pauses");
  await compress.waitFor();
  expect(await page.locator(".ruler .fold").last().getAttribute("title")).toMatch(/ s, compressed$/);
  await compress.uncheck();
  expect(await page.locator(".fold").count()).toBe(0);
  const before = await width();
  await row("look").click();
  await click("Zoom");
  await expect.poll(width).toBeGreaterThan(before * 2);
  await click("Show all");
  await press("ArrowDown", "ArrowRight", "Escape");
  await row("row 0").waitFor();
  expect(await details.count()).toBe(0);
});

test("every screen keeps hostile text as text, and is accessible, wide and narrow", {
  timeout: 240_000,
}, async (context) => {
  const HOSTILE = `<img src=x onerror=alert(1)><b id=planted>${"W".repeat(60)}`;
  const agent = agentOf("Desk <b id=planted>", async (task) => {
    await task.cost({ amount: 1, currency: "USD" });
    await task.step(HOSTILE, () => Promise.reject(new Error(HOSTILE))).catch(() => {});
    await task.approve("sure", `${HOSTILE} [go](javascript:alert(1)) ![](http://127.0.0.1:9/x.png)`, { timeout: "4m" });
    await task.artifact(HOSTILE, async function* () {
      yield HOSTILE;
      throw new Failed(HOSTILE);
    });
  });
  const app = await openConsole(context, agent, {}, { colorScheme: "light" });
  const { page, ann, go, sees, show, click } = app;
  async function check(screen, shown) {
    await sees(shown);
    expect(await page.locator("#planted, img[src=x], a[href^=javascript]").count(), screen).toBe(0);
    expect.soft(await violations(page, ["moderate", "serious", "critical"]), screen).toEqual([]);
    await page.emulateMedia({ colorScheme: "dark" });
    await page.setViewportSize({ width: 400, height: 800 });
    const overflows = (all) => all.filter((box) => box.scrollWidth > box.clientWidth + 1).length;
    await expect
      .poll(() => page.locator("html, .console-bar, .screen, .dialog-body").evaluateAll(overflows), { message: screen })
      .toBe(0);
    expect
      .soft(await violations(page, undefined, ["color-contrast", "link-name"]), `${screen}, dark and narrow`)
      .toEqual([]);
    await page.emulateMedia({ colorScheme: "light" });
    await page.setViewportSize({ width: 1360, height: 860 });
  }
  const { id } = await ann.send(HOSTILE, { messageId: HOSTILE });
  await ann.send([{ data: { approved: true, note: HOSTILE } }], { taskId: id });
  await ann.send(HOSTILE);

  await check("tasks", /input-required\s+<img.*failed\s+<img/s);
  await go("#/inbox");
  await check("inbox", /Approval needed.*<img/s);
  await go("#/charts");
  await check("charts", /Cost by agent.*Desk <b/s);
  await go(`#/tasks/${id}`);
  await app.row(/incomplete/).click();
  await check("timeline", /Artifact <img.*incomplete/s);
  await show("Delegations");
  await check("tree", /has delegated nothing/);
  await show("Audit");
  await check("audit", /Approved by ann.*"note": "<img/s);
  await show("Content");
  await check("content", /Artifacts\s+<img.*Incomplete/s);
  await click("Erase…");
  await check("erase", /cannot be undone/);
  await page.keyboard.press("Escape");
  await click("Sign out Zoë");
  await check("sign-in", /Admin token/);
});
