import { readdirSync, renameSync, rmSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { ANONYMOUS } from "../../src/protocol/caller.ts";
import { sweepFiles } from "../../src/store/files/sweep.ts";
import { errand, tempDir } from "../support/process.ts";
import { userMessage } from "../support/rpc.ts";
import { gate, recordingLog } from "../support/server.ts";
import { newLocation, newStore, ON_POSTGRES } from "../support/stores.ts";
import { agentOf, BYTES, fetched, fileOf, hasher, maker, refusal, sha256, withFiles } from "./support.ts";

test("retention deletes a file with the last task that names it", async () => {
  const parent = agentOf("Parent", async (task) => {
    const { files } = await task.delegate("make", "maker", "go");
    await task.ask("more", "More?");
    return task.step("read", async () => sha256((await task.download(files[0])).bytes));
  });
  const { ann, as, ids, kept } = await withFiles([parent, maker], { retention: "1s" });
  const { id: taskId } = await ann.send("go");
  const lone = fileOf(await as("ann", "maker").send("go"));
  await expect.poll(ids).toEqual([taskId]);
  await expect.poll(kept, { timeout: 30_000, interval: 200 }).toEqual([1, 1]);
  expect(await refusal(await fetch(lone.url))).toEqual([404, expect.stringContaining("deleted")]);
  expect(fileOf(await ann.send("no", { taskId })).text).toBe(sha256(BYTES));
});

test("an erasure deletes its files at once, but not one that another task has", async () => {
  const replier = agentOf("Replier", { inputModes: ["*/*"], reply: () => "Thanks" });
  const { ann, as, call, upload, kept } = await withFiles([hasher, replier]);
  const [shared, own] = [await upload("shared"), await upload("own")];
  const [first] = [await ann.send([shared, own]), await ann.send(shared)];
  await as("ann", "replier").call("SendMessage", { message: userMessage(await upload("replied to")) });
  await Promise.all([upload("unused"), upload("bob's", "", { as: "bob" })]);
  await call("erase", { taskId: first.id });
  expect(await kept()).toEqual([4, 4]);
  await expect(ann.send(own)).rejects.toThrow("was deleted");
  await call("erase", { caller: "ann" });
  expect(await kept()).toEqual([1, 1]);
});

test("the sweep waits for a hold to end, and a write that it took for dead fails", async () => {
  const store = newStore(recordingLog());
  const about = { caller: ANONYMOUS, mediaType: "a/b" };
  const [began, goOn] = [gate(), gate()];
  async function* slow() {
    yield BYTES;
    began.open();
    await goOn.opened;
  }
  const held = await store.files.put([BYTES], { ...about, holdFor: 3_600_000 });
  const dead = store.files.put(slow(), about).catch(({ code }) => code);
  await began.opened;
  const leftAfter = async (minutes) => {
    await sweepFiles(store, store.now() + minutes * 60_000);
    return (await store.files.usage(ANONYMOUS)) > 0;
  };
  expect([await leftAfter(2), await leftAfter(4)]).toEqual([true, true]);
  goOn.open();
  expect(await dead).toBe("UNAVAILABLE");
  expect([await leftAfter(61), await leftAfter(63), await store.files.find(held.id)]).toEqual([true, false, undefined]);
  await store.close();
});

test.skipIf(ON_POSTGRES)("a backup has the files, and a check finds one that is lost", async () => {
  const { ann, store, server } = await withFiles(maker);
  const { id } = await ann.send("go");
  const backup = join(tempDir(), "monday.db");
  const run = (...args) => errand(["store", ...args, "--store", store]).exited;
  expect((await run("backup", backup)).stderr).toContain(`Its files (1) are in ${backup}.files`);
  expect((await run("check")).code).toBe(0);
  await server.close();

  const [blob] = readdirSync(`${store}.files`);
  rmSync(`${store}.files`, { recursive: true });
  expect(await run("check")).toMatchObject({ code: 1, stdout: expect.stringContaining(blob) });
  const other = tempDir();
  expect(await run("backup", join(other, "b.db"))).toMatchObject({ code: 1, stderr: expect.stringContaining(blob) });
  expect(readdirSync(other)).toContain("b.db");
  const without = await withFiles(maker, { store });
  expect(await refusal(await fetch(fileOf(await without.ann.get(id)).url))).toEqual([
    503,
    expect.stringContaining("lost"),
  ]);
  expect(without.server.warnings.map(({ message }) => message).join()).toContain("files are not there");
  await without.server.close();

  renameSync(`${store}.key`, `${backup}.key`);
  const restored = await withFiles(maker, { store: backup });
  expect(sha256(await fetched(fileOf(await restored.ann.get(id))))).toBe(sha256(BYTES));
});

test.runIf(ON_POSTGRES)("a copy to PostgreSQL has the files", async () => {
  const [from, to] = [join(tempDir(), "errand.db"), newLocation()];
  const first = await withFiles(maker, { store: from });
  const { id } = await first.ann.send("go");
  await first.server.close();
  expect((await errand(["store", "copy", from, to]).exited).stderr).toContain("Files: 1, now in PostgreSQL");
  const { ann } = await withFiles(maker, { store: to });
  expect(sha256(await fetched(fileOf(await ann.get(id))))).toBe(sha256(BYTES));
});
