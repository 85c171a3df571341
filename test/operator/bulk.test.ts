import { appendFileSync, readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { pathToFileURL } from "node:url";
import { expect, test } from "vitest";
import { listen } from "../client/support/sockets.ts";
import { errand, ROOT, serveProcess, tempDir } from "../support/process.ts";
import { rpc, userMessage } from "../support/rpc.ts";
import { newLocation, ON_POSTGRES, rowsIn } from "../support/stores.ts";
import { holdResumes } from "./slow-job.ts";
import { ADMIN, agentOf, operated, operatorAt, ZOE } from "./support.ts";

const times = (count, make) => Promise.all(Array.from({ length: count }, (_, at) => make(at)));

async function finished(call, { id }) {
  await expect.poll(async () => (await call(`bulk/${id}`)).state).toBe("done");
  return call(`bulk/${id}`);
}

function shop() {
  const world = { down: true, effects: [] };
  const till = agentOf("Till", async (task) => {
    await task.step("charge", () => void world.effects.push(`charge ${task.input.text}`));
    if (world.down) throw new Error(`No carrier for order ${task.input.text}`);
    await task.step("ship", () => void world.effects.push(`ship ${task.input.text}`));
  });
  const front = agentOf("Front", (task) => task.delegate("pay", "till", task.input.text).then(() => {}));
  return { world, agents: [till, front] };
}

test("failed tasks are counted, then resumed once, however often that is asked", async () => {
  const { world, agents } = shop();
  const { ann, call, audit } = await operated(agents);
  const [first] = await times(30, (at) => ann.send(`${at}`));
  const body = { action: "resume", filter: { state: "failed" } };
  expect(await call("bulk", { ...body, dryRun: true })).toEqual({ matched: 30 });
  await expect(call("bulk", { ...body, atMost: 29 })).rejects.toThrow(/atMost is 29, but 30 match now/);
  expect(await call("bulk")).toEqual({ jobs: [] });

  world.down = false;
  const [job, twin] = await times(2, () => call("bulk", body));
  expect(await finished(call, job)).toMatchObject({ by: "Zoë", failed: 0 });
  await finished(call, twin);
  const states = { TASK_STATE_FAILED: 30, TASK_STATE_COMPLETED: 30 };
  await expect.poll(() => call("totals")).toEqual({ total: 60, states });
  expect([world.effects.length, new Set(world.effects).size]).toEqual([60, 60]);
  expect((await audit(first.id)).filter(({ event }) => event === "resumed")).toMatchObject([{ by: ZOE }]);
  expect(await call("bulk", body)).toMatchObject({ matched: 0 });
});

test("a child's failure resumes its chain at the top, and a successor that fails is left for another job", async () => {
  const { agents } = shop();
  const { as, call, ids } = await operated(agents);
  const top = await as("ann", "front").send("7");
  const body = { action: "resume", filter: { agent: "till" } };
  const jobs = await times(2, () => call("bulk", body));
  for (const job of jobs) await finished(call, job);
  await expect.poll(() => call("totals")).toEqual({ total: 4, states: { TASK_STATE_FAILED: 4 } });
  expect(await ids({ agent: "front", resumed: true })).toEqual([top.id]);
});

test("held tasks are paged, and released, failed and canceled in bulk", async () => {
  let name = "look";
  const desk = agentOf("Desk", async (task) => {
    await task.step(name, () => 1);
    await task.ask("which", "Which?");
  });
  const { ann, call, ids, audit, until } = await operated(desk);
  const [asking, ...tasks] = await times(5, () => ann.send("go"));
  name = "peek";
  for (const { id } of tasks) await ann.start("this", { taskId: id });
  await expect.poll(() => ids({ held: true })).toHaveLength(4);
  expect(await call("inbox?limit=3&heldOffset=3")).toMatchObject({ held: [{}], totals: { held: 4 } });

  const run = async (action, filter) => finished(call, await call("bulk", { action, filter, reason: "Old code" }));
  expect(await run("fail", { ids: [tasks[0].id, asking.id] })).toMatchObject({ matched: 1, done: 1 });
  await until(tasks[0].id, "FAILED");
  expect(await run("release", { held: false })).toMatchObject({ matched: 0 });
  expect(await run("release", {})).toMatchObject({ matched: 3, done: 3 });
  await expect.poll(() => ids({ held: true })).toHaveLength(3);
  expect((await audit(tasks[1].id)).filter(({ event }) => event === "released")).toMatchObject([{ by: ZOE }]);
  expect(await run("cancel", { ids: [] })).toMatchObject({ matched: 0 });
  expect(await run("cancel", {})).toMatchObject({ matched: 4, done: 4 });
  expect(await audit(asking.id)).toContainEqual(expect.objectContaining({ event: "canceled", reason: "Old code" }));
});

test("dead webhooks are paged, and retried in bulk", async () => {
  let status = 500;
  const { url } = await listen((_, response) => response.writeHead(status).end());
  const options = { push: { retries: 1, backoff: 1 } };
  const { ann, call } = await operated(
    agentOf("Desk", async () => {}),
    options,
  );
  await times(3, () =>
    ann.call("SendMessage", { message: userMessage("go"), configuration: { taskPushNotificationConfig: { url } } }),
  );
  await expect.poll(async () => (await call("inbox")).totals.deadWebhooks).toBe(3);
  expect((await call("inbox?limit=2&webhookOffset=2")).deadWebhooks).toHaveLength(1);
  status = 200;
  const job = await call("bulk", { action: "retry-webhook", filter: { agent: "desk" } });
  expect(await finished(call, job)).toMatchObject({ matched: 3, done: 3 });
  expect((await call("inbox")).totals.deadWebhooks).toBe(0);
});

test("a stopped job finishes what it has begun, counts it rightly, and leaves the rest for another", async () => {
  const { world, agents } = shop();
  const { server, ann, call } = await operated(agents);
  await times(30, (at) => ann.send(`${at}`));
  world.down = false;
  const { open, begun } = holdResumes();
  const body = { action: "resume", filter: {} };
  const job = await call("bulk", body);
  await begun;
  // Newer jobs do not push a running one out of the list.
  await times(10, () => call("bulk", { action: "release", filter: {} }));
  expect((await call("bulk")).jobs.at(-1)).toMatchObject({ id: job.id, state: "running" });
  expect(await call(`bulk/${job.id}/stop`, {})).toMatchObject({ state: "running", done: 0, stopped: 10 });
  open();
  const stopped = { state: "stopped", done: 20, stopped: 10, stoppedBy: "Zoë", problems: [] };
  await expect.poll(() => call(`bulk/${job.id}`)).toMatchObject(stopped);
  expect(await call("totals?resumed=false")).toMatchObject({ total: 10 });

  const options = { cwd: tempDir(), env: { ERRAND_ADMIN_TOKEN: ADMIN, ERRAND_ADMIN_URL: server.consoleUrl } };
  const stdout = "20 done, 0 skipped, 0 failed. The job was stopped, and left 10 untouched.\n";
  const ends = await Promise.all(["stop", "jobs"].map((name) => errand(["admin", name, job.id], options).exited));
  expect(ends).toMatchObject([0, 1].map((code) => ({ code, stdout })));
  expect(await call(`bulk/${job.id}`)).toMatchObject(stopped);

  const rest = await finished(call, await call("bulk", body));
  expect(await call(`bulk/${rest.id}/stop`, {})).toEqual({ ...rest, state: "done", done: 10, stopped: 0 });
  await expect.poll(() => world.effects).toHaveLength(60);
  await expect(call("bulk/none/stop", {})).rejects.toMatchObject({ status: 404 });
});

test("a bad bulk request names its fault", async () => {
  const { call } = await operated(shop().agents);
  await expect(call("bulk", { action: "resume" })).rejects.toThrow(/filter/);
  await expect(call("bulk", { action: "erase", filter: {} })).rejects.toThrow(/action must be one of resume, cancel/);
  await expect(call("bulk", { action: "cancel", filter: { agnet: "x" } })).rejects.toThrow(/no option "agnet"/);
  await expect(call("bulk/none")).rejects.toMatchObject({ status: 404 });
});

const TILL = `
import { appendFileSync, existsSync } from "node:fs";
import { defineAgent } from "${pathToFileURL(join(ROOT, "dist/index.js"))}";
export default defineAgent({ name: "Till", description: "Ships", async run(task) {
  await task.step("charge", () => appendFileSync("charges", task.input.text + "\\n"));
  if (!existsSync("fixed")) throw new Error("No carrier for order " + task.input.text);
} });`;

test("a job survives a kill of its server, and `errand admin` follows it", async () => {
  const [cwd, store, count] = [tempDir(), newLocation({ lasts: true }), 100];
  writeFileSync(join(cwd, "till.mjs"), TILL);
  const env = { ERRAND_ADMIN_TOKEN: ADMIN };
  const serve = async () => {
    const server = await serveProcess("till.mjs", cwd, { args: ["--store", store, "--console-port", "0"], env });
    const [, consoleUrl] = await server.printed(/console +(http\S+)/i);
    return { ...server, consoleUrl, ...operatorAt(consoleUrl) };
  };
  const admin = (url, ...args) => errand(["admin", ...args, "--url", url], { cwd, env }).exited;
  const [first, replica] = await Promise.all([serve(), ON_POSTGRES ? serve() : undefined]);
  await times(count, (at) => rpc(first.url).send(`${at}`));
  const [failures, counted] = await Promise.all(["failures", "resume"].map((name) => admin(first.consoleUrl, name)));
  expect(failures.stdout).toMatch(/till +100 +100 .* Error: No carrier for order \d+\n$/);
  expect(counted.stdout).toBe("It applies to 100 tasks. Nothing was done: add --yes to do it.\n");

  appendFileSync(join(cwd, "fixed"), "");
  const job = await first.call("bulk", { action: "resume", filter: {} });
  await expect.poll(async () => (await first.call(`bulk/${job.id}`)).done, { interval: 1 }).toBeGreaterThan(0);
  await first.kill();
  if (!replica) expect(await rowsIn(store, "SELECT 1 FROM bulk_items WHERE outcome IS NULL")).not.toEqual([]);

  const { consoleUrl, call } = replica ?? (await serve());
  expect(await admin(consoleUrl, "jobs", job.id)).toMatchObject({
    code: 0,
    stdout: "100 done, 0 skipped, 0 failed.\n",
  });
  expect((await call("totals")).total).toBe(2 * count);
  expect(await call("totals?resumed=false")).toMatchObject({ total: 0 });
  expect(readFileSync(join(cwd, "charges"), "utf8").trim().split("\n")).toHaveLength(count);
  expect((await admin(consoleUrl, "resume", "--yes")).stderr).toContain("add --all");
  expect(await admin(consoleUrl, "resume", "--all", "--yes")).toMatchObject({
    stdout: "0 done, 0 skipped, 0 failed.\n",
  });
});
