import { Reservation } from "../engine/memory/budget.ts";
import type { Caller } from "../protocol/caller.ts";

/** One request's share of the memory budget: for its body, and for what it reads from the store. */
export class RequestMemory {
  readonly body = new Reservation("body");
  readonly read = new Reservation("read");

  countAgainst(caller: Caller): void {
    this.body.caller = this.read.caller = caller;
  }

  /** Shrinks the reservation to the serialized response, which has `length` characters or bytes. */
  sending(length: number): void {
    this.read.shrinkTo(2 * length);
  }

  close(): void {
    this.body.close();
    this.read.close();
  }
}
