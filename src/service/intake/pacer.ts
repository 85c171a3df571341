import { inScope } from "../../engine/error-scope.ts";

/** An event loop turn that takes longer delays other work too much. */
const LONG_TURN_MS = 50;
/** The bounds on how many messages are being stored at once. */
const MIN_LIMIT = 2;
const MAX_LIMIT = 128;
/** The maximum time for which messages pause so that new connections are accepted. */
const MAX_PAUSE_MS = 250;
/** Messages that take longer to be stored, as with a slow `reply`, no longer keep others waiting. */
const SLOW_MESSAGE_MS = 250;
/** Until the queue next advances, this many messages may overtake it, if their callers have none in it. */
const MAX_OVERTAKERS = 8;

/**
 * Limits how many messages are being stored at once, to keep the event loop's turns short: the tasks of one commit all
 * begin to run in the same turn. The rest are queued.
 *
 * Node accepts one connection in each turn, so a busy server would leave connections in the kernel's queue, where it
 * can neither refuse a message nor see a health check. So no message begins while each turn brings a connection.
 */
export class Pacer {
  /** A queue for each caller. They are served in rotation. */
  readonly #queues = new Map<string, (() => void)[]>();
  #limit = MAX_LIMIT / 2;
  /** How many more may begin in this turn. */
  #room = this.#limit;
  #overtakers = 0;

  /** The messages that have begun and are not stored yet. */
  #pending = { count: 0, since: 0 };
  /** One has been stored since the limit was last changed. */
  #progressed = false;
  #timer: NodeJS.Timeout | undefined;

  #turn: { startedAt: number; connected: boolean } | undefined;
  /** When the queue last advanced, and the longest turn since. */
  #movedAt = 0;
  #maxTurnMs = 0;

  connected(): void {
    if (!this.#turn) this.#movedAt = performance.now();
    this.#thisTurn().connected = true;
  }

  /** Returns a promise if the message must wait. */
  admit(caller: string): Promise<void> | undefined {
    this.#thisTurn();
    if (this.#room-- > 0) return undefined;
    if (this.#queues.size > 0 && !this.#queues.has(caller) && this.#overtakers++ < MAX_OVERTAKERS) return undefined;
    const queue = this.#queues.get(caller) ?? [];
    this.#queues.set(caller, queue);
    return new Promise((resolve) => queue.push(resolve));
  }

  /** Call it when a message begins. Returns the function to call when it has been stored or refused. */
  begin(): () => void {
    const pending = this.#pending;
    if (pending.count++ === 0) pending.since = performance.now();
    return () => {
      pending.count--;
      this.#progressed = true;
      this.#thisTurn();
    };
  }

  #thisTurn(): { connected: boolean } {
    if (!this.#turn) {
      const turn = { startedAt: performance.now(), connected: false };
      inScope(undefined, () => setImmediate(() => this.#endTurn(performance.now() - turn.startedAt, turn.connected)));
      this.#turn = turn;
    }
    return this.#turn;
  }

  #endTurn(length: number, connected: boolean): void {
    this.#turn = undefined;
    this.#maxTurnMs = Math.max(this.#maxTurnMs, length);
    if (connected && performance.now() - this.#movedAt < MAX_PAUSE_MS) {
      this.#room = 0;
      this.#thisTurn();
    } else {
      this.#admitWaiting();
    }
  }

  #admitWaiting(): void {
    if (this.#pending.count > 0 && performance.now() - this.#pending.since >= SLOW_MESSAGE_MS) {
      this.#pending = { count: 0, since: 0 };
      this.#progressed = true;
    }
    if (this.#maxTurnMs > LONG_TURN_MS) this.#limit = Math.max(MIN_LIMIT, this.#limit >> 1);
    else if (this.#queues.size > 0 && this.#progressed)
      this.#limit = Math.min(MAX_LIMIT, Math.ceil(this.#limit * 1.25));
    this.#maxTurnMs = 0;
    this.#overtakers = 0;
    this.#progressed = false;
    this.#room = this.#limit - this.#pending.count;
    this.#movedAt = performance.now();
    const next: (() => void)[] = [];
    // A caller that is set again goes to the end, and this loop comes to it again.
    for (const [caller, queue] of this.#queues) {
      if (next.length >= this.#room) break;
      next.push(queue.shift() as () => void);
      this.#queues.delete(caller);
      if (queue.length > 0) this.#queues.set(caller, queue);
    }
    this.#room -= next.length;
    clearTimeout(this.#timer);
    if (next.length > 0) this.#thisTurn();
    else if (this.#queues.size > 0) this.#timer = setTimeout(() => this.#thisTurn(), SLOW_MESSAGE_MS);
    for (const begin of next) begin();
  }
}
