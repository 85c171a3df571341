import { Reservation } from "../engine/memory/budget.ts";
import type { Caller } from "../protocol/caller.ts";

/** What one request has of the memory budget: for its body, and for what it reads to answer. */
export class RequestMemory {
  readonly body = new Reservation("body");
  readonly read = new Reservation("read");

  countAgainst(caller: Caller): void {
    this.body.caller = this.read.caller = caller;
  }

  /** Call it when what was read has been turned into this many characters or bytes, which are all that is still needed. */
  sending(length: number): void {
    this.read.shrinkTo(2 * length);
  }

  close(): void {
    this.body.close();
    this.read.close();
  }
}
