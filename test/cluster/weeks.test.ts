import { expect, test } from "vitest";
import { artifactText, stage } from "../crash/stage.ts";
import { newPage } from "../support/browser.ts";

test("a task gets its callback early, is corrected, waits through a rolling deploy, and is approved by link", {
  timeout: 180_000,
}, async (context) => {
  const play = stage("../../cluster/agents/trip.mjs");
  const replica = (VERSIONS) => play.serve({ env: { VERSIONS } });
  /** A load balancer would keep the origin. */
  const via = ({ url }, effect) => url + new URL(play.effects().find(({ name }) => name === effect).url).pathname;
  const [a, b] = await Promise.all([replica("1"), replica("1")]);

  const { id } = await a.start("Paris");
  await play.reached("order");
  const callback = {
    method: "POST",
    headers: { "content-type": "application/json", "idempotency-key": "p1" },
    body: '{"amount":120}',
  };
  for (const at of [b, a]) expect((await fetch(via(at, "order"), callback)).status).toBe(200);
  await b.start("Rome", { taskId: id });
  play.open("order");
  await play.reached("notify");

  const c = await replica("2,1");
  await a.kill("SIGTERM");
  const d = await replica("2,1");
  await b.kill("SIGKILL");
  expect(await d.state(id)).toBe("TASK_STATE_INPUT_REQUIRED");

  const page = await newPage(context);
  await page.goto(via(d, "notify"));
  expect(await page.locator("blockquote").innerText()).toBe("Book Rome for 120?");
  await page.getByRole("button", { name: "Approve" }).click();
  await page.getByRole("heading", { name: "Approved" }).waitFor();
  expect(artifactText(await c.until(id, "COMPLETED"))).toBe("Rome, approved by link, on version 1");
  expect(play.effects().map(({ name, version }) => `${name} ${version}`)).toEqual(["order 1", "notify 1", "book 1"]);

  await c.start("Oslo");
  await expect.poll(() => play.effects().at(-1)).toMatchObject({ name: "order", version: "2" });
});
