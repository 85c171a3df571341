import { inScope } from "../../engine/error-scope.ts";

/** An event loop turn that takes longer delays other work too much. */
const LONG_TURN_MS = 50;
/** The bounds on how many messages begin in one event loop turn. */
const MIN_PER_TURN = 2;
const MAX_PER_TURN = 128;
/** The maximum time for which messages pause so that new connections are accepted. */
const MAX_PAUSE_MS = 250;

/**
 * Limits how many messages begin in each event loop turn, to keep turns short. The rest are queued.
 *
 * Node accepts one connection in each turn, so a busy server would leave connections in the kernel's queue, where it
 * can neither refuse a message nor see a health check. So no message begins while each turn brings a connection.
 */
export class Pacer {
  readonly #queue: (() => void)[] = [];
  #allowance = MAX_PER_TURN / 2;
  /** How many more may begin in this turn. */
  #room = this.#allowance;

  #turn: { startedAt: number; connected: boolean } | undefined;
  /** When the queue last advanced, and the longest turn since. */
  #movedAt = 0;
  #maxTurnMs = 0;

  connected(): void {
    if (!this.#turn) this.#movedAt = performance.now();
    this.#thisTurn().connected = true;
  }

  /** Returns a promise if the message must wait. */
  admit(): Promise<void> | undefined {
    this.#thisTurn();
    return this.#room-- > 0 ? undefined : new Promise((resolve) => this.#queue.push(resolve));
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
    if (this.#maxTurnMs > LONG_TURN_MS) this.#allowance = Math.max(MIN_PER_TURN, this.#allowance >> 1);
    else if (this.#queue.length > 0) this.#allowance = Math.min(MAX_PER_TURN, Math.ceil(this.#allowance * 1.25));
    this.#maxTurnMs = 0;
    this.#movedAt = performance.now();
    const next = this.#queue.splice(0, this.#allowance);
    this.#room = this.#allowance - next.length;
    if (next.length > 0) this.#thisTurn();
    for (const begin of next) begin();
  }
}
