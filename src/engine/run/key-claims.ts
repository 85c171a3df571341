/** Gives each call of a run its key: that of the same operation in an earlier run, or else the next free one. */
import type { CallRecord } from "../records/journal.ts";
import type { History } from "./history.ts";
import { type KeyParts, readKey, writeKey } from "./keys.ts";

export interface Request extends Omit<KeyParts, "occurrence"> {
  /** A digest of the content of a question, a delegation or a whole artifact. */
  digest?: string;
}

interface Claim {
  key: string;
  /** The input that is part of the key. */
  input: string | undefined;
  /** An earlier run used that key. */
  isKnown: boolean;
}

export class KeyClaims {
  readonly #history: History;
  /** The keys that earlier runs used and this one has not. */
  readonly #unclaimed: Set<string>;
  readonly #claimed = new Set<string>();
  /** By kind, name and input: the lowest occurrence that may be free. */
  readonly #occurrences = new Map<string, number>();
  /** By group: the keys that were logged with that content, the first one last. */
  readonly #byContent = new Map<string, string[]>();
  /** The position of the first error that a resume retries. */
  readonly #firstRetried: number;
  /** The names of steps that have an input now, and were matched to a record that has none. */
  readonly #givenInput = new Set<string>();
  /** Logged keys that were skipped because a call came too early for them. */
  readonly #skipped = new Set<string>();

  constructor(history: History, openWaits: readonly string[]) {
    const { calls, results, unplaced, retried } = history;
    this.#history = history;
    this.#unclaimed = new Set([...calls.keys(), ...results.map(({ key }) => key), ...unplaced.keys(), ...openWaits]);
    this.#firstRetried = [...retried].reduce((a, b) => Math.min(a, b), Infinity);
    const withContent = [...calls].flatMap(([key, call]) => (call.digest ? { key, call, parts: readKey(key) } : []));
    for (const { key, call, parts } of withContent.sort((a, b) => b.parts.occurrence - a.parts.occurrence)) {
      for (const digest of new Set([call.digest, call.accepted ?? call.digest])) {
        const id = groupId({ ...parts, digest });
        const keys = this.#byContent.get(id) ?? [];
        keys.push(key);
        this.#byContent.set(id, keys);
      }
    }
  }

  /** How many operations of earlier runs the code has not called. */
  get unclaimed(): number {
    return this.#unclaimed.size;
  }

  /** `position` is how many results the code has been given. */
  claim(given: Request, position: number): Claim {
    const request = this.#recordedWithoutInput(given, position) ?? given;
    if (request !== given) this.#givenInput.add(given.name);
    const key = this.#keyByContent(request, position) ?? this.#nextKey(request, position);
    this.#claimed.add(key);
    return { key, input: request.input, isKnown: this.#unclaimed.delete(key) };
  }

  /** Whether the call that this unclaimed key was for may have been given another key. */
  mayBeMisplaced(key: string): boolean {
    return this.#skipped.has(key) || this.#givenInput.has(readKey(key).name);
  }

  /** A step may be given an `input` after it was recorded with none. It is then still matched by its order. */
  #recordedWithoutInput(request: Request, position: number): Request | undefined {
    if (request.input === undefined || this.#unclaimed.size === 0) return undefined;
    if (this.#unclaimed.has(this.#nextKey(request, position))) return undefined;
    const plain = { ...request, input: undefined };
    const key = this.#nextKey(plain, position);
    return this.#unclaimed.has(key) && !hasMoved(this.#history.calls.get(key), position) ? plain : undefined;
  }

  #keyByContent(request: Request, position: number): string | undefined {
    const keys = request.digest === undefined ? undefined : this.#byContent.get(groupId(request));
    while (keys && this.#claimed.has(keys.at(-1) ?? "")) keys.pop();
    return keys?.findLast((key) => this.#isFree(key, position));
  }

  #nextKey({ kind, name, input }: Request, position: number): string {
    const family = writeKey({ kind, name, input, occurrence: 0 });
    let lowest: number | undefined;
    for (let occurrence = this.#occurrences.get(family) ?? 1; ; occurrence++) {
      const key = writeKey({ kind, name, input, occurrence });
      if (this.#claimed.has(key)) continue;
      lowest ??= occurrence;
      if (!this.#isFree(key, position)) continue;
      this.#occurrences.set(family, lowest);
      return key;
    }
  }

  /** A race may end differently when a resume retries an error. The calls after it must not take a later call's key. */
  #isFree(key: string, position: number): boolean {
    if (this.#claimed.has(key)) return false;
    if (position <= this.#firstRetried) return true;
    const { position: logged = 0, earliest = logged } = this.#history.calls.get(key) ?? {};
    if (earliest > position) this.#skipped.add(key);
    return earliest <= position;
  }
}

/** Equal for alike calls, which only their order tells apart. */
export function groupId({ kind, name, input, digest }: Request): string {
  return writeKey({ kind, name, input: input ?? digest, occurrence: 0 });
}

/** Whether a call comes at a position at which the earlier run could not have made it. */
export function hasMoved(logged: CallRecord | undefined, position: number): boolean {
  if (logged?.position === undefined) return false;
  return position > logged.position || position < (logged.earliest ?? logged.position);
}
