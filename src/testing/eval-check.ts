import type { Json } from "../protocol/json.ts";
import type { Result } from "../protocol/result.ts";

/**
 * What a check of `errand eval` is given: one run of a case, up to the place of the check.
 *
 * @example
 * ```ts
 * export const short = ({ result }: EvalRun) => result.text.length < 200 || "The answer is too long.";
 * ```
 */
export interface EvalRun {
  /** The case's name. */
  name: string;
  /** The last task or reply. */
  result: Result;
  /** The text of each message and answer that was sent. */
  sent: string[];
  questions: { name?: string; text: string }[];
  /** By currency, and `tokens`. */
  cost: Record<string, number>;
  /** Real milliseconds. */
  ms: number;
  /** What ran in all the agents of a local chain. Absent for an agent at a URL. */
  chain?: Record<"steps" | "tools" | "children", { agent: string; name: string }[]>;
  /** The check's `with` in the cases' file. */
  options: Json | undefined;
  /** Aborted when the case times out. */
  signal: AbortSignal;
  /**
   * Records and replays `call` like a model call. `prompt` is all that decides its result.
   *
   * @example
   * ```ts
   * const verdict = await recorded(prompt, async () => (await generateText({ model, prompt })).text);
   * ```
   */
  recorded<Value>(prompt: Json, call: () => Promise<Value>): Promise<Value>;
}

/**
 * A check of `errand eval`. It passes by returning `true`. It fails by returning `false` or the reason, or by throwing.
 *
 * @example
 * ```ts
 * export const polite: EvalCheck = ({ result }) => /sorry/i.test(result.text) || "It does not apologize.";
 * ```
 */
export type EvalCheck = (run: EvalRun) => boolean | string | Promise<boolean | string>;
