/**
 * Decides who gets the free slots: the earliest waiters whose limits all have room.
 *
 * A waiter that lacks one of its two limits takes neither, so it keeps nobody from the other. That alone would starve
 * it where the two are never free at the same time. So one that has lost its turn of the rate to a later step takes
 * them one after the other: it reserves its concurrency slot, and then queues for the rate in its old place. This
 * order keeps the reservation short, as a rate's slot comes back within its period.
 */

import { NO_KEY } from "./slot-rows.ts";
import { byArrival, hasRoom, keysOf, limitsOf, type Row, type Waiters } from "./waiters.ts";

/** It bounds the size of the statement that grants them. */
const MAX_CHOSEN = 256;

interface Choice {
  chosen: Row[];
  /** Those who lose their turn of a rate to the chosen. */
  overtaken: Row[];
  /** More waiters may be ready than were read or chosen. */
  mayHaveMore: boolean;
}

/** A slot goes to a waiter only after the queues of both its limits have been read, as either may have an earlier one. */
export async function choose(waiters: Waiters, keys: readonly string[]): Promise<Choice> {
  for (let unread = keys; ; ) {
    await waiters.read(unread);
    const choice = chooseAmongRead(waiters);
    unread = keysOf(choice.chosen).filter((key) => !waiters.fronts.has(key));
    if (unread.length === 0) return choice;
  }
}

function chooseAmongRead({ fronts, taken: before }: Waiters): Choice {
  const all = [...fronts.values()];
  const byTicket = new Map(all.flatMap(({ ready }) => ready).map((row) => [row.ticket, row]));
  const taken = new Map(before);
  const chosen: Row[] = [];
  for (const row of [...byTicket.values()].sort(byArrival)) {
    if (chosen.length === MAX_CHOSEN) break;
    if (!hasRoom(row, taken)) continue;
    const limits = limitsOf(row);
    for (const { key } of limits) taken.set(key, (taken.get(key) ?? 0) + 1);
    // Past what was read of a queue, an earlier waiter may be unseen. The slots are then left for the next pass.
    if (limits.every(({ key }) => row.arrival <= (fronts.get(key)?.readUntil ?? row.arrival))) chosen.push(row);
  }

  const tickets = new Set(chosen.map(({ ticket }) => ticket));
  const overtaken = [...fronts].flatMap(([key, { first }]) => {
    const winners = chosen.filter((row) => row.limit_key === key || row.other_key === key);
    const latest = winners.at(-1)?.arrival ?? "";
    const hasLostTurn = ({ is_rate, other_key, ticket, arrival, capacity }: Row): boolean =>
      is_rate === 1 &&
      other_key !== NO_KEY &&
      !tickets.has(ticket) &&
      arrival < latest &&
      capacity <= (taken.get(key) ?? 0);
    return first.filter(hasLostTurn).slice(0, winners.length);
  });
  const mayHaveMore = chosen.length === MAX_CHOSEN || all.some(({ readUntil }) => readUntil !== undefined);
  return { chosen, overtaken, mayHaveMore };
}
