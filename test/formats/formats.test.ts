/** Every release opens the stores of every earlier format, and carries on with their tasks. */
import { copyFileSync, readdirSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { MIGRATIONS } from "../../src/store/sqlite/migrations.ts";
import { ADMIN, bearer, operatorAt } from "../operator/support.ts";
import { tempDir } from "../support/process.ts";
import { rpc, textOf } from "../support/rpc.ts";
import { serveForTest } from "../support/server.ts";
import { newSchemaUrl, ON_POSTGRES, query, schemaOf } from "../support/stores.ts";
import { agentsWith, OPTIONS, TOKEN } from "./agents.mjs";

const FORMATS = readdirSync(import.meta.dirname).filter((name) => /^\d+$/.test(name));

async function copyOf(folder) {
  if (!ON_POSTGRES) {
    const path = join(tempDir(), "errand.db");
    copyFileSync(join(folder, "errand.db"), path);
    return path;
  }
  const url = newSchemaUrl();
  await query(url, readFileSync(join(folder, "postgres.sql"), "utf8").replaceAll("stored_schema", schemaOf(url)));
  return url;
}

test("each format has its stores", () => {
  expect(FORMATS.map(Number).sort((a, b) => a - b)).toEqual(MIGRATIONS.map((_, index) => index + 1));
});

test.each(FORMATS)("a store of format %s is whole, and its tasks go on", async (format) => {
  const folder = join(import.meta.dirname, format);
  const expected = JSON.parse(readFileSync(join(folder, "expected.json"), "utf8"))[ON_POSTGRES ? "postgres" : "sqlite"];
  const { finished, paused, workingId, forwardedId, idempotencyKey, pushConfig, keys } = expected;
  const steps = [];
  const agents = agentsWith((...step) => steps.push(step) && "Booked later");
  const server = await serveForTest(agents, {
    ...OPTIONS,
    store: await copyOf(folder),
    consolePort: 0,
    adminToken: ADMIN,
  });
  const ann = rpc(server.url, bearer(TOKEN));
  const operator = operatorAt(server.consoleUrl);

  expect([await ann.get(finished.id), await ann.get(paused.id)]).toEqual([finished, paused]);
  expect(await (await fetch(`${server.url}/.well-known/jwks.json`)).json()).toEqual(keys);
  const hook = { taskId: paused.id, id: "hook" };
  expect(await ann.call("GetTaskPushNotificationConfig", hook)).toEqual(pushConfig);
  await ann.call("DeleteTaskPushNotificationConfig", hook);
  expect((await operator.call("inbox")).questions).toMatchObject([
    { taskId: paused.id, from: ["Clerk"] },
    { taskId: forwardedId },
  ]);
  expect(await operator.audit(finished.id)).toMatchObject([
    { event: "accepted", by: { subject: "ann" } },
    { event: "delegated" },
    { event: "answered", approved: true },
    { event: "delegation-ended" },
    { event: "ended", cost: { EUR: 0.25 } },
  ]);

  await expect.poll(() => ann.state(workingId), { timeout: 30_000 }).toBe("TASK_STATE_COMPLETED");
  expect(steps).toEqual([["book", "working", idempotencyKey]]);
  const { artifacts } = await ann.send("yes", { taskId: paused.id });
  const said = ["hello", "Hello", "finished", "Clerk asks:", "yes", ...finished.artifacts.map(textOf)].join(" | ");
  expect(artifacts.map(textOf)).toEqual(["Zoë's slot: Monday", `Booked later for 40 euros, after: ${said}`]);
  expect(steps.map(([name]) => name)).toEqual(["book", "book"]);

  const forwarded = await rpc(`${server.url}/agents/front`, bearer(TOKEN)).send("c", { taskId: forwardedId });
  expect([forwarded.artifacts.map(textOf), forwarded.metadata]).toEqual([["abc"], { count: 3 }]);
});
