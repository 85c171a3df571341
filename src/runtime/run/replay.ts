import { type Json, quote } from "../../protocol/json.ts";
import type { JournalEntry, RecordedError } from "../../store/records.ts";
import { restoreError } from "../failures.ts";

export type Result = Pick<JournalEntry, "key" | "value" | "error" | "afterError">;

export function readKey(key: string): { kind: string; name: string; occurrence: number } {
  const [, kind = key, name = "", occurrence = "1"] = /^(\w+):(.*)#(\d+)$/s.exec(key) ?? [];
  return { kind, name, occurrence: Number(occurrence) };
}

export function outcomeOf({ value, error }: Result): Json | undefined {
  if (error) throw restoreError(error);
  return value;
}

/** `step:book#2` reads as `step "book" (call 2)`. */
export function describeKey(key: string): string {
  const { kind, name, occurrence } = readKey(key);
  return `${kind}${name && ` ${quote(name)}`}${occurrence === 1 ? "" : ` (call ${occurrence})`}`;
}

/**
 * Hands results to the code in the journal's order, one at a time. New results join the end of the same line,
 * so the first run and every replay see one order, and `Promise.race` has the same winner in each.
 */
export class Replay {
  /** The key of the last error that the code has been given. */
  lastError: string | undefined;
  /** The results that the code has not been given, the next one last. */
  readonly #recorded: Result[];
  readonly #recordedKeys: Set<string>;
  readonly #fresh: Result[] = [];
  /** Open waits that the code has not come back to. */
  readonly #unclaimedWaits: Set<string>;
  readonly #asked = new Map<string, (result: Result) => void>();
  readonly #occurrences = new Map<string, number>();

  constructor(recorded: readonly Result[], openWaits: readonly string[]) {
    this.#recorded = recorded.toReversed();
    this.#recordedKeys = new Set(recorded.map(({ key }) => key));
    this.#unclaimedWaits = new Set(openWaits);
  }

  /** The code has been through all that earlier runs did, so it may do something new. */
  get caughtUp(): boolean {
    return this.#recorded.length === 0 && this.#unclaimedWaits.size === 0;
  }

  /** What the record has next, and what the code waits for instead. */
  get standstill(): { expected?: string; asked?: string } {
    const [unclaimed] = this.#unclaimedWaits;
    const [asked] = this.#asked.keys();
    return { expected: this.#recorded.at(-1)?.key ?? unclaimed, asked };
  }

  /** Names the code's next operation. `recorded` says that its result is in line already. */
  ask(kind: string, name: string): { key: string; recorded: boolean; result: Promise<Result> } {
    const family = `${kind}:${name}`;
    const occurrence = (this.#occurrences.get(family) ?? 0) + 1;
    this.#occurrences.set(family, occurrence);
    const key = `${family}#${occurrence}`;
    this.#unclaimedWaits.delete(key);
    const result = new Promise<Result>((resolve) => this.#asked.set(key, resolve));
    return { key, recorded: this.#recordedKeys.delete(key), result };
  }

  add(result: Result): void {
    this.#fresh.push(result);
  }

  /** Hands over the next result if the code has asked for it. */
  deliverNext(): boolean {
    const next = this.#recorded.at(-1) ?? this.#fresh[0];
    const resolve = next && this.#asked.get(next.key);
    if (!next || !resolve) return false;
    if (!this.#recorded.pop()) this.#fresh.shift();
    this.#asked.delete(next.key);
    if (next.error) this.lastError = next.key;
    resolve(next);
    return true;
  }

  /** Ends every operation that the code waits for. */
  failAll(error: RecordedError): void {
    for (const [key, resolve] of this.#asked) resolve({ key, error });
    this.#asked.clear();
  }
}
