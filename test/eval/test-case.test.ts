import { expect, test } from "vitest";
import { parse } from "yaml";
import { suiteSchema } from "../../src/cli/eval/case-schema.ts";
import { secretMask } from "../../src/operator/case-secrets.ts";
import { caseFileOf } from "../../src/operator/test-case.ts";

const caller = { subject: "ann", scopes: [] };
const task = { id: "t1", agent: "support", caller, status: { state: "TASK_STATE_FAILED" } };
const start = { key: "start", at: 0, value: { message: { parts: [{ text: "1.50" }], metadata: { skillId: "pay" } } } };

function saved(entries, below = []) {
  const deciders = [{ subject: "max", scopes: ["manager"] }];
  const top = { task: { ...task, deciders }, journal: [start, ...entries] };
  const text = caseFileOf(top, [{ task, journal: below }], secretMask({ SHOP_KEY: "from-a-variable" }));
  return { text, one: suiteSchema.parse(parse(text)).cases[0] };
}

test("has the answers and events of the whole chain in order, with no secret", () => {
  const { text, one } = saved(
    [
      { key: "approve:refund#1", at: 30, value: { approved: true, by: "max" } },
      { key: "ask:rating#1", at: 5030, error: { name: "TimeoutError", message: "No answer" } },
    ],
    [
      { key: "ask:city#1", at: 10, value: { message: { parts: [{ text: "Rome, from-a-variable" }] } } },
      { key: "waitFor:paid#1", at: 20, value: { euros: 11, password: "hunter22" } },
    ],
  );
  expect(text).not.toMatch(/hunter22|from-a-variable/);
  expect(one).toMatchObject({
    send: [{ text: "1.50" }],
    skill: "pay",
    caller: "ann",
    expect: { state: ["completed"] },
  });
  expect(one.script).toEqual([
    { answer: [{ text: "Rome, ***" }], to: "city" },
    { event: "paid", data: { euros: 11, password: "***" } },
    { answer: [{ text: "yes" }], to: "refund", caller: "max", scopes: ["manager"] },
    { expect: { state: ["input-required"] } },
    { wait: 6000 },
  ]);
});

test.each([
  [
    [
      { type: "reasoning-delta", delta: "Hm" },
      { type: "text-delta", delta: "Hello" },
    ],
  ],
  [
    {
      content: [
        { type: "reasoning", text: "Hm" },
        { type: "text", text: "Hello" },
      ],
    },
  ],
  [{ output: [{ type: "message", content: [{ type: "output_text", text: "Hello" }] }] }],
  [{ result: "[]", text: "Hello" }],
])("finds the text of a recorded answer: %j", (value) => {
  const recorded = { value, needsBreak: true, call: { model: "gpt-5", digest: "abc", usage: { input: 3 } } };
  expect(saved([{ key: "step:model#1", at: 1, value: recorded }]).one.modelCalls).toEqual([
    {
      model: "gpt-5",
      digest: "abc",
      output: [{ text: "Hello" }],
      finish: { reason: "stop", usage: { input: 3 } },
      value,
    },
  ]);
});

test("masks a secret in a tool call's arguments, which are JSON in a string", () => {
  const input = JSON.stringify({ user: "ann", password: "hunter22" });
  expect(secretMask({})({ input })).toEqual({ input: '{"user":"ann","password":"***"}' });
});
