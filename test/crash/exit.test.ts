import { join } from "node:path";
import { pathToFileURL } from "node:url";
import { expect, test } from "vitest";
import { ROOT, start, tempDir } from "../support/process.ts";

const WRITER = pathToFileURL(join(ROOT, "dist/store/sqlite/writer.js"));
const SLOW = "WITH RECURSIVE n(i) AS (SELECT 1 UNION ALL SELECT i + 1 FROM n WHERE i < 20000) SELECT i FROM n";

test("a process that exits while its store's thread is writing ends with its own code, and does not abort", async () => {
  const script = `
    import { AdaptiveWriter } from "${WRITER}";
    const writer = new AdaptiveWriter(undefined, "store.db");
    const writes = Array.from({ length: 100 }, () => writer.write({ statements: [{ sql: "${SLOW}", values: [] }] }));
    await writes[0];
    setTimeout(() => process.exit(9), 3);`;
  const { exited } = start(process.execPath, ["--input-type=module", "--eval", script], { cwd: tempDir() });
  expect(await exited).toMatchObject({ code: 9, stderr: "" });
});
