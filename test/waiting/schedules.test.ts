import { expect, onTestFinished, test } from "vitest";
import { prepareAgents } from "../../src/agent/versions.ts";
import { defineAgent } from "../../src/index.ts";
import { DEFAULT_LIMITS } from "../../src/protocol/limits.ts";
import { Runtime } from "../../src/service/runtime.ts";
import { VirtualScheduler } from "../../src/testing/virtual-scheduler.ts";
import { MODES, underTest } from "../support/agent.ts";
import { recordingLog, serveForTest } from "../support/server.ts";
import { newLocation, newStore, ON_POSTGRES } from "../support/stores.ts";

const when = (task) => task.input.message.metadata.scheduledAt;
const clock = (more) => defineAgent({ name: "Clock", description: "Tells the time", run: when, ...more });

async function ticksOf(schedule, from, duration) {
  const agent = underTest({ schedules: [{ name: "tick", ...schedule }], run: when }, { now: new Date(from) });
  await agent.advance(duration);
  return (await agent.ticks("tick")).map(({ text }) => text.replace(/^2027-|:00.000Z$/g, ""));
}

test("five fields are minutes, six are seconds, and the zone is UTC by default", async () => {
  expect(await ticksOf({ cron: "0 9 * * MON-fri" }, "2027-01-01T10:00Z", "5d")).toEqual([
    "01-04T09:00",
    "01-05T09:00",
    "01-06T09:00",
  ]);
  expect(await ticksOf({ cron: " */20  * * * * * " }, "2027-01-01T10:00Z", "1m")).toEqual([
    "01-01T10:00:20.000Z",
    "01-01T10:00:40.000Z",
    "01-01T10:01",
  ]);
});

test.each([
  [
    "a time that spring skips runs once, when the clock jumps",
    "30 2 * * *",
    "2027-03-27T00:00Z",
    "3d",
    ["03-27T01:30", "03-28T01:00", "03-29T00:30"],
  ],
  [
    "a time that autumn repeats runs once",
    "30 2 * * *",
    "2027-10-30T00:00Z",
    "3d",
    ["10-30T00:30", "10-31T00:30", "11-01T01:30"],
  ],
  [
    "an hourly one runs in both of the repeated hours",
    "0 * * * *",
    "2027-10-30T23:30Z",
    "3h",
    ["10-31T00:00", "10-31T01:00", "10-31T02:00"],
  ],
])("%s", async (_, cron, from, duration, ticks) => {
  expect(await ticksOf({ cron, timezone: "Europe/Berlin" }, from, duration)).toEqual(ticks);
});

test("a tick has its caller, input and skill, and shares a memory with the others", async () => {
  const agent = underTest({
    skills: [
      { id: "chat", description: "Chats" },
      { id: "digest", description: "Digests", scopes: ["digests"] },
    ],
    schedules: [{ name: "daily", cron: "0 9 * * *", input: { data: { days: 1 } }, skill: "digest" }],
    async run(task) {
      const count = ((await task.memory.get("count")) ?? 0) + 1;
      await task.memory.set("count", count);
      return { data: [task.caller.subject, task.skill, task.input.data, count] };
    },
  });
  await agent.fire("daily");
  expect((await agent.fire("daily")).data).toEqual(["schedule:daily", "digest", { days: 1 }, 2]);
  await expect(agent.fire("weekly")).rejects.toThrow('no schedule "weekly". It has "daily"');
});

test("after downtime the latest missed tick runs, and a new or changed schedule has missed none", async () => {
  const log = recordingLog();
  const store = newStore(log);
  onTestFinished(() => store.close());
  const ticks = [];
  const startAt = async (time, cron) => {
    const now = () => Date.parse(time);
    const run = (task) => task.step("note", () => void ticks.push(when(task)));
    const agents = prepareAgents([clock({ schedules: [{ name: "tick", cron }], run })]);
    const runtime = new Runtime({
      agents,
      store,
      now,
      log,
      limits: DEFAULT_LIMITS,
      scheduler: new VirtualScheduler(now),
    });
    await runtime.start();
    await runtime.env.alarms.idle();
    await expect.poll(() => store.ready(["clock"])).toEqual([]);
    await runtime.drain(0);
    return ticks.splice(0);
  };
  expect(await startAt("2027-01-01T10:00:00.500Z", "* * * * * *")).toEqual([]);
  expect(await startAt("2027-06-01T10:00:07.500Z", "* * * * * *")).toEqual(["2027-06-01T10:00:07.000Z"]);
  expect(await startAt("2027-06-01T10:00:07.900Z", "* * * * * *")).toEqual([]);
  expect(await startAt("2027-06-02T10:00:00Z", "0 9 * * *")).toEqual([]);
  expect(await startAt("2027-06-09T08:00:00Z", "0 9 * * *")).toEqual(["2027-06-08T09:00:00.000Z"]);
  expect(log.warnings).toEqual([]);
});

