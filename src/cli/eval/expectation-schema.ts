/** What a case can expect. */
import { z } from "zod";
import { prepareSchema, type Validator } from "../../agent/validator.ts";
import { json, struct } from "../../protocol/fields.ts";
import type { Json } from "../../protocol/json.ts";
import * as option from "../../protocol/options.ts";
import type { Result } from "../../protocol/result.ts";
import { duration, nonEmptyObject, oneOrMany, pattern, withShorthand, words } from "./fields.ts";

export interface TextRule {
  equals?: string;
  contains?: string[];
  notContains?: string[];
  matches?: RegExp[];
}

export interface DataRule {
  equals?: Json;
  contains?: Json;
  schema?: Validator;
}

export interface NamesRule {
  ran?: string[];
  not?: string[];
  inOrder?: string[];
  times?: Record<string, number>;
}

interface CheckUse {
  use: string;
  with?: Json;
}

export interface Expectation {
  state?: Result["state"][];
  text?: TextRule;
  status?: TextRule;
  data?: DataRule;
  artifacts?: Record<string, { text?: TextRule; data?: DataRule }>;
  questions?: (TextRule & { name?: string })[];
  maxCost?: Record<string, number>;
  maxTime?: number;
  steps?: NamesRule;
  tools?: NamesRule;
  children?: NamesRule;
  checks?: CheckUse[];
}

const STATES = [
  ...["completed", "replied", "failed", "rejected", "canceled"],
  ...["input-required", "auth-required", "working"],
] as Result["state"][];

const texts = oneOrMany(words);
const textFields = {
  equals: z.string("must be text: put it in quotes").optional(),
  contains: texts.optional(),
  notContains: texts.optional(),
  matches: oneOrMany(pattern).optional(),
};
const textRule = withShorthand(option.object(textFields), "contains", texts).optional();

const schema = struct.transform((given, context) => {
  try {
    return prepareSchema(given, "It");
  } catch (error) {
    context.addIssue(`is not a JSON Schema (${((error as Error).cause as Error).message})`);
    return z.NEVER;
  }
});
const dataRule = nonEmptyObject(
  option.object({ equals: json.optional(), contains: json.optional(), schema: schema.optional() }),
).optional();

const times = nonEmptyObject(z.record(z.string(), option.count(0), "must be names with counts, such as { pay: 1 }"));
const namesRule = withShorthand(
  option.object({ ran: texts.optional(), not: texts.optional(), inOrder: texts.optional(), times: times.optional() }),
  "ran",
  texts,
).optional();

const amount = z.number("must be a number, such as 0.05").min(0, "must not be negative");
const artifact = option.object({ text: textRule, data: dataRule });
const question = withShorthand(option.object({ name: words.optional(), ...textFields }), "contains", texts);

export const expectationSchema: z.ZodType<Expectation> = nonEmptyObject(
  option.object({
    state: oneOrMany(z.enum(STATES, `must be one of ${STATES.join(", ")}`)).optional(),
    text: textRule,
    status: textRule,
    data: dataRule,
    artifacts: nonEmptyObject(
      z.record(z.string(), artifact, "must be names of artifacts, each with its rules"),
    ).optional(),
    questions: z.array(question, "must be a list of all the questions, in order, or [] for none").optional(),
    maxCost: nonEmptyObject(z.record(z.string(), amount, "must name its unit: { USD: 0.05, tokens: 4000 }")).optional(),
    maxTime: duration.optional(),
    steps: namesRule,
    tools: namesRule,
    children: namesRule,
    checks: oneOrMany(withShorthand(option.object({ use: words, with: json.optional() }), "use", words)).optional(),
  }),
);
