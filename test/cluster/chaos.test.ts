import { spawn } from "node:child_process";
import { once } from "node:events";
import { rmSync } from "node:fs";
import { expect, test } from "vitest";
import { findNginx, INSTALL_NGINX } from "../../chaos/cluster.mjs";
import { findPgBouncer, INSTALL_PGBOUNCER } from "../../scripts/pgbouncer.mjs";
import { findPostgres, INSTALL_POSTGRES } from "../../scripts/postgres.mjs";
import { ROOT } from "../support/process.ts";
import { requires } from "../support/requires.ts";

const TIMEOUT = 420_000;

async function chaos(context, ...args) {
  requires(context, { name: "nginx", present: findNginx(), install: INSTALL_NGINX });
  requires(context, { name: "PgBouncer", present: findPgBouncer(), install: INSTALL_PGBOUNCER });
  // It crashes the server, so TEST_DATABASE_URL is of no use to it.
  requires(context, { name: "PostgreSQL", present: findPostgres(), install: INSTALL_POSTGRES });
  const child = spawn(process.execPath, ["chaos/run.mjs", "--seed=1", "--rounds=1", ...args], { cwd: ROOT });
  const closed = once(child, "close");
  context.onTestFinished(async () => {
    child.kill();
    await closed;
  });
  let output = "";
  for (const stream of [child.stdout, child.stderr]) stream.setEncoding("utf8").on("data", (text) => (output += text));
  const [status] = await closed;
  return { status, output };
}

test("every rule holds through a kill, a freeze, a restart and faults of the database", {
  timeout: TIMEOUT,
}, async (context) => {
  const faults = ["kill", "freeze", "restart", "database", "silence", "webhooks", "damage", "dump", "clock"];
  const { status, output } = await chaos(context, "--tasks=75", "--faults", ...faults);
  expect(status, output).toBe(0);
  expect(output).toMatch(/ [1-9]\d* failed and resumed/);
  for (const figure of ["Events", "Corrected", "Links", "Ticks"])
    expect(output).toMatch(new RegExp(`${figure} +[1-9]`));
  expect(output).toContain("bank reached 3 of 3");
  expect(output).toMatch(/2\.0\.0 ran [1-9]/);
  for (const fault of faults) expect(output).toMatch(new RegExp(`Faults .* \\d ${fault}`));
});

test("with the fences patched out, the checker finds a stale runner's writes", {
  timeout: TIMEOUT,
}, async (context) => {
  const { status, output } = await chaos(context, "--tasks=40", "--faults=freeze", "--unfenced");
  expect(status, output).toBe(1);
  expect(output).toContain("FAIL  No stale runner writes");
  expect(output).toContain("ok    Each fault hit running work");
  rmSync(/files are in (.+)/.exec(output)[1], { recursive: true });
});
