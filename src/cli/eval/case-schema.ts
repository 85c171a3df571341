/** The shape of the cases' file. */
import { z } from "zod";
import { registrySchema } from "../../features/delegation/settings.ts";
import { allowRules } from "../../net/outbound/policy.ts";
import { toParts } from "../../protocol/content.ts";
import { json, struct } from "../../protocol/fields.ts";
import { compact, isObject, type Json, type JsonObject } from "../../protocol/json.ts";
import { DEFAULT_LIMITS } from "../../protocol/limits.ts";
import * as option from "../../protocol/options.ts";
import type { Part } from "../../protocol/types.ts";
import type { TestOptions } from "../../testing/types.ts";
import { type Expectation, expectationSchema } from "./expectation-schema.ts";
import { duration, oneOrMany, pattern, pick, words } from "./fields.ts";
import { type RecordedCall, recordedCallSchema } from "./recordings.ts";

export interface Sender {
  caller?: string;
  scopes?: string[];
}

/** A part that has a `file` gets its bytes from that path when the cases are read. */
export type CasePart = Part & { file?: string };

export interface Send extends Sender {
  send: Part[];
  skill?: string;
  metadata?: JsonObject;
}

export type ScriptStep =
  | Send
  | ({ answer: Part[]; to?: string } & Sender)
  | { correct: Part[]; read?: number }
  | { event: string; data?: Json }
  | { credential: string }
  | { wait: number }
  | { cancel: string }
  | { expect: Expectation };

interface RunSettings {
  repeat?: number;
  passRate?: number;
  timeout?: number;
}

export interface Case extends Send, RunSettings {
  name: string;
  script: ScriptStep[];
  expect?: Expectation;
  /** The recording of a case that was saved from a task. */
  modelCalls?: RecordedCall[];
}

export interface Suite extends RunSettings, Pick<TestOptions, "registry" | "now" | "allowOutbound"> {
  agent?: string[];
  /** The id of the agent that gets the messages. */
  entry?: string;
  ignoreInPrompts?: RegExp[];
  cases: Case[];
}

const parts = z.unknown().transform((given, context) => {
  try {
    const items: unknown[] = [given].flat();
    const files = items.map((item) => (isObject(item) && typeof item.file === "string" ? item.file : undefined));
    const plain = items.map((item, at) =>
      files[at] === undefined ? item : compact({ ...(item as object), file: undefined, raw: "" }),
    );
    return toParts(plain, "It", DEFAULT_LIMITS.jsonDepth).map(
      (part, at): CasePart => compact({ ...part, file: files[at] }),
    );
  } catch (error) {
    context.addIssue(
      (error as Error).message.replace(/^It |\.$/g, "").replace('{ raw: "<base64>" }', "{ file: <path> }"),
    );
    return z.NEVER;
  }
});
const textParts = words.transform((text) => [{ text }]);
const content = pick<Part[]>((given) => (typeof given === "object" && given !== null ? parts : textParts));

const sender = { caller: words.optional(), scopes: oneOrMany(option.scope).optional() };
const send = { send: content, skill: words.optional(), metadata: struct.optional(), ...sender };

const STEPS: Record<string, z.ZodType<ScriptStep>> = {
  send: option.object(send),
  answer: option.object({ answer: content, to: words.optional(), ...sender }),
  correct: option.object({ correct: content, read: option.count(1).optional() }),
  event: option.object({ event: words, data: json.optional() }),
  credential: option.object({ credential: words }),
  wait: option.object({ wait: duration }),
  cancel: option.object({ cancel: words }),
  expect: option.object({ expect: expectationSchema }),
};
const noStep = z.never(`must have one of ${Object.keys(STEPS).join(", ")}`);
const step = pick<ScriptStep>(
  (given) => Object.entries(STEPS).find(([key]) => isObject(given) && key in given)?.[1] ?? noStep,
);

const RATE_RULE = "must be above 0 and at most 1, such as 0.8, or a percentage, such as 80%";
const passRate = z.preprocess(
  (given) => {
    const [, amount, percent] = (typeof given === "string" && /^([\d.]+) ?(%?)$/.exec(given)) || [];
    return amount === undefined ? given : Number(amount) / (percent ? 100 : 1);
  },
  z.number(RATE_RULE).gt(0, RATE_RULE).max(1, RATE_RULE),
);
const runSettings = {
  repeat: option.count(1).optional(),
  passRate: passRate.optional(),
  timeout: duration.refine((ms) => ms <= 86_400_000, "must be at most a day").optional(),
};

const caseSchema: z.ZodType<Case> = option
  .object({
    name: words,
    ...send,
    script: z.array(step, "must be a list of steps").default([]),
    expect: expectationSchema.optional(),
    ...runSettings,
    modelCalls: z.array(recordedCallSchema, "must be a list").optional(),
  })
  .refine(({ expect, script }) => expect !== undefined || script.some((one) => "expect" in one), {
    error: "has no expectation, so it could never fail: add one, such as expect: { state: completed }",
    when: ({ issues }) => issues.length === 0,
  });

/** Checks an option of `testAgent` here, where its line is known, and passes it on as it was written. */
function asGiven<Value>(schema: z.ZodType): z.ZodType<Value> {
  return pick((given) => schema.transform(() => given as Value));
}

export const suiteSchema: z.ZodType<Suite> = option.object({
  agent: oneOrMany(words).optional(),
  entry: words.optional(),
  ...runSettings,
  now: z.iso
    .datetime({ offset: true, error: "must be a time with its zone, such as 2030-01-01T09:00:00Z" })
    .transform((time) => new Date(time))
    .optional(),
  registry: asGiven<TestOptions["registry"]>(registrySchema).optional(),
  allowOutbound: asGiven<string[]>(allowRules).optional(),
  ignoreInPrompts: oneOrMany(pattern).optional(),
  cases: z.array(caseSchema, "must be a list of cases").min(1, "must have a case"),
});
