/** The demo's chain, from its request to its erasure. It runs on both stores. */
import { readFileSync } from "node:fs";
import { expect, test } from "vitest";
import { logistics } from "../../src/demo/logistics.ts";
import { support } from "../../src/demo/support.ts";
import { openConsole, ZOE } from "./support.ts";

test("an operator follows a chain as it runs, approves it, reads its record and erases it", async (context) => {
  const app = await openConsole(context, [support, logistics]);
  const { page, ann, sees, click, show, card, follow } = app;
  await sees(/No tasks yet/);
  const { id } = await ann.send("My order has not arrived and I need it tomorrow");
  await app.lists(["Support"]);

  await follow("Inbox 1 waiting");
  await sees(/Should PKG-1042 still go.*Support.*from Logistics.*for ann/s, card("PKG-1042"));
  await app.field("Note").fill("Checked by phone");
  await click("Approve");
  await card("Shall I book").getByRole("link").click();
  const chain = [
    "2 Logistics trace completed",
    "3 look up",
    "3 findings",
    /^3 confirm address .* approved$/,
    "3 alternatives",
    "2 alternatives",
  ];
  await app.hasRows(["1 Support input-required", ...chain, /^2 rebook Shall I book .* open$/]);
  await click("Approve");
  await app.hasRows(["1 Support completed", ...chain, /^2 rebook .* approved$/, "2 book", "2 result"]);

  await show("Delegations");
  await sees(
    /Support.*completed.*14.50 EUR\s+14.50 EUR.*Logistics.*trace\s+completed\s+[\d.]+ m?s/s,
    page.getByRole("table"),
  );
  await show("Content");
  await sees(/is booked for express delivery/, app.region("Artifacts"));
  await show("Audit");
  await sees(/Requested by ann.*Approved by Zoë \(operator\).*Should PKG-1042.*Checked by phone.*Ended: completed/s);
  const saved = readFileSync((await app.download("Download as JSON Lines")).path, "utf8");
  const entries = saved
    .trimEnd()
    .split("\n")
    .map((line) => JSON.parse(line));
  expect(entries.filter(({ what }) => what !== "preview")).toEqual(await app.audit(id));
  expect(entries.filter(({ approved }) => approved)).toMatchObject([{ by: ZOE }, { by: ZOE }]);
  expect(readFileSync((await app.download("Save as a test case")).path, "utf8")).toMatch(
    /^cases:.*send: My order has not arrived/ms,
  );

  await follow("Charts");
  await sees(/Support\s+14.50 EUR\s+100%/, page.getByRole("table", { name: "Cost in EUR" }));
  await page.goBack();
  expect(page.url()).toMatch(new RegExp(`#/tasks/${id}/audit$`));
  await page.reload();
  await sees(/Requested by ann/);

  await click("Erase…");
  expect(await app.button("Erase for good").isDisabled()).toBe(true);
  await app.field("Type “erase” to confirm").fill("erase");
  await click("Erase for good");
  await sees(/no longer has 2 tasks/, app.dialog);
  await click("Go to the tasks");
  await sees(/No tasks yet/);
  await app.go(`#/tasks/${id}`);
  await sees(/There is no such task/);
});
