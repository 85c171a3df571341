import { readFileSync } from "node:fs";
import { expect, test } from "vitest";
import { cardAt, mockServer, status, task } from "../client/support/mock.ts";
import { violations } from "../support/browser.ts";
import { onDisk, openApp, openBeside, workbenchForTest } from "./support.ts";

const LONG = { timeout: 180_000 };
const BIG = "1234567890123456789";

test("what is sent, shown, copied and saved is what was typed or received", LONG, async (context) => {
  const reply = `{"message": {"messageId": "r", "role": "ROLE_AGENT", "parts": [{"data": {"id": ${BIG}, "token": "ETH"}}, {"text": "order-12345678 by Jane Austen"}]}}`;
  const mock = await mockServer((call) => {
    if (call.method.startsWith("GET")) call.send(200, cardAt(call.origin));
    else call.send(200, reply, { "content-type": "application/json", "x-author": "Jane Austen" });
  });
  const workbench = await workbenchForTest();
  const app = await openApp(context, workbench);
  const { page, click, show, sees, field } = app;
  const data = `{ "id": ${BIG}, "price": 1.50, "token": "ETH", "size": "{{größe}}", "of": { "token": "0xA0b86991c6" } }`;
  const body = `{ "message": { "messageId": "m1", "role": "ROLE_USER", "parts": [{ "data": ${data} }] } }`;

  await app.useCard(mock.url.replace("http://", ""), "HTTP+JSON 1.0");
  await click("Edit environments");
  await click("New environment");
  await field("Variable 1 name").fill("größe");
  await field("Variable 1 value").fill("XL");
  await field("Variable 2 name").fill("author");
  await field("Variable 2 value").fill("Jane Austen");
  await click("Done");
  await show("Request");
  await show("Auth");
  await app.choose("Kind of auth", "bearer");
  await field("Token").fill("from-the-auth-tab");
  await show("Headers");
  const headers = {
    "Idempotency-Key": "order-12345678",
    "X-Author": "{{author}}",
    Authorization: "Bearer from-the-header",
    "X-Pass": "word",
  };
  for (const [at, [name, value]] of Object.entries(headers).entries()) {
    await field(`Header ${at + 1} name`).fill(name);
    await field(`Header ${at + 1} value`).fill(value);
  }
  await field("Secret").nth(3).check();
  await sees(/The header Authorization is sent instead/);
  await show("Body");
  await app.write("Request body", body);
  await click("Not a secret");
  await sees(/0xA0b86991c6 is saved/, app.region("Secrets"));
  await click("Fresh ids");
  const typed = await app.textIn("Request body");
  expect(typed.replace(/"[\da-f-]{36}"/, "fresh")).toBe(body.replace('"m1"', "fresh"));

  await click("Send");
  await sees(new RegExp(`${BIG}.*ETH.*order-12345678 by Jane Austen`, "s"), app.region("The reply"));
  await sees(new RegExp(BIG), field("Response body"));
  expect(mock.calls.at(-1)).toMatchObject({
    text: typed.replace("{{größe}}", "XL"),
    headers: { authorization: "Bearer from-the-header", "x-author": "Jane Austen" },
  });
  await click("Copy the response");
  await expect.poll(() => page.evaluate(() => navigator.clipboard.readText())).toBe(reply);
  const traffic = readFileSync((await app.download("Download the traffic")).path, "utf8");
  for (const kept of [reply, "0xA0b86991c6", "> idempotency-key: order-1", "< x-author: Jane", "> x-pass: ***"]) {
    expect(traffic).toContain(kept);
  }
  await click("Code");
  const code = await app.textIn("curl code");
  for (const kept of [BIG, "1.50", '"token": "ETH"', "0xA0b86991c6", "Key: order-12345678", "X-Author: Jane Austen"]) {
    expect(code).toContain(kept);
  }
  expect(code).not.toMatch(/from-the|word/);
  await click("Close");

  await expect.poll(() => onDisk(workbench, page)).toContain("by Jane Austen");
  const other = await openBeside(app, workbench);
  await other.sees(new RegExp(`${BIG}.*ETH`, "s"), other.region("The reply"));
  expect(await other.textIn("Request body")).toBe(typed);
  await other.click("Mark as secret");
  await expect.poll(() => onDisk(workbench, page)).not.toMatch(/0xA0b86991c6|from-the|"word"/);
});

test("a broken stream is an error, and the panes give a message room", LONG, async (context) => {
  const raw = (call, ...lines) => call.events().response.write(lines.map((line) => `data: ${line}\n\n`).join(""));
  const error = '{"error":{"code":500,"status":"INTERNAL","message":"The model is down"}}';
  const streams = [
    (call) => raw(call.events({ task: task("WORKING") }), error, JSON.stringify(status("COMPLETED"))),
    (call) => raw(call, "null"),
    (call) => raw(call.events({ task: task("WORKING") }), '{"statusUpdate":7}'),
    (call) => raw(call.events({ task: task("WORKING") }), "not json", JSON.stringify(status("COMPLETED"))),
  ];
  const mock = await mockServer((call) => {
    if (call.method === "SendMessage") return call.result(null);
    streams[call.nth - 1](call);
    call.end();
  });
  const app = await openApp(context, await workbenchForTest(), { viewport: { width: 1366, height: 660 } });
  const { page, click, sees, field } = app;
  await click("New request");
  await field("URL").fill(mock.url);
  const send = async (count) => {
    await click("Send");
    await expect.poll(() => app.region("History").getByRole("img", { name: "Error" }).count()).toBe(count);
    await sees(/^Error/, field("Outcome"));
  };
  await send(1);
  await sees(/The response cannot be read/);

  const boxes = () => Promise.all([page.locator(".request-pane").boundingBox(), app.region("Response").boundingBox()]);
  const hidden = () =>
    page.locator(".request-pane .cm-scroller").evaluate((one) => one.scrollHeight - one.clientHeight);
  await expect.poll(hidden).toBe(0);
  const [left, right] = await boxes();
  expect([left.y, left.x + left.width <= right.x]).toEqual([right.y, true]);
  const splitter = page.getByRole("separator", { name: "Room for the request" });
  await splitter.hover();
  await page.mouse.down();
  await page.mouse.move(right.x + 200, right.y + 50);
  await page.mouse.up();
  await expect.poll(async () => Math.abs((await boxes())[0].width - left.width - 200)).toBeLessThan(12);
  await splitter.press("Home");
  await splitter.press("ArrowRight");
  await click("Put the response below the request");
  await page.reload();
  await expect.poll(() => splitter.getAttribute("aria-valuenow")).toBe("20");
  const [top, bottom] = await boxes();
  expect([top.x, top.y + top.height <= bottom.y]).toEqual([bottom.x, true]);
  await splitter.dblclick();
  expect(await violations(page)).toEqual([]);

  await app.choose("Binding", "HTTP+JSON");
  await app.generate("SendStreamingMessage");
  await send(2);
  await sees(/The model is down/, page.getByRole("alert"));
  for (const count of [3, 4, 5]) await send(count);
});
