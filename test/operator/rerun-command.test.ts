import { readFileSync, rmSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { errand, serveProcess, tempDir } from "../support/process.ts";
import { rpc } from "../support/rpc.ts";
import { newLocation } from "../support/stores.ts";
import { ADMIN, operatorAt } from "./support.ts";

const TILL = `
import { appendFileSync, existsSync } from "node:fs";
export default { name: "Till", description: "Pays", async run(task) {
  const note = (name) => task.step(name, async ({ idempotencyKey }) => {
    appendFileSync("effects", name + " " + idempotencyKey + "\\n");
    if (existsSync("stall")) await new Promise(() => {});
  });
  await note("look");
  await note("pay");
} };`;

test("`errand admin rerun` lists, then starts one task, which keeps its new keys across a kill", {
  timeout: 180_000,
}, async () => {
  const [cwd, store, env] = [tempDir(), newLocation({ lasts: true }), { ERRAND_ADMIN_TOKEN: ADMIN }];
  writeFileSync(join(cwd, "till.mjs"), TILL);
  const serve = async () => {
    const server = await serveProcess("till.mjs", cwd, { args: ["--store", store, "--console-port", "0"], env });
    const [, url] = await server.printed(/console +(http\S+)/i);
    const rerun = (...args) => errand(["admin", "rerun", ...args, "--from", "pay", "--url", url], { cwd, env }).exited;
    return { ...server, ...operatorAt(url), rerun };
  };
  const effects = () => readFileSync(join(cwd, "effects"), "utf8").trim().split("\n");
  const first = await serve();
  const { id } = await rpc(first.url).send("go");
  const { stdout } = await first.rerun(id);
  expect(stdout).toMatch(/new idempotency keys:\n {2}step "pay", which was done\n/);
  const [, code] = /Nothing was done: add --confirm (\w+) to do it/.exec(stdout);

  writeFileSync(join(cwd, "stall"), "");
  const started = await first.rerun(id, "--confirm", code);
  await expect.poll(() => effects().length).toBe(3);
  await first.kill();
  rmSync(join(cwd, "stall"));
  const second = await serve();
  const { task } = await second.call(`tasks/${id}/rerun`, { step: "pay", confirm: code });
  expect(started.stdout).toBe(`The new task is ${task.id}.\n`);
  await expect.poll(() => second.call("totals?state=completed"), { timeout: 40_000 }).toMatchObject({ total: 2 });
  const [, original, killed, ...rest] = effects();
  expect([killed === original, rest]).toEqual([false, [killed]]);
});
