import { copyFileSync, readFileSync, statSync, symlinkSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { DatabaseSync } from "@photostructure/sqlite";
import sql, { raw } from "sql-template-tag";
import { expect, onTestFinished, test } from "vitest";
import { tempDir } from "../../../test/support/process.ts";
import { allEvents, chunk, ids, OWNER, repositoryOn } from "../../../test/support/records.ts";
import { recordingLog } from "../../../test/support/server.ts";
import { FORMAT } from "../schema.ts";
import { Store } from "../store.ts";
import { Connection } from "./connection.ts";
import { APPLICATION_ID } from "./open.ts";
import { SqliteDatabase } from "./sqlite-database.ts";

function open(path) {
  const database = new SqliteDatabase(path, recordingLog());
  onTestFinished(() => database.close());
  return database;
}

function sqliteFile(sql) {
  const path = join(tempDir(), "other.db");
  const other = new DatabaseSync(path);
  other.exec(sql);
  other.close();
  return path;
}

function expectRefusal(path, code, message) {
  const before = readFileSync(path);
  // Twice, because a refusal that kept the lock would give a different error the second time.
  for (const _ of [1, 2]) {
    expect(() => open(path)).toThrow(expect.objectContaining({ code, message: expect.stringMatching(message) }));
  }
  expect(readFileSync(path).equals(before)).toBe(true);
}

test("a new store gets its folders and the current format, and syncs every commit", async () => {
  const database = open(join(tempDir(), "a b/é/errand.db"));
  // Asked of the connection that writes. On macOS a plain fsync leaves the data in the drive's cache.
  const pragmas = ["user_version", "journal_mode", "synchronous", "fullfsync"].map((name) => raw(`PRAGMA ${name}`));
  const values = (await database.transaction(...pragmas)).map(([row]) => Object.values(row)[0]);
  expect(values).toEqual([FORMAT, "wal", 2, 1]);
});

test("commits are synced again after one that was not, even if that failed", () => {
  const connection = new Connection(join(tempDir(), "errand.db"));
  onTestFinished(() => connection.close());
  connection.configure(100);
  const [level, failing] = ["PRAGMA synchronous", "SELECT * FROM absent"].map((text) => ({ sql: text, values: [] }));
  expect(connection.write({ statements: [level], mode: "unsynced" })).toEqual([[{ synchronous: 1 }]]);
  expect(() => connection.write({ statements: [failing], mode: "unsynced" })).toThrow("no such table");
  expect(connection.write({ statements: [level] })).toEqual([[{ synchronous: 2 }]]);
});

test.skipIf(process.platform === "win32")("only its owner can read it", () => {
  const path = join(tempDir(), "errand.db");
  open(path);
  for (const file of [path, `${path}-wal`]) expect(statSync(file).mode & 0o077).toBe(0);
});

test("a newer format is refused by its number, untouched", () => {
  const path = sqliteFile(`PRAGMA application_id = ${APPLICATION_ID}; PRAGMA user_version = 999`);
  expectRefusal(path, "STORE_TOO_NEW", /format 999.*Upgrade Errand/);
});

test.each(["CREATE TABLE tasks (id)", "PRAGMA user_version = 1", "PRAGMA application_id = 7"])(
  "another program's database is refused, untouched: %s",
  (sql) => expectRefusal(sqliteFile(sql), "STORE_UNREADABLE", /another program's database/),
);

test("a file that is no database is refused, untouched", () => {
  const path = join(tempDir(), "notes.txt");
  writeFileSync(path, "Buy milk\n");
  expectRefusal(path, "STORE_UNREADABLE", /notes\.txt: file is not a database.*--store/);
});

test("a folder is refused", () => {
  const dir = tempDir();
  open(join(dir, "store/errand.db"));
  expect(() => open(join(dir, "store"))).toThrow(/Cannot open the store.*--store/);
});

test("a store is held under any of its names until it is closed", async () => {
  const dir = tempDir();
  const [path, link] = [join(dir, "errand.db"), join(dir, "link.db")];
  const first = new SqliteDatabase(path, recordingLog());
  symlinkSync(path, link);
  for (const name of [path, link]) expect(() => open(name)).toThrow("in use by another Errand server");
  await first.close();
  expect(await open(link).all(sql`SELECT * FROM tasks`)).toEqual([]);
});

/** What a kill would leave, or with no suffix but "", the main file alone. */
function copyOf(path, suffixes = ["", "-wal"]) {
  const copy = join(tempDir(), "copy.db");
  for (const suffix of suffixes) copyFileSync(path + suffix, copy + suffix);
  return { path: copy, ...repositoryOn(new Store(open(copy))) };
}

test("after close the main file alone is the whole store", async () => {
  const path = join(tempDir(), "errand.db");
  const { store, add } = repositoryOn(new Store(open(path)));
  await Promise.all([add("a"), add("b")]);
  await store.close();
  const copy = copyOf(path, [""]).store;
  expect(ids((await copy.list({ ...OWNER, limit: 9 })).tasks)).toEqual(["b", "a"]);
  expect(await allEvents(copy, "b", 1)).toEqual([{ seq: 1, update: chunk() }]);
});

test("chunks that were not compacted are read after a kill, also after a second one, and then leave their table", async () => {
  const path = join(tempDir(), "errand.db");
  const sent = { a: [chunk()], b: [chunk()] };
  const stream = async ({ tasks }, ...texts) => {
    const stops = await Promise.all(["a", "b"].map(async (id) => tasks.watch(await tasks.read(id), () => {})));
    for (const text of texts) {
      for (const id of ["a", "b"]) sent[id].push(chunk(id + text));
      await Promise.all(["a", "b"].map((id) => tasks.write(id, (tx) => tx.emit(chunk(id + text)))));
      // This compacts the tail of one, whose pieces stay in the table beside those of the other.
      if (text === "2") await tasks.write("b", (tx) => tx.task.crashes++);
    }
    for (const stop of stops) stop();
  };
  const chunkRows = async ({ store }) => (await store.db.all(sql`SELECT * FROM chunks`)).length;
  const first = repositoryOn(new Store(open(path)));
  for (const id of ["a", "b"]) await first.add(id, { claimed: true });
  await stream(first, "0", "1", "2", "3");
  const second = copyOf(path);
  expect(await chunkRows(second)).toBe(4);
  await stream(second, "4", "5", "6");
  const third = copyOf(second.path);
  for (const rows of [2, 0]) {
    expect(await chunkRows(third)).toBe(rows);
    for (const id of ["a", "b"]) {
      const events = await allEvents(third.store, id, (await third.store.task(id)).seq);
      expect(events.map(({ update }) => update)).toEqual(sent[id]);
    }
    await third.store.compact();
  }
});
