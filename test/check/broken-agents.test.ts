import { expect, test } from "vitest";
import { PROBE_RULES } from "../../src/check/rules.ts";
import { CORS_FAULTS } from "./faults/cors.ts";
import { OPERATION_FAULTS } from "./faults/operations.ts";
import { extended, guarded, PAGE } from "./faults/planting.ts";
import { REACH_FAULTS } from "./faults/reach.ts";
import { WORK_FAULTS } from "./faults/work.ts";
import { AUTH, brokenAgent, check, rulesOf } from "./support.ts";

/** The rule, the fault, the broken agent, what the check is given, and what its first finding must have. */
const FAULTS = [...REACH_FAULTS, ...OPERATION_FAULTS, ...WORK_FAULTS, ...CORS_FAULTS];

test("with no fault planted, there is no finding", async () => {
  const { url } = await brokenAgent({ agent: extended, options: { ...guarded, corsOrigins: [PAGE] } });
  expect((await check(url, { send: true, auth: AUTH, origin: PAGE })).findings).toEqual([]);
});

test.for(FAULTS)("%s, and nothing else, when %s", async ([rule, , broken, options = {}, first = {}]) => {
  const { url } = await brokenAgent(broken);
  const report = await check(url, { send: true, ...options });
  expect(rulesOf(report)).toEqual([rule]);
  expect(report.findings[0]).toMatchObject(first);
});

test("every rule of the probes has a broken agent", () => {
  const planted = FAULTS.map(([rule]) => rule);
  expect(Object.keys(PROBE_RULES).filter((rule) => !planted.includes(rule))).toEqual([]);
});
