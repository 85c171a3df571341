import { join } from "node:path";
import { expect, test } from "vitest";
import { execute } from "../formats/copies.ts";
import { errand } from "../support/process.ts";
import { artifactText, stage } from "./stage.ts";

test("a damaged row of chunks is reported, and the stream begins again", async () => {
  const play = stage("logistics.ts");
  const first = await play.serve();
  const { id } = await first.start("late parcel");
  const wordsIn = (task) => (task.artifacts ? artifactText(task, "plan.md").trim().split(/\s+/).length : 0);
  await expect.poll(async () => wordsIn(await first.get(id))).toBe(10);
  await first.kill();
  await execute(
    join(play.dir, ".errand/errand.db"),
    "INSERT OR REPLACE INTO chunks SELECT coalesce(max(batch), 0), '~' FROM chunks",
  );
  expect(await errand(["store", "check"], { cwd: play.dir }).exited).toMatchObject({
    code: 1,
    stdout: expect.stringMatching(/^chunks /),
  });

  play.open("explain");
  const second = await play.serve();
  expect(wordsIn(await second.until(id, "INPUT_REQUIRED"))).toBe(20);
  expect(second.output.stderr).toContain("A stored row is damaged");
});
