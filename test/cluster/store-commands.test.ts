import { copyFileSync, readdirSync, readFileSync, rmSync, statSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { callerOf } from "../bindings/support/callers.ts";
import { ADMIN, operated, operatorAt } from "../operator/support.ts";
import { errand, tempDir } from "../support/process.ts";
import { userMessage } from "../support/rpc.ts";
import { serveForTest } from "../support/server.ts";
import { newSchemaUrl, query, schemaOf } from "../support/stores.ts";
import { agentOf, LOOPBACK, webhook } from "../trust/support.ts";

const agent = agentOf({
  reply: ({ text }) => (text === "hi" ? "hello" : undefined),
  async run(task) {
    const drawn = await task.step("draw", () => Math.random());
    await task.artifact("draft", () => ["a\0", "\ud800", String(drawn)]);
    const { text } = await task.ask("which", "Which?");
    return `${drawn} ${text} ${(await task.conversation()).length}`;
  },
});

async function serving(store) {
  const server = await serveForTest(agent, {
    store,
    ...LOOPBACK,
    push: { backoff: 20 },
  });
  const keys = async () => (await fetch(`${server.url}/.well-known/jwks.json`)).json();
  return { ...callerOf("JSONRPC", server), server, keys };
}
const run = (...args) => errand(["store", ...args]).exited;

test("a copy has the paused tasks, the pending webhooks, the retries and the key, and takes no store that is in use", async () => {
  const [file, url] = [join(tempDir(), "errand.db"), newSchemaUrl()];
  let status = 503;
  const hook = await webhook(() => status);
  const old = await serving(file);
  await old.send("hi", { contextId: "c" });
  const request = {
    message: userMessage("go", { contextId: "c" }),
    configuration: { taskPushNotificationConfig: { url: hook.url } },
  };
  const { task } = await old.call("SendMessage", request);
  await old.cancel((await old.send("go")).id);
  const [listed, keys] = [await old.list({ includeArtifacts: true }), await old.keys()];
  expect(await run("copy", file, url)).toMatchObject({ code: 1, stderr: expect.stringMatching(/in use|another/i) });
  const timeline = async ({ server }) => {
    const url = await server.openConsole({ host: "127.0.0.1", port: 0, token: ADMIN });
    const { call } = operatorAt(url);
    return [
      (await call("inbox")).questions,
      (await call(`tasks/${task.id}`)).timeline.filter(({ kind }) => kind !== "webhook"),
    ];
  };
  const seen = await timeline(old);
  await old.server.close();

  const { code, stderr } = await run("copy", file, url);
  expect([code, stderr]).toEqual([
    0,
    expect.stringMatching(/0 of 2 tasks.*Tasks: 2, of which unfinished: 1. Notifications to deliver: 4/s),
  ]);
  expect(await run("copy", file, url)).toMatchObject({
    code: 1,
    stderr: expect.stringContaining("holds tasks already"),
  });
  // Without these, a read by a list of ids scans its whole table.
  const analyzed = await query(url, "SELECT tablename FROM pg_stats WHERE schemaname = $1", schemaOf(url));
  expect(analyzed.map(({ tablename }) => tablename)).toEqual(
    expect.arrayContaining([
      "tasks",
      "replies",
      "task_rows",
      "events",
      "journal",
      "audit_log",
      "idempotency",
      "outbox",
    ]),
  );
  status = 200;
  const moved = await serving(url);
  expect([await moved.list({ includeArtifacts: true }), await moved.keys()]).toEqual([listed, keys]);
  expect(await timeline(moved)).toEqual(seen);
  expect((await moved.call("SendMessage", request)).task.id).toBe(task.id);
  const { artifacts } = await moved.send("this", { taskId: task.id });
  expect(artifacts[1].parts[0].text).toBe(`${artifacts[0].parts[0].text.slice(3)} this 2`);
  await hook.until("COMPLETED");
  expect(
    hook
      .outline()
      .map((line) => line.split(" ")[0])
      .join(" "),
  ).toBe("SUBMITTED WORKING artifact INPUT_REQUIRED WORKING artifact COMPLETED");
});

test("a backup of a store that is being served is a private, whole store, and replaces nothing", async () => {
  const dir = tempDir();
  const [file, copy] = [join(dir, "errand.db"), join(dir, "it's a copy.db")];
  const task = await (await serving(file)).send("go");
  expect((await run("backup", copy, "--store", file)).code).toBe(0);
  expect(statSync(copy).mode & 0o077).toBe(0);
  expect((await run("backup", copy, "--store", file)).stderr).toMatch(/exists already/);
  expect((await (await serving(copy)).send("this", { taskId: task.id })).status.state).toBe("TASK_STATE_COMPLETED");
});

test("a backup and a copy have the records of erased tasks, their costs and the counts of rates", async () => {
  const dir = tempDir();
  const [file, backup, url] = [join(dir, "errand.db"), join(dir, "backup.db"), newSchemaUrl()];
  const spender = agentOf((task) => task.cost({ amount: 5, currency: "USD" }));
  const options = { allowances: { default: { budget: { USD: 5 }, per: "1d" } } };
  const rates = [{ key: "daily", max: 1, per: "1d" }];
  const old = await operated(spender, { ...options, store: file });
  const { id } = await old.ann.send("go");
  await old.call("erase", { caller: "ann" });
  const entries = await old.audit(id);
  await old.server.consumeRates(rates);
  expect((await run("backup", backup, "--store", file)).code).toBe(0);
  await old.server.close();
  expect((await run("copy", file, url)).code).toBe(0);
  expect((await run("copy", file, url)).stderr).toContain("holds tasks already");

  for (const store of [backup, url]) {
    const { audit, bob, server } = await operated(spender, { ...options, store });
    expect(await audit(id)).toEqual(entries);
    await expect(bob.send("go")).rejects.toThrow("spent 5 USD");
    expect(await server.consumeRates(rates)).toMatchObject({ key: "daily" });
  }
});

test("a backup is not opened with the log of the store that it replaces", async () => {
  const dir = tempDir();
  const [file, backup, restored] = ["errand.db", "backups/monday.db", "restored.db"].map((name) => join(dir, name));
  const live = await serving(file);
  const task = await live.send("go");
  expect((await run("backup", backup, "--store", file)).code).toBe(0);
  await live.send("go");
  // As after a crash, and then a copy of the backup over the store.
  copyFileSync(`${file}-wal`, `${restored}-wal`);
  copyFileSync(backup, restored);
  await expect(serving(restored)).rejects.toThrow(/restored from a backup.*Delete .*restored\.db-wal/);
  rmSync(`${restored}-wal`);
  expect((await (await serving(restored)).send("this", { taskId: task.id })).status.state).toBe("TASK_STATE_COMPLETED");
});

test("a copy to a database that is not there leaves its source as it was", async () => {
  const file = join(tempDir(), "errand.db");
  copyFileSync(new URL("../formats/1/replays.db", import.meta.url), file);
  const [before, url] = [readFileSync(file), new URL(newSchemaUrl())];
  url.pathname = "/absent";
  expect((await run("copy", file, url.href)).stderr).toContain("absent");
  expect(readFileSync(file).equals(before)).toBe(true);
});

test("a mistake is named, and leaves no file behind", async () => {
  const dir = tempDir();
  const at = (name) => join(dir, name);
  writeFileSync(at("notes.txt"), "Not a database, though long enough to have a header.".repeat(20));
  const cases = [
    [["backup", at("copy.db"), "--store", at("absent.db")], /There is no store at/],
    [["backup", at("copy.db"), "--store", at("notes.txt")], /not a database/],
    [["backup", at("copy.db"), "--store", "postgres://ann:private@host/db"], /^(?!.*private).*use pg_dump/],
    [["copy", at("absent.db"), newSchemaUrl()], /There is no store at/],
    [["copy", newSchemaUrl(), at("new.db")], /Name them in that order/],
  ];
  for (const [args, cause] of cases) expect((await run(...args)).stderr).toMatch(cause);
  expect(readdirSync(dir)).toEqual(["notes.txt"]);
});
