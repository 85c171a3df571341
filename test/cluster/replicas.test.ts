/** Several servers on one store, here in one process. */
import { randomUUID } from "node:crypto";
import { once } from "node:events";
import { connect, createServer } from "node:net";
import { describe, expect, onTestFinished, test, vi } from "vitest";
import { callerOf, readUntil, refusal, stateOf } from "../bindings/support/callers.ts";
import { collect, userMessage } from "../support/rpc.ts";
import { gate, serveForTest } from "../support/server.ts";
import { newSchemaUrl, query } from "../support/stores.ts";
import { agentOf, LOOPBACK, secretOf, webhook } from "../trust/support.ts";

const PUBLIC = { publicUrl: "http://127.0.0.1:1" };

async function replica(agents, store, options = {}) {
  const server = await serveForTest(agents, { store, grpcPort: false, push: { backoff: 20 }, ...LOOPBACK, ...options });
  return { ...callerOf("JSONRPC", { url: server.localUrl }), server };
}

/** They start together, on a schema that is not there yet. */
function replicas(agents, ...each) {
  const store = newSchemaUrl();
  return Promise.all(each.map((options) => replica(agents, store, options)));
}

const asking = agentOf(async (task) => {
  await task.artifact("draft", () => ["a", "b"]);
  return (await task.ask("which", "Which?")).text;
});

test("replicas that run nothing take every request for a task that a worker runs", async () => {
  const [one, two, worker] = await replicas(asking, { role: "api" }, { role: "api" }, { role: "worker", ...PUBLIC });
  const hook = await webhook();
  const { id } = await one.start("go");
  const events = await two.subscribe(id, 1);
  const before = await readUntil(events, (event) => stateOf(event) === "TASK_STATE_INPUT_REQUIRED");
  await two.call("CreateTaskPushNotificationConfig", { taskId: id, url: hook.url });
  expect((await one.send("this", { taskId: id })).status.state).toBe("TASK_STATE_COMPLETED");
  const all = [...before, ...(await collect(events))];
  expect(all.map(({ seq }) => seq)).toEqual(all.map((_, index) => index + 1));
  await hook.until("COMPLETED");
  expect(hook.attempts.map(({ claims }) => claims.seq)).toEqual(all.slice(-3).map(({ seq }) => seq));
  const keysOf = async ({ server }) => (await fetch(`${server.localUrl}/.well-known/jwks.json`)).json();
  expect(await keysOf(one)).toEqual(await keysOf(two));

  expect((await keysOf(worker)).error.message).toMatch(/is a worker/);
  expect((await fetch(`${worker.server.localUrl}/readyz`)).status).toBe(200);
});

test("a task that starts where it arrived needs no job", async () => {
  const store = newSchemaUrl();
  const { open, opened } = gate();
  const one = await replica(
    agentOf((task) => task.step("wait", () => opened)),
    store,
    { concurrency: 1 },
  );
  const [first, second] = [await one.start("1"), await one.start("2")];
  const jobs = `SELECT data::jsonb->>'id' AS id FROM ${new URL(store).searchParams.get("schema")}_jobs.job WHERE queue LIKE 'runs%'`;
  await expect.poll(() => query(store, jobs)).toEqual([{ id: second.id }]);
  expect(await one.state(first.id)).toBe("TASK_STATE_WORKING");
  open();
  await expect.poll(() => one.state(second.id)).toBe("TASK_STATE_COMPLETED");
});

test("with no worker a task waits, and the first to start takes it", async () => {
  const store = newSchemaUrl();
  const api = await replica(asking, store, { role: "api" });
  const { id } = await api.start("go");
  expect(await api.state(id)).toBe("TASK_STATE_SUBMITTED");
  await query(store, `DELETE FROM ${new URL(store).searchParams.get("schema")}_jobs.job`);
  await replica(asking, store);
  await expect.poll(() => api.state(id)).toBe("TASK_STATE_INPUT_REQUIRED");
});

