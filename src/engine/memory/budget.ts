/**
 * One memory budget for the process, over request bodies, reads of tasks, and runs with their journals. Work reserves
 * what it is about to load. If there is no room it waits, and after a while it gets a retryable error.
 */
import { getHeapStatistics } from "node:v8";
import type { Caller } from "../../protocol/caller.ts";
import type { A2AError } from "../../protocol/errors.ts";
import { unavailable } from "../../protocol/errors.ts";
import { inScope } from "../error-scope.ts";

export const NO_MEMORY = "NO_MEMORY";
const MAX_WAIT_MS = 20_000;
/** A reservation under this part of the budget is not counted, so that most requests pay nothing for it. */
const UNCOUNTED = 1 / 16_384;
/** One large reservation may take the whole budget. So a caller who has little may pass the limit, up to an overdraft. */
const SMALL_SHARE = 1 / 64;
const OVERDRAFT = 1 / 8;

/** One use may wait for another, as a request does for its run. So each can always have one reservation. */
type Use = "body" | "read" | "run" | "result";

/** What one caller has for one use. */
interface Account {
  key: string;
  held: number;
  /** In order of arrival. Each returns whether it has got its memory. */
  waiting: Set<() => boolean>;
}

class NoRoom extends Error {}

export class MemoryBudget {
  readonly limit: number;
  readonly held: Record<Use, number> = { body: 0, read: 0, run: 0, result: 0 };
  readonly #accounts = new Map<string, Account>();

  constructor(limit: number) {
    this.limit = limit;
  }

  account(use: Use, caller: Caller | undefined): Account {
    const key = JSON.stringify([use, caller?.tenant, caller?.subject]);
    const account = this.#accounts.get(key) ?? { key, held: 0, waiting: new Set() };
    this.#accounts.set(key, account);
    return account;
  }

  /** Whether a reservation may grow `from` one size `to` another. Past its first, a caller gets half of what the others leave. */
  hasRoom(use: Use, account: Account, from: number, to: number): boolean {
    if (this.held[use] === from) return true;
    const own = account.held - from;
    const { body, read, run, result } = this.held;
    const left = this.limit - (body + read + run + result - account.held);
    if (own + to <= this.limit * SMALL_SHARE && left > -this.limit * OVERDRAFT) return true;
    return own === 0 ? to <= left : own + to <= left / 2;
  }

  /** Call it after a reservation has shrunk or has stopped waiting. */
  admitWaiting(): void {
    for (const { key, held, waiting } of this.#accounts.values()) {
      let admitted = false;
      for (const admit of waiting) {
        if (!admit()) break;
        admitted = true;
      }
      if (!admitted && held === 0 && waiting.size === 0) this.#accounts.delete(key);
    }
  }
}

const PROCESS_BUDGET = new MemoryBudget(Math.floor(getHeapStatistics().heap_size_limit / 2));

/** A part of the budget, which begins empty. Its owner must close it. */
export class Reservation {
  /** Whose share it counts against. Without one, it is the server's own. */
  caller: Caller | undefined;
  readonly #use: Use;
  readonly #budget: MemoryBudget;
  #account: Account | undefined;
  #needed = 0;
  #held = 0;
  #filling = false;
  #closed = false;
  #stopWaiting: (() => void) | undefined;

  constructor(use: Use, caller?: Caller, budget = PROCESS_BUDGET) {
    this.#use = use;
    this.caller = caller;
    this.#budget = budget;
  }

  get needed(): number {
    return this.#needed;
  }

  get isEmpty(): boolean {
    return this.#held === 0;
  }

  /** Reserves more, if there is room now. */
  tryAdd(bytes: number): boolean {
    const { limit } = this.#budget;
    this.#needed += bytes;
    if (this.#needed <= Math.max(this.#held, limit * UNCOUNTED)) return true;
    if (this.#closed) return false;
    const account = this.#account ?? this.#budget.account(this.#use, this.caller);
    return (this.#held > 0 || account.waiting.size === 0) && this.#tryHold(account, this.#needed);
  }

  /** For the `load` of `fill`, which must let the error pass. */
  add(bytes: number): void {
    if (!this.tryAdd(bytes)) throw new NoRoom();
  }

  /** Reserves this much in all. */
  async waitFor(bytes: number): Promise<void> {
    this.shrinkTo(0);
    if (this.tryAdd(bytes)) return;
    if (this.#closed) throw noMemory();
    const account = this.#budget.account(this.#use, this.caller);
    await new Promise<void>((resolve, reject) => {
      const end = (): true => {
        clearTimeout(timer);
        account.waiting.delete(admit);
        this.#stopWaiting = undefined;
        resolve();
        return true;
      };
      const admit = (): boolean => this.#tryHold(account, bytes) && end();
      this.#stopWaiting = () => {
        reject(noMemory());
        end();
        this.#budget.admitWaiting();
      };
      const timer = inScope(undefined, () => setTimeout(() => this.#stopWaiting?.(), MAX_WAIT_MS));
      account.waiting.add(admit);
    });
  }

  /**
   * Calls `load`, which adds to the reservation as it goes. If it finds no room, it gives all back, waits for twice as
   * much, and starts again. Readers that waited with half a task in memory could block each other.
   */
  async fill<Value>(load: () => Promise<Value>): Promise<Value> {
    if (this.#filling) return load();
    this.#filling = true;
    try {
      for (;;) {
        this.#needed = 0;
        try {
          return await load();
        } catch (error) {
          if (!(error instanceof NoRoom)) throw error;
        }
        await this.waitFor(2 * this.#needed);
      }
    } finally {
      this.#filling = false;
      this.shrinkTo(this.#needed);
    }
  }

  shrinkTo(bytes: number): void {
    this.#needed = Math.min(this.#needed, bytes);
    if (!this.#account || bytes >= this.#held) return;
    this.#hold(this.#account, bytes > this.#budget.limit * UNCOUNTED ? bytes : 0);
    this.#budget.admitWaiting();
  }

  /** Gives all back, and fails a wait. */
  close(): void {
    this.#closed = true;
    this.#stopWaiting?.();
    this.shrinkTo(0);
  }

  #tryHold(account: Account, wanted: number): boolean {
    const bytes = Math.min(Math.ceil(wanted), this.#budget.limit);
    const hasRoom = bytes <= this.#held || this.#budget.hasRoom(this.#use, account, this.#held, bytes);
    if (hasRoom) this.#hold(account, bytes);
    return hasRoom;
  }

  #hold(account: Account, bytes: number): void {
    account.held += bytes - this.#held;
    this.#budget.held[this.#use] += bytes - this.#held;
    this.#held = bytes;
    this.#account = bytes > 0 ? account : undefined;
  }
}

/** Runs a read. Without a reservation of the caller's, it has one for as long as it takes. */
export function reading<Value>(
  given: Reservation | undefined,
  load: (memory: Reservation) => Promise<Value>,
): Promise<Value> {
  const memory = given ?? new Reservation("read");
  const loaded = memory.fill(() => load(memory));
  return given ? loaded : loaded.finally(() => memory.close());
}

export function noMemory(): A2AError {
  return unavailable("The server has no memory free for this request at the moment.", {
    metadata: { cause: NO_MEMORY },
  });
}
