import { copyFileSync } from "node:fs";
import { join } from "node:path";
import { expect, onTestFinished, test } from "vitest";
import { tempDir } from "../../../test/support/process.ts";
import { change, chunk, ids, OWNER } from "../../../test/support/records.ts";
import { recordingLog } from "../../../test/support/server.ts";
import { SqliteStore } from "./sqlite-store.ts";

test("after close the main file alone is the whole store, with the writes that were waiting", async () => {
  const dir = tempDir();
  const store = new SqliteStore(join(dir, "errand.db"), recordingLog());
  await store.create(change("a"));
  await Promise.all([store.create(change("b")), store.close()]);
  copyFileSync(join(dir, "errand.db"), join(dir, "copy.db"));
  const copy = new SqliteStore(join(dir, "copy.db"), recordingLog());
  onTestFinished(() => copy.close());
  expect(ids((await copy.list({ ...OWNER, limit: 9 })).tasks)).toEqual(["b", "a"]);
  expect(await copy.events("b", 0, 1)).toEqual([chunk(1)]);
});