test("a cancel on one aborts the step on another, and a deadline fires though every slot is taken", async () => {
  const aborted = [];
  const agent = agentOf({
    timeout: "3s",
    run: (task) =>
      task.step("wait", ({ signal }) =>
        task
          .progress("in")
          .then(() => once(signal, "abort"))
          .then(() => void aborted.push(signal.reason.code)),
      ),
  });
  const [api] = await replicas(agent, { role: "api" }, { concurrency: 1 });
  const events = await api.stream("go");
  const [{ task }] = await readUntil(events, ({ statusUpdate }) => statusUpdate?.status.message);
  await api.cancel(task.id);
  expect((await api.send("go")).status.message.metadata.code).toBe("TIMEOUT");
  await expect.poll(() => aborted).toEqual(["CANCELED", "TIMEOUT"]);
});

test("one message sent to all at once is one task, and of answers that race one is taken", async () => {
  const all = await replicas(asking, {}, {}, {});
  const message = userMessage("go");
  const sent = await Promise.all([...all, ...all].map((one) => one.call("SendMessage", { message })));
  const [id, ...others] = new Set(sent.map(({ task }) => task.id));
  expect(others).toEqual([]);
  const answers = await Promise.allSettled(all.map((one, index) => one.send(String(index), { taskId: id })));
  expect(answers.map(({ status }) => status).sort()).toEqual(["fulfilled", "rejected", "rejected"]);
});

test("quotas of requests and of tasks hold over all of them", async () => {
  const limited = { quotas: { requests: 8, per: "1h", tasks: 2 } };
  const all = await replicas(asking, limited, limited);
  const codes = async (count, call) =>
    (await Promise.allSettled(Array.from({ length: count }, (_, index) => call(all[index % 2]))))
      .map(({ reason }) => reason?.code ?? "ok")
      .sort();
  expect(await codes(4, (one) => one.start("go"))).toEqual(["RATE_LIMITED", "RATE_LIMITED", "ok", "ok"]);
  expect(await codes(6, (one) => one.list())).toEqual(["RATE_LIMITED", "RATE_LIMITED", "ok", "ok", "ok", "ok"]);
});

test("a caller that floods past its quota is refused with no more writes to the database", async () => {
  const store = newSchemaUrl();
  const one = await replica(asking, store, { quotas: { requests: 2, per: "1h" } });
  const codes = [];
  while (codes.length < 20)
    codes.push(
      await one.list().then(
        () => "ok",
        ({ code }) => code,
      ),
    );
  expect(codes).toEqual(["ok", "ok", ...Array(18).fill("RATE_LIMITED")]);
  expect(await query(store, "DELETE FROM rate_windows RETURNING count::integer")).toEqual([{ count: 2 }]);
  expect((await refusal(one.list())).code).toBe("RATE_LIMITED");
  expect(await query(store, "SELECT FROM rate_windows")).toEqual([]);
});

test("a rolling restart runs no finished step again, and the lead passes on", async () => {
  const { open, opened } = gate();
  const ran = [];
  const agent = agentOf(async (task) => {
    for (const name of ["one", "two", "three"])
      await task.step(name, () => ran.push(name) && (name === "two" ? opened : null));
  });
  const store = newSchemaUrl();
  const old = await replica(agent, store, { shutdownGrace: "10s" });
  const hook = await webhook();
  const { id } = await old.send("go", {}, { returnImmediately: true, taskPushNotificationConfig: { url: hook.url } });
  await expect.poll(() => ran).toContain("two");
  const fresh = await replica(agent, store);
  await Promise.all([old.server.close(), open()]);
  await hook.until("COMPLETED");
  expect([ran, await fresh.state(id), hook.outline()]).toEqual([
    ["one", "two", "three"],
    "TASK_STATE_COMPLETED",
    ["SUBMITTED", "WORKING", "COMPLETED"],
  ]);
  expect(old.server.warnings).toEqual([]);
});

test("a task goes only to a replica that serves its agent, and at once", async () => {
  const store = newSchemaUrl();
  const other = agentOf({ name: "Other", run: () => "wrong" });
  await Promise.all([other, other, other, asking].map((agent) => replica(agent, store)));
  const api = await replica([asking, other], store, { role: "api" });
  for (let count = 0; count < 10; count++) {
    const { id, status } = await api.send("go");
    expect(status.state).toBe("TASK_STATE_INPUT_REQUIRED");
    // A sweep adds a job only for a task that has waited for two seconds.
    const [{ record }] = await query(store, "SELECT record FROM tasks WHERE id = $1", id);
    expect(JSON.parse(record).stateMs.TASK_STATE_SUBMITTED ?? 0).toBeLessThan(2000);
  }
});