test.each([
  ["changed", [{ name: "tick", cron: "0 10 * * *" }]],
  ["moved to another zone", [{ name: "tick", cron: "0 9 * * *", timezone: "Europe/Berlin" }]],
  ["removed", []],
])("a schedule that was %s has missed no tick when it comes back", async (_, between) => {
  const schedules = [{ name: "tick", cron: "0 9 * * *" }];
  const agent = underTest(clock({ schedules }), { now: new Date("2027-01-01T08:00Z") });
  await agent.advance("90m");
  await agent.redefine(clock({ schedules: between }));
  await agent.advance("3d");
  await agent.redefine(clock({ schedules }));
  await agent.advance("1d");
  const atNine = (await agent.ticks("tick")).map(({ text }) => text).filter((time) => time.includes("T09"));
  expect(atNine).toEqual(["2027-01-01T09:00:00.000Z", "2027-01-05T09:00:00.000Z"]);
});

test("each tick is one task however many replicas run, whatever authorize says", async () => {
  const ticks = [];
  const run = (task) => task.step("note", () => void ticks.push(when(task)));
  const agent = clock({ idempotency: false, schedules: [{ name: "tick", cron: "* * * * * *" }], run });
  const options = { store: newLocation(), grpcPort: false, authorize: () => false };
  const servers = [];
  for (const _ of ON_POSTGRES ? [1, 2, 3] : [1]) servers.push(await serveForTest(agent, options));
  const before = ticks.length;
  await expect.poll(() => ticks.length).toBeGreaterThanOrEqual(before + 3);
  expect(new Set(ticks).size).toBe(ticks.length);
  expect(servers.flatMap(({ warnings }) => warnings)).toEqual([]);
});

test.each([
  [{ cron: "61 * * * *" }, 'schedule "tick" whose cron "61 * * * *" is not valid: Invalid value for minute: 61'],
  [{ cron: "* * *" }, "needs five fields, or six"],
  [{ cron: "0 0 0 1 1 * 2030" }, "needs five fields, or six"],
  [{ cron: "0 0 30 2 *" }, "that date never comes"],
  [{ cron: "0 9 * * *", timezone: "Europe/Berlim" }, 'timezone "Europe/Berlim" is unknown'],
  [{ cron: "0 9 * * *", skill: "none" }, 'for the skill "none", which it does not have'],
  [{ cron: "0 9 * * *", input: { days: 1 } }, "whose input is not content"],
  [{ cron: "0 9 * * *", name: "first" }, 'schedule "first" twice'],
])("a wrong schedule is named (%#)", (schedule, words) => {
  const schedules = [
    { name: "first", cron: "0 9 * * *" },
    { name: "tick", ...schedule },
  ];
  expect(() => clock({ schedules })).toThrow(words);
});

test.each(MODES)("sleep takes a Date, %s", async (_, mode) => {
  const run = async (task) => {
    await task.sleep("past", new Date("2020-01-01"));
    await task.sleep("new year", new Date(task.input.text));
  };
  const agent = underTest(run, { ...mode, now: new Date("2027-12-31T00:00Z") });
  const task = await agent.send("2028-01-01T00:00Z");
  await agent.advance("23h59m59s");
  expect((await agent.get(task)).state).toBe("working");
  await agent.advance("1s");
  expect((await agent.get(task)).state).toBe("completed");
  expect((await agent.send("soon")).status).toBe('The sleep "new year" was given an invalid Date.');
});

test("advance wakes every task that is due at the same moment", async () => {
  const agent = underTest((task) => task.sleep("nap", "1m"));
  const tasks = [await agent.send("a"), await agent.send("b")];
  await agent.advance("1m");
  expect(await Promise.all(tasks.map(async (task) => (await agent.get(task)).state))).toEqual([
    "completed",
    "completed",
  ]);
});
