/** The extension by which a chain of agents shares its limits, its trace and its cost. */

import { z } from "zod";
import type { AgentCard } from "./card-types.ts";
import { invalidParams } from "./errors.ts";
import { extensionOf } from "./extensions.ts";
import { flag, must, text, violationsOf } from "./fields.ts";
import { isObject, type JsonObject } from "./json.ts";

export const DELEGATION_EXTENSION = "urn:errand:delegation:v1";

/** The `metadata.code` of the error with which an agent refuses to resume a child. */
export const NOT_RESUMABLE = "NOT_RESUMABLE";

/** Whether the agent can resume the earlier child task that a message names in `resumes`. */
export function canResume(card: AgentCard): boolean {
  return extensionOf(card, DELEGATION_EXTENSION)?.params?.resumes === true;
}

/** Whether the agent supports `bindSkill`, which makes it run only the skill that the message names. */
export function bindsSkill(card: AgentCard): boolean {
  return extensionOf(card, DELEGATION_EXTENSION)?.params?.bindsSkill === true;
}

/** A caller with this scope is trusted to name, in `relayedFrom`, who answered a question or canceled a task. */
export const RELAY_SCOPE = "errand:relay";

export const MAX_REQUESTERS = 64;

/** Totals by unit: a currency's code, or "tokens". For example `{ USD: 0.12, tokens: 3400 }`. */
export type Cost = Record<string, number>;

const MAX_UNITS = 16;
const amountRule = must("a number that is 0 or more");
export const amount = z.number(amountRule).min(0, amountRule).max(Number.MAX_SAFE_INTEGER, amountRule);

export const costSchema: z.ZodType<Cost> = z
  .record(text, amount, must('an object such as { "USD": 5, "tokens": 100000 }'))
  .refine(
    (cost) =>
      Object.keys(cost).length <= MAX_UNITS && Object.keys(cost).every((unit) => /^([A-Z]{3}|tokens)$/.test(unit)),
    `must have as its keys "tokens" and currency codes in capitals, at most ${MAX_UNITS}`,
  );

const name = text.min(1, "must not be empty").max(1024, "must have at most 1024 characters");

const termsSchema = z
  .object(
    {
      parent: z.object({ taskId: name, agent: name }, must("an object with a taskId and an agent")),
      traceparent: text.regex(/^00-[\da-f]{32}-[\da-f]{16}-[\da-f]{2}$/, "must be a W3C traceparent"),
      tracestate: text.regex(/^[ -~]{0,512}$/, "must be a W3C tracestate"),
      timeoutMs: amount,
      budget: costSchema,
      depthLeft: amount.int(must("a whole number")),
      relayedFrom: name,
      resumes: name,
      bindSkill: flag,
      requesters: z.array(name, must("an array of digests")).max(MAX_REQUESTERS, `must have at most ${MAX_REQUESTERS}`),
    },
    must("an object"),
  )
  .partial();

/**
 * The delegation settings that a caller sends in the metadata of a message or a cancel request. Only `relayedFrom`
 * could grant a permission, so it is the only field that is verified.
 */
export type Terms = z.output<typeof termsSchema>;

/** `where` is the path of `metadata` in the request. */
export function readTerms(metadata: JsonObject | undefined, where: string): Terms | undefined {
  const given = metadata?.[DELEGATION_EXTENSION];
  if (given == null) return undefined;
  const { data, error } = termsSchema.safeParse(given);
  if (!error) return data;
  const place = `${where}[${JSON.stringify(DELEGATION_EXTENSION)}]`;
  throw invalidParams(
    ...violationsOf(error).map(({ field, description }) => ({
      field: field ? `${place}.${field}` : place,
      description,
    })),
  );
}

/** The total cost that an agent reports in this metadata. `undefined` if it is missing or invalid. */
export function reportedCost(metadata: JsonObject | undefined): Cost | undefined {
  const report = metadata?.[DELEGATION_EXTENSION];
  return isObject(report) ? costSchema.safeParse(report.cost).data : undefined;
}

/** Rounds away floating-point error, so that ten costs of 0.1 do not exceed a budget of 1. */
function roundAmount(value: number): number {
  return Number(value.toFixed(9));
}

export function plus(a: Cost, b: Cost): Cost {
  return Object.fromEntries(
    Object.keys({ ...a, ...b }).map((unit) => [unit, roundAmount((a[unit] ?? 0) + (b[unit] ?? 0))]),
  );
}

/** Subtracts `b` from `a`. The result has only the units of `a`, and is never below 0. */
export function minus(a: Cost, b: Cost = {}): Cost {
  return Object.fromEntries(
    Object.entries(a).map(([unit, value]) => [unit, Math.max(0, roundAmount(value - (b[unit] ?? 0)))]),
  );
}

export function tighter(a: Cost | undefined, b: Cost | undefined): Cost | undefined {
  if (!a || !b) return a ?? b;
  return Object.fromEntries(
    Object.keys({ ...a, ...b }).map((unit) => [unit, Math.min(a[unit] ?? Infinity, b[unit] ?? Infinity)]),
  );
}

/** Describes how `spent` exceeds the budget. `undefined` if it is within the budget. */
export function overrun(spent: Cost = {}, budget: Cost = {}): string | undefined {
  const [unit, limit] = Object.entries(budget).find(([one, max]) => (spent[one] ?? 0) > max) ?? [];
  return unit && `it has spent ${spent[unit]} ${unit} of a budget of ${limit}`;
}

export function withoutTerms(metadata: JsonObject | undefined): JsonObject | undefined {
  const { [DELEGATION_EXTENSION]: _, ...rest } = metadata ?? {};
  return Object.keys(rest).length > 0 ? rest : undefined;
}

/**
 * The skill of a message that is sent to a `standIn` agent and names no skill: the child may run any skill for it. No
 * card lists this id.
 */
export const ANY_SKILL = "*";

/** Whether the card has the delegation extension, as that of every Errand agent does. */
export function takesTerms(card: AgentCard): boolean {
  return extensionOf(card, DELEGATION_EXTENSION) !== undefined;
}
