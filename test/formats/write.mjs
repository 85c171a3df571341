// Writes the present format's stores into a new folder beside this file: npm run build && node test/formats/write.mjs
// Run it for each format, before that is released. The stores of a released format never change.
import { execFileSync, fork } from "node:child_process";
import { once } from "node:events";
import { existsSync, mkdirSync, mkdtempSync, readdirSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { serve } from "errand";
import { zipSync } from "fflate";
import { FORMAT } from "../../dist/store/schema.js";
import { backUp } from "../../dist/store/sqlite/backup.js";
import { StoreKeys } from "../../dist/store/store-keys.js";
import { findPostgres, startPostgres } from "../../scripts/postgres.mjs";
import { optionsFor } from "./features.mjs";
import { fillFeatures } from "./fill-features.mjs";
import { fillTasks, fillWaiting } from "./fill-tasks.mjs";
import { writeWorkspace } from "./fill-workspace.mjs";
import { BYSTANDER, readAll } from "./read-all.mjs";
import { SCHEMA, sqlIn } from "./writing.mjs";

const FOLDER = join(import.meta.dirname, String(FORMAT));
const SCENES = {
  features: { fill: fillFeatures, save: saveZips },
  waiting: { fill: fillWaiting, save: saveAs("waiting.db", "waiting.sql", "waiting.json") },
  tasks: { fill: fillTasks, save: saveAs("errand.db", "postgres.sql", "expected.json") },
};

/** Resolves to what the process has told of the store. */
async function filledAndKilled(scene, store) {
  const child = fork(import.meta.filename, [scene, store]);
  const died = once(child, "exit");
  const [expected] = await Promise.race([once(child, "message"), died]);
  if (child.exitCode !== null) throw new Error(`Could not fill ${store}`);
  child.kill("SIGKILL");
  await died;
  return expected;
}

/** It leaves out the schema of the queues, whose jobs are only hints. */
function dumpOf(url) {
  const flags = [`--schema=${SCHEMA}`, "--inserts", "--no-owner", "--no-privileges", url.split("?")[0]];
  const dump = execFileSync(join(findPostgres(), "pg_dump"), flags, { encoding: "utf8", maxBuffer: Infinity });
  return dump.replace(/^(--.*|\\.*|SET .*|SELECT pg_catalog.set_config.*)?\n/gm, "");
}

function saveAs(db, sql, json) {
  return async ({ sqlite, postgres }, expected) => {
    writeFileSync(join(FOLDER, json), `${JSON.stringify(expected, null, 2)}\n`);
    await backUp(sqlite, join(FOLDER, db), new StoreKeys(sqlite, false));
    writeFileSync(join(FOLDER, sql), dumpOf(postgres));
  };
}

/** These stores hold large values, which compress well. SQLite's comes with its key file and its folder of files. */
async function saveZips(stores, expected) {
  await sqlIn(stores.sqlite, "PRAGMA wal_checkpoint(TRUNCATE)");
  const endings = ["", ".key", ...readdirSync(`${stores.sqlite}.files`).map((id) => `.files/${id}`)];
  const contents = {
    sqlite: Object.fromEntries(endings.map((ending) => [`errand.db${ending}`, readFileSync(stores.sqlite + ending)])),
    postgres: { "postgres.sql": Buffer.from(dumpOf(stores.postgres)) },
  };
  for (const [kind, store] of Object.entries(stores)) {
    const server = await serve(BYSTANDER, { ...optionsFor(store), log: "silent" });
    const read = await readAll(server, expected[kind].ids).finally(() => server.close());
    const files = { ...contents[kind], "expected.json": Buffer.from(JSON.stringify({ ...expected[kind], read })) };
    writeFileSync(join(FOLDER, `features.${kind}.zip`), zipSync(files, { level: 9 }));
  }
}

async function write(scene) {
  const scratch = mkdtempSync(join(tmpdir(), "errand-format-"));
  const server = await startPostgres();
  try {
    const stores = { sqlite: join(scratch, "errand.db"), postgres: `${server.url}?schema=${SCHEMA}` };
    const expected = {};
    for (const [kind, store] of Object.entries(stores)) expected[kind] = await filledAndKilled(scene, store);
    await SCENES[scene].save(stores, expected);
  } finally {
    await server.remove();
    rmSync(scratch, { recursive: true });
  }
}

if (process.send) {
  const [scene, store] = process.argv.slice(2);
  await SCENES[scene].fill(store);
} else {
  if (existsSync(FOLDER)) throw new Error(`${FOLDER} exists. Delete it, unless its format has been released.`);
  mkdirSync(FOLDER);
  await Promise.all(Object.keys(SCENES).map(write));
  await writeWorkspace(join(FOLDER, "workspace.db"));
  execFileSync("npx", ["biome", "format", "--write", FOLDER]);
}
