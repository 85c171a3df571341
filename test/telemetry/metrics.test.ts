import { spawnSync } from "node:child_process";
import { hash } from "node:crypto";
import { readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { defineAgent, Failed, Rejected, serve } from "errand";
import { expect, test } from "vitest";
import { Metrics } from "../../src/telemetry/metrics.ts";
import { listen } from "../client/support/sockets.ts";
import { ROOT, tempDir } from "../support/process.ts";
import { hasProgram, requires } from "../support/requires.ts";
import { rpc } from "../support/rpc.ts";
import { gate, serveForTest } from "../support/server.ts";

const [TOKEN, ADMIN] = ["caller", "admin"].map((name) => name.padEnd(32, "x"));
const bearer = (token) => ({ authorization: `Bearer ${token}` });
const skill = (id, more = {}) => ({ id, name: id, description: id, ...more });

const helper = defineAgent({
  name: "Helper",
  description: "d",
  async run(task) {
    await task.cost({ amount: 2, currency: "USD", tokens: 100 });
  },
});
const desk = (busy = gate()) =>
  defineAgent({
    name: "Desk",
    description: "d",
    skills: [skill("plain"), skill("guarded", { scopes: ["boss"] })],
    async run(task) {
      const { text } = task.input;
      if (text === "fail") throw new Failed("Out of stock");
      if (text === "reject") throw new Rejected("Not ours");
      if (text === "busy") return task.step("busy", () => busy.opened);
      if (text === "late") return task.ask("late", "Anyone?", { timeout: 1 }).catch(() => {});
      await task.cost({ amount: 0.5, currency: "USD" });
      await task.delegate("help", "helper", "go");
      await task.artifact("report", () => ["Zoë ", "says"]);
      await task.approve("sure", "Sure?");
    },
  });

function needsPromtool(context) {
  requires(context, {
    name: "promtool",
    present: hasProgram("promtool"),
    install: "Run: apt-get install prometheus",
    platforms: ["linux"],
  });
}

async function watched(agents, options = {}) {
  const server = await serveForTest(agents, { tokens: { ann: TOKEN }, consolePort: 0, adminToken: ADMIN, ...options });
  const scrape = async () => (await fetch(`${server.consoleUrl}/metrics`, { headers: bearer(ADMIN) })).text();
  /** Without the buckets, the sums of times, and the counts of tasks that are still 0. */
  const counts = async () =>
    (await scrape())
      .split("\n")
      .filter((line) => /^errand/.test(line) && !/_bucket|seconds_sum|^errand_tasks_.* 0$/.test(line))
      .map((line) => line.replace(/^errand_|"/g, ""))
      .sort();
  return { ...server, scrape, counts, api: rpc(server.url, bearer(TOKEN)) };
}

test("a known workload gives exactly its counts, and promtool accepts them", async (context) => {
  const { api, url, counts, scrape } = await watched([desk(), helper]);
  const refused = (promise) => expect(promise).rejects.toThrow();
  const approved = await api.send("work", { messageId: "once" });
  await api.send("work", { messageId: "once" });
  await api.send("yes", { taskId: approved.id });
  await api.call("CancelTask", { id: (await api.send("work")).id });
  await api.send("fail");
  await api.send("reject");
  await api.send("late");
  await refused(rpc(url).send("no token"));
  await refused(api.send("no scope", { metadata: { skillId: "guarded" } }));
  await refused(api.send([]));

  await expect.poll(counts).toEqual(
    `artifact_bytes_count{agent=desk} 2
    artifact_bytes_sum{agent=desk} 18
    cost_total{agent=desk,skill=plain,unit=USD} 1
    cost_total{agent=helper,skill=helper,unit=USD} 4
    cost_total{agent=helper,skill=helper,unit=tokens} 200
    damaged_tasks 0
    open_streams 0
    push_backlog 0
    push_dead_letters 0
    question_wait_seconds_count{agent=desk,kind=approve,outcome=answered} 1
    question_wait_seconds_count{agent=desk,kind=approve,outcome=withdrawn} 1
    question_wait_seconds_count{agent=desk,kind=ask,outcome=timed-out} 1
    questions_total{agent=desk,kind=approve} 2
    questions_total{agent=desk,kind=ask} 1
    queued_tasks 0
    refusals_total{reason=authentication} 1
    refusals_total{reason=authorization} 1
    refusals_total{reason=schema} 1
    requests_total{method=CancelTask,outcome=ok} 1
    requests_total{method=SendMessage,outcome=error} 2
    requests_total{method=SendMessage,outcome=ok} 7
    task_duration_seconds_count{agent=desk,skill=plain} 5
    task_duration_seconds_count{agent=helper,skill=helper} 2
    task_state_seconds_count{agent=desk,state=input-required} 3
    task_state_seconds_count{agent=desk,state=submitted} 5
    task_state_seconds_count{agent=desk,state=working} 7
    task_state_seconds_count{agent=helper,state=submitted} 2
    task_state_seconds_count{agent=helper,state=working} 2
    tasks_ended_total{agent=desk,skill=plain,outcome=canceled} 1
    tasks_ended_total{agent=desk,skill=plain,outcome=completed} 2
    tasks_ended_total{agent=desk,skill=plain,outcome=failed} 1
    tasks_ended_total{agent=desk,skill=plain,outcome=rejected} 1
    tasks_ended_total{agent=helper,skill=helper,outcome=completed} 2
    tasks_started_total{agent=desk,skill=plain} 5
    tasks_started_total{agent=helper,skill=helper} 2`.split(/\n\s*/),
  );
  needsPromtool(context);
  expect(spawnSync("promtool", ["check", "metrics"], { input: await scrape(), encoding: "utf8" })).toMatchObject({
    status: 0,
    stderr: "",
  });
});

test("the count of failures is there before the first one, so that its increase shows", async () => {
  const { scrape } = await watched(desk());
  expect(await scrape()).toContain('errand_tasks_ended_total{agent="desk",skill="guarded",outcome="failed"} 0');
});

test("what a child on another server spent is counted apart", async () => {
  const remote = await serveForTest(helper);
  const run = async (task) => void (await task.delegate("help", remote.url, "go"));
  const { api, counts } = await watched({ name: "Desk", description: "d", run }, { allowOutbound: ["127.0.0.1"] });
  await api.send("go");
  expect((await counts()).filter((line) => line.includes("cost_total"))).toEqual([
    "remote_cost_total{agent=desk,skill=desk,unit=USD} 2",
    "remote_cost_total{agent=desk,skill=desk,unit=tokens} 100",
  ]);
});

test("the gauges follow streams, the queue and the outbox", async () => {
  const busy = gate();
  const hook = await listen((_, response) => response.writeHead(410).end());
  const { api, counts } = await watched(desk(busy), { concurrency: 1, allowOutbound: ["127.0.0.1"] });
  const has = (...lines) => expect.poll(counts).toEqual(expect.arrayContaining(lines));
  const { id } = await api.start("busy");
  await expect.poll(() => api.state(id)).toBe("TASK_STATE_WORKING");
  await api.start("busy");
  await api.call("CreateTaskPushNotificationConfig", { taskId: id, url: hook.url });
  const stream = api.subscribe(id);
  await stream.next();
  await has("open_streams 1", "queued_tasks 1");
  await stream.return();
  busy.open();
  await has(
    "open_streams 0",
    "queued_tasks 0",
    "push_dead_letters 1",
    "push_attempts_total{outcome=failed} 1",
    expect.stringMatching(/^push_backlog [1-9]/),
  );
});

test("the metrics are behind a token of their own, and not on the agents' port", async () => {
  const { url, consoleUrl } = await watched(helper);
  const status = async (at, token) => (await fetch(`${at}/metrics`, { headers: token ? bearer(token) : {} })).status;
  expect([await status(consoleUrl), await status(consoleUrl, TOKEN), await status(url, ADMIN)]).toEqual([
    401, 401, 404,
  ]);
  await expect(serve(helper, { port: 0, consolePort: 0 })).rejects.toThrow(/Set ERRAND_ADMIN_TOKEN/);
  await expect(serve(helper, { port: 0, consolePort: 0, adminToken: "short" })).rejects.toThrow(
    /adminToken must be at least 32/,
  );
});

test.for([false, true])(
  "the log has each transition with its ids, and content only if captured: %s",
  async (captureContent) => {
    const { api, url, logs } = await watched([desk(), helper], { captureContent });
    const { id: taskId, contextId } = await api.send("planted words");
    await api.send({ data: { approved: true, note: "planted note" } }, { taskId });
    const own = logs.filter((line) => line.taskId === taskId);
    const ids = { agent: "desk", contextId, traceId: expect.stringMatching(/^\w{32}$/), requestId: expect.any(String) };
    for (const line of own) expect(line).toMatchObject(ids);
    expect(own.flatMap(({ state }) => state ?? [])).toEqual(["working", "input-required", "working", "completed"]);
    expect(own.find(({ sha256 }) => sha256)).toMatchObject({
      name: "report",
      bytes: 9,
      sha256: hash("sha256", "Zoë says"),
    });
    expect(own.find(({ question }) => question)).toMatchObject({ question: "sure", outcome: "answered", by: "ann" });
    expect(JSON.stringify(logs).match(/planted \w+|Sure\?/g)).toEqual(
      captureContent ? ["planted words", "Sure?", "planted note"] : null,
    );

    await api.send("fail");
    expect(logs.find(({ state }) => state === "failed").reason).toBe("Out of stock");
    await rpc(url, bearer("planted-wrong-token"))
      .send("x")
      .catch(() => {});
    expect(logs.at(-1)).toMatchObject({
      level: "info",
      code: "UNAUTHENTICATED",
      reason: expect.stringMatching(/^The bearer token is not valid/),
    });
    expect(JSON.stringify(logs)).not.toMatch(new RegExp(`wrong-token|${TOKEN}`));
  },
);

test("the dashboard's queries are valid, and of metrics that exist", async (context) => {
  const { panels } = JSON.parse(readFileSync(join(ROOT, "deploy/grafana.json"), "utf8"));
  const queries = panels.flatMap(({ targets }) => targets.map(({ expr }) => expr.replaceAll("$__rate_interval", "5m")));
  const known = await new Metrics().scrape(undefined);
  const names = queries
    .join()
    .match(/errand_\w+/g)
    .map((name) => name.replace(/_(bucket|sum|count)$/, ""));
  expect(names.filter((name) => !known.includes(`# TYPE ${name} `))).toEqual([]);
  needsPromtool(context);
  const file = join(tempDir(), "rules.json");
  writeFileSync(
    file,
    JSON.stringify({ groups: [{ name: "all", rules: queries.map((expr, at) => ({ record: `q${at}`, expr })) }] }),
  );
  expect(spawnSync("promtool", ["check", "rules", file], { encoding: "utf8" })).toMatchObject({ status: 0 });
});
