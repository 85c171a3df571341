import { expect, test } from "vitest";
import { defineAgent } from "../../src/index.ts";
import { operated } from "../operator/support.ts";
import { textOf } from "../support/rpc.ts";
import { newLocation, query } from "../support/stores.ts";

const asking = (version, more = {}) =>
  defineAgent({
    name: "Test",
    description: "Asks",
    version,
    run: async (task) => `${(await task.ask("go", "Go?")).text} on ${version}`,
    ...more,
  });
const resultOf = async ({ ann, until }, id) => {
  await until(id, "COMPLETED");
  return textOf((await ann.get(id)).artifacts[0]);
};

/** Resolves once the replicas have noticed that a version has no worker. */
const untilMissed = (store) =>
  expect.poll(() => query(store, "SELECT FROM deploys WHERE missing_since IS NOT NULL")).toHaveLength(1);

async function passGrace(store) {
  await untilMissed(store);
  await query(store, "UPDATE deploys SET missing_since = missing_since - interval '1 hour'");
}

/** A task of version 2 has its answer, and only version 1 is running. */
async function answeredWhileAway() {
  const store = newLocation();
  const old = await operated(asking("1"), { store });
  const next = await operated(asking("2"), { store });
  const { id } = await next.ann.send("a");
  await next.server.close();
  await old.ann.start("yes", { taskId: id });
  await untilMissed(store);
  return { store, old, id };
}

test("a task waits for its version to restart, and does not fall to an older one", async () => {
  const { store, id } = await answeredWhileAway();
  expect(await resultOf(await operated(asking("2"), { store }), id)).toBe("yes on 2");
});

test("after a rollback, the older version takes the task once the grace is over", async () => {
  const { store, old, id } = await answeredWhileAway();
  await passGrace(store);
  expect(await resultOf(old, id)).toBe("yes on 1");
});

test("an old replica that starts first after a long outage does not count as the newest", async () => {
  const { store, old, id } = await answeredWhileAway();
  await old.server.close();
  await query(store, "UPDATE deploys SET missing_since = now() - interval '1 day' WHERE version = '\"2\"'");
  const { ann } = await operated(asking("1"), { store });
  await ann.send("b");
  expect(await resultOf(await operated(asking("2"), { store }), id)).toBe("yes on 2");
});

test("a task from a new API replica waits for the first worker of its version", async () => {
  const store = newLocation();
  await operated(asking("1"), { store });
  const { id } = await (await operated(asking("2"), { store, role: "api" })).ann.start("a");
  await untilMissed(store);
  const next = await operated(asking("2"), { store });
  await next.until(id, "INPUT_REQUIRED");
  await next.ann.send("yes", { taskId: id });
  expect(await resultOf(next, id)).toBe("yes on 2");
});

test("only the version that was deployed last ticks, until a rollback", async () => {
  const store = newLocation();
  const ticks = [];
  const ticking = (version, ...names) =>
    asking(version, {
      schedules: names.map((name) => ({ name, cron: "* * * * * *" })),
      run: (task) => task.step("note", () => void ticks.push(`${task.input.text} on ${version}`)),
    });
  const nextTicks = async (count) => {
    ticks.length = 0;
    await expect.poll(() => ticks.length).toBeGreaterThanOrEqual(count);
    return new Set(ticks);
  };
  await operated(ticking("1", "kept", "dropped"), { store });
  const next = await operated(ticking("2", "kept"), { store });
  await expect.poll(() => ticks).toContain("kept on 2");
  expect(await nextTicks(3)).toEqual(new Set(["kept on 2"]));

  await next.server.close();
  await untilMissed(store);
  expect(ticks).not.toContain("dropped on 1");
  await passGrace(store);
  await expect.poll(() => ticks).toEqual(expect.arrayContaining(["kept on 1", "dropped on 1"]));
});

test("a changed schedule loses no tick to an old replica of the same version", async () => {
  const store = newLocation();
  const seconds = [];
  const ticking = (cron) =>
    asking("1", {
      schedules: [{ name: "tick", cron }],
      run: (task) =>
        task.step("note", () => void seconds.push(new Date(task.input.message.metadata.scheduledAt).getSeconds())),
    });
  await operated(ticking("0-58/2 * * * * *"), { store });
  await operated(ticking("1-59/2 * * * * *"), { store });
  await expect.poll(() => seconds.filter((second) => second % 2 === 1).length).toBeGreaterThanOrEqual(2);
});
