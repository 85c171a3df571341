/** A large store of format 1 is migrated by real processes, which are killed on the way. */
import { readFileSync, statSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { bearer } from "../operator/support.ts";
import { ROOT, start, tempDir } from "../support/process.ts";
import { rpc } from "../support/rpc.ts";
import { serveForTest } from "../support/server.ts";
import { ON_POSTGRES, query, schemaOf } from "../support/stores.ts";
import { agentsWith, TOKEN } from "./agents.mjs";
import { copyOf, execute } from "./copies.ts";

const CLONES = 10_000;
const FOLDER = join(import.meta.dirname, "1");
const { finished } = JSON.parse(readFileSync(join(FOLDER, "expected.json"), "utf8"))[
  ON_POSTGRES ? "postgres" : "sqlite"
];
const idOf = (number) => finished.id.slice(0, -6) + number;

/** Copies the finished task under the numbers from 100,001. */
function cloning() {
  const id = `'${idOf("")}' || n`;
  const own = (column) => `replace(${column}, '${finished.id}', ${id})`;
  const insert = (table, columns, where) =>
    `WITH RECURSIVE numbers (n) AS (SELECT 100001 UNION ALL SELECT n + 1 FROM numbers WHERE n < ${100_000 + CLONES})
     INSERT INTO ${table} SELECT ${columns} FROM numbers CROSS JOIN ${table} WHERE ${where};`;
  const state = "state, status_at, ready_at";
  const rest = `wake_at, finished_at, held`;
  if (ON_POSTGRES) {
    const keys = "agent, owner_key, context_key, tenant_key, caller_key, user_key, skill_key, version";
    const ofTask = `task_id = '${finished.id}'`;
    return [
      insert(
        "tasks",
        `${id}, ${keys}, ${state}, spell, claimed, ${rest}, awaited_key, answer_by, ${own("record")}`,
        `id = '${finished.id}'`,
      ),
      insert("events", `${id}, seq, turn, ${own("body")}`, ofTask),
      insert("journal", `${id}, position, body`, ofTask),
    ].join("");
  }
  const keys = "agent, tenant, subject, context_id, caller, for_user, skill";
  const ofTask = `place >> 32 = (SELECT number FROM tasks WHERE id = '${finished.id}')`;
  const place = "(n << 32) + (place & 0xFFFFFFFF)";
  return [
    insert(
      "tasks",
      `n, ${id}, ${keys}, ${state}, ${rest}, awaited_scope, answer_by, ${own("record")}`,
      `id = '${finished.id}'`,
    ),
    insert("events", `${place}, turn, ${own("body")}`, ofTask),
    insert("journal", `${place}, body`, ofTask),
  ].join("");
}

test("a migration that is killed begins again, and needs no memory for the store's size", {
  timeout: 180_000,
}, async () => {
  const store = await copyOf(FOLDER);
  await execute(store, cloning());
  const program = join(tempDir(), "serve.mjs");
  writeFileSync(
    program,
    `import { serve } from ${JSON.stringify(join(ROOT, "dist/index.js"))};
    import { agentsWith, OPTIONS } from ${JSON.stringify(join(import.meta.dirname, "agents.mjs"))};
    const { url } = await serve(agentsWith(() => "Booked"), { ...OPTIONS, store: process.argv[2], encryptionKey: false });
    console.log(url);`,
  );
  // The old rows alone are larger than this heap.
  const serve = () => start(process.execPath, ["--max-old-space-size=80", program, store]);
  const writing = (table) =>
    query(
      store,
      `SELECT FROM pg_stat_activity WHERE application_name = $1 AND query LIKE $2`,
      schemaOf(store),
      `%INTO ${table} SELECT%`,
    );
  const logSize = () => statSync(`${store}-wal`, { throwIfNoEntry: false })?.size ?? 0;
  const moments = ON_POSTGRES
    ? ["events", "journal"].map((table) => async () => (await writing(table)).length > 0)
    : [5e6, 40e6].map((bytes) => () => logSize() > bytes);

  for (const hasCome of moments) {
    const doomed = serve();
    await expect.poll(hasCome, { timeout: 60_000 }).toBe(true);
    const { stdout, stderr } = await doomed.kill();
    expect([stdout, stderr]).toEqual(["", expect.stringContaining("Migrating the store to format 2: 0%")]);
  }

  const last = serve();
  const [url] = await last.printed(/http\S+/);
  expect(last.output.stderr).toContain("Migrating the store to format 2: 100%");
  const ann = rpc(url, bearer(TOKEN));
  expect((await ann.call("ListTasks", { status: "TASK_STATE_COMPLETED", contextId: "shared" })).totalSize).toBe(
    CLONES + 1,
  );
  for (const id of [100_001, 100_000 + CLONES].map(idOf)) {
    expect(await ann.get(id)).toEqual(JSON.parse(JSON.stringify(finished).replaceAll(finished.id, id)));
  }
});

test("a damaged row stops the migration, and its task is named", async () => {
  const store = await copyOf(FOLDER);
  await execute(store, `UPDATE tasks SET record = '~' WHERE id = '${finished.id}'`);
  await expect(
    serveForTest(
      agentsWith(() => "Booked"),
      { store },
    ),
  ).rejects.toThrow(`A row of ${finished.id} in the table tasks is damaged`);
});
