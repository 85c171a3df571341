import type { Alternative } from "./parcels.ts";

/** A fake carrier API, which makes one booking for each idempotency key. */
export const carrier = {
  bookings: new Map<string, Alternative & { parcel: string; reference: string }>(),

  /** Returns the booking's reference. */
  book(parcel: string, alternative: Alternative, idempotencyKey: string): string {
    const reference = `BK-${idempotencyKey.slice(0, 8).toUpperCase()}`;
    if (!this.bookings.has(idempotencyKey)) this.bookings.set(idempotencyKey, { ...alternative, parcel, reference });
    return reference;
  },
};
