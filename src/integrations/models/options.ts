/** The options that the adapters of all model frameworks share. */
import { z } from "zod";
import type { AgentDefinition, Duration, QuestionOptions, RetryOptions, StepLimits } from "../../index.ts";
import { amount } from "../../protocol/delegation.ts";
import { type ErrandError, invalidOptions } from "../../protocol/errors.ts";
import { flag, must, struct, text } from "../../protocol/fields.ts";
import * as option from "../../protocol/options.ts";

/** For a million tokens. @example { currency: "USD", input: 1.25, cachedInput: 0.125, output: 10 } */
export interface Prices {
  currency: string;
  input: number;
  /** For input that the provider reads from its cache. Default: as `input`. */
  cachedInput?: number;
  output: number;
}

/** `concurrency` and `rate` are for the step of each model call. */
export interface LoopOptions extends StepLimits {
  /** Without it only tokens are counted. A function gets the model's id. @example { currency: "USD", input: 1, output: 5 } */
  prices?: Prices | ((model: string) => Prices);
  /** Further attempts of a model call, after a 429, a 5xx or a broken connection. Default 6. @example 2 */
  retries?: number;
  /** The wait before the first of those, unless the provider names one. Default 1 s. @example "5s" */
  backoff?: Duration;
  /** For each attempt of a model call. Default 10 minutes. @example "2m" */
  callTimeout?: Duration;
  /** For the step of each tool call. By default a tool's error goes to the model at once. @example { timeout: "30s" } */
  toolSteps?: RetryOptions & StepLimits;
  /** For the question that a tool's approval asks. @example { scope: "managers", timeout: "3d" } */
  approval?: Omit<QuestionOptions, "signal">;
  /** What the caller gets beside the text. Default neither. @example { reasoning: true, toolResults: true } */
  show?: { reasoning?: boolean; toolResults?: boolean };
  /** The artifact that the text streams to. With `false` it stays private. Default "answer". @example "draft" */
  artifact?: string | false;
}

export interface ModelAgentOptions extends LoopOptions, Omit<AgentDefinition, "run" | "turns" | "standIn"> {
  /** The model gets the caller's corrections between its calls. Default true. @example false */
  steerable?: boolean;
  /** Default "queue", so that each turn sees the one before it. @example "interrupt" */
  overlap?: AgentDefinition["overlap"];
  /**
   * How much of the context's earlier turns the model gets. Default 20 turns and about 50,000 tokens. A turn that does
   * not fit is given without its tool calls and files.
   * @example { turns: 5, tokens: 10_000 }
   */
  memory?: false | { turns?: number; tokens?: number };
}

const pricesSchema = option.object({
  currency: text.regex(/^[a-z]{3}$/i, 'must be a currency\'s code, such as "USD"'),
  input: amount,
  cachedInput: amount.optional(),
  output: amount,
});

const loopSchema = option.object({
  prices: z.unknown().optional(),
  retries: option.count(0).default(6),
  backoff: option.duration.default(1000),
  callTimeout: option.duration.default(600_000),
  ...option.stepLimits,
  toolSteps: option
    .object({
      retries: option.count(0).optional(),
      retryIf: option.callback.optional(),
      backoff: option.duration.optional(),
      timeout: option.duration.optional(),
      ...option.stepLimits,
    })
    .optional(),
  approval: option
    .object({
      timeout: option.duration.optional(),
      escalate: z.unknown().optional(),
      scope: option.scope.optional(),
      self: flag.optional(),
      notify: option.callback.optional(),
    })
    .optional(),
  show: option.object({ reasoning: flag.default(false), toolResults: flag.default(false) }).prefault({}),
  artifact: z.union([option.name, z.literal(false)], must("a name or false")).default("answer"),
});

const memorySchema = option.object({ turns: option.count(1).default(20), tokens: option.count(1).default(50_000) });

export type LoopSettings = Omit<z.output<typeof loopSchema>, "prices" | "toolSteps" | "approval"> &
  Pick<LoopOptions, "toolSteps" | "approval"> & { pricesOf(model: string): Prices | undefined };

export type MemorySettings = false | z.output<typeof memorySchema>;

export type AgentSettings = LoopSettings & { memory: MemorySettings; isSteerable: boolean };

/** Returns the checked options, and the rest of `given`. `what` names their owner in an error. */
export function readLoopOptions<Given extends LoopOptions>(
  given: Given,
  what: string,
): [LoopSettings, Omit<Given, keyof LoopOptions>] {
  option.parse(struct, given, what);
  const { prices, retries, backoff, callTimeout, concurrency, rate, toolSteps, approval, show, artifact, ...rest } =
    given;
  const own = { retries, backoff, callTimeout, concurrency, rate, toolSteps, approval, show, artifact };
  const parsed = option.parse(loopSchema, own, what);
  const check = (one: unknown): Prices =>
    option.parse(option.object({ prices: pricesSchema }), { prices: one }, what).prices;
  const fixed = typeof prices === "function" || prices === undefined ? undefined : check(prices);
  const pricesOf = (model: string): Prices | undefined => (typeof prices === "function" ? check(prices(model)) : fixed);
  return [{ ...parsed, toolSteps, approval, pricesOf }, rest];
}

/** The same for a whole agent. The rest is its definition, and perhaps the framework's own settings. */
export function readAgentOptions<Given extends ModelAgentOptions>(
  given: Given,
  what: string,
): [AgentSettings, Omit<Given, keyof LoopOptions | "memory">] {
  const [settings, rest] = readLoopOptions(given, what);
  const { memory = {}, steerable = true, overlap = "queue", ...others } = rest as Given;
  const definition: object = { ...others, steerable, overlap };
  const { prices } = given;
  const isCounted = (unit: string): boolean =>
    typeof prices === "function" || prices?.currency.toUpperCase() === unit.toUpperCase();
  const units = Object.keys(given.budget ?? {}).filter((unit) => unit !== "tokens");
  const [currency] = units.some(isCounted) ? [] : units;
  if (currency !== undefined) {
    const fix = `Add prices: { currency: "${currency}", input: …, output: … }, for a million tokens.`;
    throw invalidOptions(`${what} has a budget in ${currency}, which no model call would count towards. ${fix}`);
  }
  const bounds = memory && option.parse(option.object({ memory: memorySchema }), { memory }, what).memory;
  return [
    { ...settings, memory: bounds, isSteerable: steerable },
    definition as Omit<Given, keyof LoopOptions | "memory">,
  ];
}

/** For a framework's setting that Errand refuses. */
export function notDurable(what: string, setting: string, why: string): ErrandError {
  return invalidOptions(`${what} cannot be durable with ${setting}: ${why}.`);
}
