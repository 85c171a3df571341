import { writeFileSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { errand, serveProcess, tempDir } from "../support/process.ts";
import { rpc } from "../support/rpc.ts";
import { newLocation } from "../support/stores.ts";

test("errand replay fails for open tasks whose agent no file has, unless that agent is skipped", async () => {
  const dir = tempDir();
  for (const name of ["old", "renamed"])
    writeFileSync(
      join(dir, `${name}.mjs`),
      `export default { name: "${name}", description: "Asks", run: (task) => task.ask("a", "A?") };`,
    );
  const store = newLocation({ lasts: true });
  const server = await serveProcess("old.mjs", dir, { args: ["--grpc-port", "off", "--store", store] });
  await rpc(server.url).send("go");

  const replay = (...more) => errand(["replay", "renamed.mjs", "--store", store, ...more], { cwd: dir }).exited;
  expect(await replay()).toMatchObject({ code: 1, stderr: expect.stringContaining("--skip old") });
  expect(await replay("--skip", "old", "--skip", "another")).toMatchObject({ code: 0 });
});
