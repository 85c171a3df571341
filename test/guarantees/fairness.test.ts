/** One caller's tasks hang, and fill every slot and the backlog. */
import { expect, test } from "vitest";
import { ADMIN, bearer } from "../operator/support.ts";
import { rpc, textOf } from "../support/rpc.ts";
import { gate, serveForTest } from "../support/server.ts";
import { newLocation, ON_POSTGRES } from "../support/stores.ts";
import { agentOf, secretOf } from "../trust/support.ts";

const CONCURRENCY = 4;
const BACKLOG = 20;

async function flooded(role) {
  const { open, opened } = gate();
  const hanging = new Set();
  const run = async (task) => {
    if (task.input.text === "hang") await task.step("hang", () => hanging.add(task.id) && opened);
    if (task.input.text === "ask") await task.ask("q", "Well?");
    return "done";
  };
  const agents = agentOf(run);
  const tokens = { ann: secretOf("ann"), bob: secretOf("bob") };
  const options = { store: newLocation(), tokens, concurrency: CONCURRENCY, backlog: BACKLOG };
  if (role === "api") await serveForTest(agents, options);
  const server = await serveForTest(agents, { ...options, role, consolePort: 0, adminToken: ADMIN });
  const [ann, bob] = Object.values(tokens).map((token) => rpc(server.url, bearer(token)));
  const asked = await ann.send("ask");
  const sent = [];
  while (hanging.size < CONCURRENCY) {
    sent.push(await ann.start("hang"));
    await expect.poll(() => hanging.size).toBe(sent.length);
  }
  while (sent.length < CONCURRENCY + BACKLOG) sent.push(await ann.start("hang"));
  await expect(ann.start("hang")).rejects.toThrow("overloaded");
  return { server, ann, bob, asked, sent, hanging, open };
}

const ROLES = ON_POSTGRES ? ["all", "api"] : ["all"];

test.each(ROLES)("another caller is served, and so is an answer (role %s)", async (role) => {
  const { ann, bob, asked, sent, hanging, open } = await flooded(role);
  for (let count = 0; count < 3; count++) expect(textOf((await bob.send("go")).artifacts[0])).toBe("done");
  expect((await ann.send("yes", { taskId: asked.id })).status.state).toBe("TASK_STATE_COMPLETED");
  expect(hanging.size).toBe(CONCURRENCY);

  open();
  for (const { id } of sent) await expect.poll(() => ann.state(id)).toBe("TASK_STATE_COMPLETED");
});

test("the log and a metric say whose tasks wait", async () => {
  const { server } = await flooded("all");
  const whose = { agent: "desk", tenant: "default", caller: "ann" };
  await expect
    .poll(() => server.warnings)
    .toMatchObject([{ message: expect.stringContaining("waiting"), waiting: [whose] }]);
  const metrics = await (await fetch(`${server.consoleUrl}/metrics`, { headers: bearer(ADMIN) })).text();
  expect(metrics).toContain(`errand_waiting_tasks{agent="desk",tenant="default",caller="ann"} ${BACKLOG}`);
});