test("a credential given at one reaches the task on another, and is in no table", async () => {
  const store = newSchemaUrl();
  const agent = agentOf(async (task) => task.ask("q", String((await task.requireAuth("key", "Key?")).length)));
  const options = { encryptionKey: secretOf("key") };
  const [one, two] = await Promise.all([replica(agent, store, options), replica(agent, store, options)]);
  const { id, status } = await one.send(
    "go",
    {},
    { taskPushNotificationConfig: { url: (await webhook()).url, token: "private-token" } },
  );
  await fetch(two.server.url + new URL(status.message.metadata.question.url).pathname, {
    method: "POST",
    body: "private-key",
  });
  await expect.poll(async () => (await one.get(id)).status.message?.parts).toEqual([{ text: "11" }]);
  const tables = ["tasks", "events", "journal", "webhooks", "secrets"].map((table) =>
    query(store, `SELECT * FROM ${table}`),
  );
  expect(JSON.stringify(await Promise.all(tables))).not.toContain("private-");
});

test("a notice that is not ours is ignored", async () => {
  const store = newSchemaUrl();
  const one = await replica(asking, store);
  await query(
    store,
    "SELECT pg_notify($1, $2)",
    new URL(store).searchParams.get("schema"),
    '{"from":"x","ids":["a""b"],"topics":[]}',
  );
  expect((await one.send("go")).status.state).toBe("TASK_STATE_INPUT_REQUIRED");
});

describe("through a network that fails", () => {
  /** `cutAt` is asked about all that a client sends, and says whether that arrives before the connection is cut. */
  async function unreliable(store) {
    const target = new URL(store);
    const sockets = new Set();
    const state = { down: false, silencedAt: 0, cutAt: () => undefined };
    const server = createServer((client) => {
      if (state.down) return client.destroy();
      const upstream = connect(Number(target.port || 5432), target.hostname);
      for (const socket of [client, upstream]) sockets.add(socket.on("error", () => {}));
      upstream.pipe(client);
      const opened = performance.now();
      client.on("close", () => upstream.end());
      client.on("data", (bytes) => {
        if (opened < state.silencedAt) return;
        const cut = state.cutAt(bytes.toString("latin1"));
        if (cut !== "before") upstream.write(bytes);
        if (cut) client.destroy();
      });
    }).listen(0, "127.0.0.1");
    await once(server, "listening");
    const dropAll = () => {
      for (const socket of sockets) socket.destroy();
    };
    onTestFinished(() => dropAll(server.close()));
    return { state, dropAll, url: Object.assign(new URL(store), { host: `127.0.0.1:${server.address().port}` }).href };
  }

  test.each(["before", "after"])("a commit that is cut off %s it arrives is stored once", async (when) => {
    const { state, url } = await unreliable(newSchemaUrl());
    const marker = randomUUID();
    const cut = vi.fn(() => when);
    // The commit is the one statement that carries the chunk.
    state.cutAt = (text) => (text.includes(marker) && cut.mock.calls.length === 0 ? cut() : undefined);
    const one = await replica(
      agentOf((task) => task.artifact("text", () => [marker]).then(() => {})),
      url,
    );
    const { id } = await one.start("go");
    await vi.waitFor(async () => expect(await one.state(id)).toBe("TASK_STATE_COMPLETED"), 15_000);
    const chunks = (await collect(await one.subscribe(id, 1))).filter((event) =>
      JSON.stringify(event).includes(marker),
    );
    expect([cut.mock.calls.length, chunks.length]).toEqual([1, 1]);
  });

  test("an outage that outlasts every heartbeat takes no task from a replica that comes back later", async () => {
    const store = newSchemaUrl();
    const [early, late] = await Promise.all([unreliable(store), unreliable(store)]);
    const { open, opened } = gate();
    const work = vi.fn(() => opened);
    const agent = agentOf((task) => task.step("work", work).then(() => "done"));
    const [, runner] = await Promise.all([replica(agent, early.url), replica(agent, late.url)]);
    const { id } = await runner.start("go");
    await expect.poll(() => work.mock.calls).toHaveLength(1);
    const alive = () => query(store, "SELECT id, expires_at FROM replicas WHERE expires_at > now()");
    for (const { state, dropAll } of [early, late]) {
      state.down = true;
      dropAll();
    }
    await expect.poll(alive).toEqual([]);

    early.state.down = false;
    const renewals = new Set();
    await expect.poll(async () => renewals.add(JSON.stringify(await alive())).size).toBeGreaterThan(3);
    late.state.down = false;
    await expect.poll(alive).toHaveLength(2);
    open();
    await expect
      .poll(() => query(store, "SELECT state, epoch FROM tasks WHERE id = $1", id))
      .toEqual([{ state: "TASK_STATE_COMPLETED", epoch: 1 }]);
    expect(work).toHaveBeenCalledTimes(1);
  });

  test("connections that have gone silent are replaced, well before their queries would time out", async () => {
    const { state, url } = await unreliable(newSchemaUrl());
    const one = await replica(asking, url);
    const { id } = await one.send("go");
    state.silencedAt = performance.now();
    const answered = vi.fn();
    const answer = () => one.send("this", { taskId: id, messageId: "answer" }).then(answered, answer);
    void answer();
    await expect.poll(() => answered.mock.calls).toMatchObject([[{ status: { state: "TASK_STATE_COMPLETED" } }]]);
    await expect.poll(async () => (await fetch(`${one.server.url}/readyz`)).status).toBe(200);
  });

  test("/readyz follows the database, and a task that reads meanwhile does not fail", async () => {
    const { state, dropAll, url } = await unreliable(newSchemaUrl());
    const { open, opened } = gate();
    const inStep = gate();
    const run = async (task) => {
      const handle = await task.artifact("text", "kept");
      return task.step("wait", () => Promise.all([inStep.open(), opened]).then(async () => (await handle.read()).text));
    };
    const one = await replica(agentOf(run), url);
    const ready = async () => (await fetch(`${one.server.url}/readyz`)).status;
    const { id } = await one.start("go");
    await inStep.opened;
    state.down = true;
    dropAll();
    open();
    await expect.poll(ready).toBe(503);
    expect((await refusal(one.get(id))).code).toBe("UNAVAILABLE");
    state.down = false;
    await expect.poll(ready).toBe(200);
    await expect.poll(async () => (await one.get(id)).artifacts.at(-1).name).toBe("result");
    expect((await one.get(id)).status.state).toBe("TASK_STATE_COMPLETED");
  });
});

