import { inScope } from "../scope.ts";

/** The CPU time, in milliseconds, at which a turn of the event loop is too long for all else that waits for the next. */
const LONG_TURN = 50;
/** The bounds on how many messages begin in one turn. */
const FEWEST = 2;
const MOST = 128;
/** For how many milliseconds at a stretch messages give way to new connections. */
const LONGEST_PAUSE = 250;

/**
 * Lets only as many messages begin in a turn of the event loop as keep it short. The rest stand in line.
 *
 * Node accepts one connection in each turn, so a busy server would leave them in the kernel's queue, where it can
 * neither refuse a message nor see a health check. While each turn brings a connection, therefore, no message begins.
 */
export class Pacer {
  readonly #line: (() => void)[] = [];
  #allowance = MOST / 2;
  /** How many more may begin in this turn. */
  #room = this.#allowance;

  #turn: { cpuAtStart: number; connected: boolean } | undefined;
  /** When the line last moved, and the longest turn since. */
  #movedAt = 0;
  #longest = 0;

  connected(): void {
    if (!this.#turn) this.#movedAt = performance.now();
    this.#thisTurn().connected = true;
  }

  /** Gives a promise if the message must wait for it. */
  admit(): Promise<void> | undefined {
    this.#thisTurn();
    return this.#room-- > 0 ? undefined : new Promise((resolve) => this.#line.push(resolve));
  }

  #thisTurn(): { connected: boolean } {
    if (!this.#turn) {
      const turn = { cpuAtStart: cpuTime(), connected: false };
      // By CPU time, as a turn that waited for a slow disk is a reason to commit more at once, and not less.
      inScope(undefined, () => setImmediate(() => this.#endTurn(cpuTime() - turn.cpuAtStart, turn.connected)));
      this.#turn = turn;
    }
    return this.#turn;
  }

  #endTurn(length: number, connected: boolean): void {
    this.#turn = undefined;
    this.#longest = Math.max(this.#longest, length);
    if (connected && performance.now() - this.#movedAt < LONGEST_PAUSE) {
      this.#room = 0;
      this.#thisTurn();
    } else {
      this.#moveLine();
    }
  }

  #moveLine(): void {
    if (this.#longest > LONG_TURN) this.#allowance = Math.max(FEWEST, this.#allowance >> 1);
    else if (this.#line.length > 0) this.#allowance = Math.min(MOST, Math.ceil(this.#allowance * 1.25));
    this.#longest = 0;
    this.#movedAt = performance.now();
    const next = this.#line.splice(0, this.#allowance);
    this.#room = this.#allowance - next.length;
    if (next.length > 0) this.#thisTurn();
    for (const begin of next) begin();
  }
}

function cpuTime(): number {
  const { user, system } = process.cpuUsage();
  return (user + system) / 1000;
}
