import type { Json } from "../../protocol/json.ts";
import { restoreError } from "../failures.ts";
import type { ReplayEntry } from "../read/read-journal.ts";
import type { RecordedError } from "../records/journal.ts";
import type { History } from "./history.ts";

export type Result = Pick<ReplayEntry, "key" | "value" | "error" | "storedAt">;

export function outcomeOf({ value, error }: Result): Json | undefined {
  if (error) throw restoreError(error);
  return value;
}

/**
 * Gives results to the code in the journal's order, one at a time. New results join the end of the same queue, so the
 * first run and every replay see one order, and `Promise.race` has the same winner in each.
 *
 * A result also waits for the calls that preceded it in the earlier run, so a slow branch is not overtaken.
 */
export class Replay {
  /** How many results the code has been given. */
  position = 0;
  /** The code has been given an error. */
  sawError = false;
  readonly #history: History;
  /** The recorded results that the code has not been given, by key. */
  readonly #recorded = new Map<string, Result>();
  readonly #fresh: Result[] = [];
  /** The calls that earlier runs made, the earliest last, and the keys of those that this run has not made yet. */
  readonly #logged: { key: string; position: number }[];
  readonly #expected: Set<string>;
  /** Open waits that the code has not come back to. */
  readonly #unclaimedWaits: Set<string>;
  readonly #awaited = new Map<string, (result: Result) => void>();

  constructor(history: History, openWaits: readonly string[]) {
    const { results, retried, calls } = history;
    this.#history = history;
    for (const [at, result] of results.entries()) if (!retried.has(at)) this.#recorded.set(result.key, result);
    const placed = [...calls].flatMap(([key, { position }]) => (position === undefined ? [] : [{ key, position }]));
    this.#logged = placed.sort((a, b) => a.position - b.position).reverse();
    this.#expected = new Set(placed.map(({ key }) => key));
    this.#unclaimedWaits = new Set(openWaits);
  }

  /** The code has been through all that earlier runs did, so it may do something new. */
  get caughtUp(): boolean {
    const { results } = this.#history;
    return this.position >= results.length && this.#expected.size === 0 && this.#unclaimedWaits.size === 0;
  }

  /** The key that the journal has next, and the key that the code waits for instead. */
  get stall(): { expected: string; asked?: string } {
    const [unclaimed = ""] = this.#unclaimedWaits;
    const [asked] = this.#awaited.keys();
    return { expected: this.#overdue() ?? this.#history.results[this.position]?.key ?? unclaimed, asked };
  }

  /** The result that is next, if the code waits for it. */
  get next(): Result | undefined {
    const { results, retried } = this.#history;
    const next = retried.has(this.position) ? undefined : (results[this.position] ?? this.#fresh[0]);
    return next && this.#awaited.has(next.key) && this.#overdue() === undefined ? next : undefined;
  }

  /** Whether an earlier run made a call when it had been given this many results, or more. */
  hadCallFrom(position: number): boolean {
    const { calls, results } = this.#history;
    if (position > results.length) return false;
    return [...calls.values()].some((call) => (call.position ?? -1) >= position) || this.#hasUnloggedFrom(position);
  }

  /** Like `hadCallFrom`, for the calls that this run has not made yet. */
  expectsCallFrom(position: number): boolean {
    const isExpected = (call: { key: string; position: number }): boolean =>
      call.position >= position && this.#expected.has(call.key);
    return this.#logged.some(isExpected) || this.#hasUnloggedFrom(position);
  }

  recorded(key: string): Result | undefined {
    return this.#recorded.get(key);
  }

  /** Resolves when the operation's result is delivered. */
  await(key: string): Promise<Result> {
    this.#expected.delete(key);
    this.#unclaimedWaits.delete(key);
    return new Promise((resolve) => this.#awaited.set(key, resolve));
  }

  add(result: Result): void {
    this.#fresh.push(result);
  }

  /** Hands over the result that is `next`. */
  deliver(result: Result): void {
    const { key, error } = result;
    if (this.position++ >= this.#history.results.length) this.#fresh.shift();
    this.sawError ||= error !== undefined;
    this.#recorded.delete(key);
    this.#awaited.get(key)?.(result);
    this.#awaited.delete(key);
  }

  /** Skips the errors that a resume retries. The code does not get them, and their positions stay empty. */
  skipRetried(): void {
    while (this.#history.retried.has(this.position) && this.#overdue() === undefined) this.position++;
  }

  /** The code has yet to make a call that an earlier run had made by now. */
  get hasOverdue(): boolean {
    return this.#overdue() !== undefined;
  }

  /** Stops waiting for the overdue call, which changed code may make later, or never. */
  skipOverdue(): void {
    this.#expected.delete(this.#overdue() ?? "");
  }

  /** Ends every operation that the code waits for. */
  failAll(error: RecordedError): void {
    for (const [key, resolve] of this.#awaited) resolve({ key, error });
    this.#awaited.clear();
  }

  /** A journal may lack its calls' positions. One that the code has not made by now then counts as a later one. */
  #hasUnloggedFrom(position: number): boolean {
    const { calls, results } = this.#history;
    const keys = [...results.slice(Math.max(position, this.position)).map(({ key }) => key), ...this.#unclaimedWaits];
    return keys.some((key) => calls.get(key)?.position === undefined && !this.#awaited.has(key));
  }

  #overdue(): string | undefined {
    for (let call = this.#logged.at(-1); call && call.position <= this.position; call = this.#logged.at(-1)) {
      if (this.#expected.has(call.key)) return call.key;
      this.#logged.pop();
    }
    return undefined;
  }
}