describe("a store that will not do", () => {
  const messageFor = async (store, options = {}) =>
    (await refusal(serveForTest(asking, { store, ...options }))).message;

  test("is refused with the cause, and never with its password", async () => {
    const store = newSchemaUrl();
    const absent = Object.assign(new URL(store), { pathname: "/absent", password: "private" }).href;
    expect(await messageFor(absent)).toMatch(/^Cannot open the store postgres:\/\/[^@]+\/absent: /);
    expect(await messageFor("postgres://ann:private#@host:x/db")).toMatch(/^(?!.*private).*percent-encoded/);
    for (const odd of ["postgres://ann:/private@127.0.0.1/db", `"${absent}"`, `jdbc:${absent}`]) {
      expect(await messageFor(odd)).toMatch(/^The store(?!.*private)/);
    }
    expect(await messageFor(`${store};drop`)).toMatch(/schema that is not/);
    expect(await messageFor(":memory:", { role: "api" })).toMatch(/needs a store that several processes share/);
    expect(await messageFor(store, { role: "worker" })).toMatch(/Set the public URL/);
  });

  test("is one of a newer format, or another program's", async () => {
    const [newer, foreign] = [newSchemaUrl(), newSchemaUrl()];
    await (await replica(asking, newer)).server.close();
    await query(newer, "UPDATE errand_format SET format = 99");
    expect(await messageFor(newer)).toMatch(/has format 99.*Upgrade Errand/);
    await query(
      foreign,
      `CREATE SCHEMA ${new URL(foreign).searchParams.get("schema")} CREATE TABLE tasks (id integer)`,
    );
    expect(await messageFor(foreign)).toMatch(/another program's tables/);
  });
});
