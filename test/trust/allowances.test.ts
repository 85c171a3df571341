import { expect, test } from "vitest";
import { resolveSettings } from "../../src/server/settings.ts";
import { refusal } from "../bindings/support/callers.ts";
import { agentOf, serving, statusText } from "../delegation/support.ts";

const spender = agentOf("Spender", (task) => task.cost({ amount: Number(task.input.text), currency: "USD" }));
const parent = agentOf("Parent", async (task) => void (await task.delegate("job", "spender", task.input.text)));
const allowing = (per) => ({ allowances: { default: { budget: { USD: 0.3 }, per } }, grpcPort: false });

test("an allowance counts a child in this server once, and takes no message when it is used up", async () => {
  const caller = await serving([parent, spender], allowing("1h"));
  for (const amount of ["0.1", "0.2"]) expect((await caller.send(amount)).status.state).toBe("TASK_STATE_COMPLETED");
  expect((await refusal(caller.send("0"))).message).toMatch(/spent 0.3 USD of an allowance of 0.3 in 1h/);
});

test("the task that passes an allowance fails, and its cost counts only for the period", async () => {
  const caller = await serving(spender, allowing("1h"));
  expect(statusText(await caller.send("1"))).toMatch(/^The task was stopped: the tenant has spent 1 USD/);
  const brief = await serving(spender, allowing("50ms"));
  await brief.send("1");
  await expect.poll(async () => (await brief.send("0")).status.state).toBe("TASK_STATE_COMPLETED");
});

test("an allowance cannot be for longer than costs are kept", () => {
  expect(() => resolveSettings(allowing("31d"), {})).toThrow("Shorten its per, or raise retention");
});
