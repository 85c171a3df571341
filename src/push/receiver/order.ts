import { hash } from "node:crypto";
import type { NotificationClaims } from "../../protocol/push.ts";
import { isTerminal } from "../../protocol/states.ts";
import { statusOf } from "../../protocol/stream-order.ts";
import type { StreamResponse } from "../../protocol/types.ts";
import { Refusal } from "./refusal.ts";

const MAX_CONFIGS = 16;
const MAX_DIGESTS = 8;

export interface Delivery {
  event: StreamResponse;
  body: Uint8Array;
  /** Absent if it is unsigned. */
  claims?: NotificationClaims;
}

type Verdict = [repeated: boolean, late: boolean];

/** Detects duplicate and out-of-order notifications for one task. */
export class DeliveryOrder {
  ended = false;
  /** The last `seq` of each config. Each config has its own delivery queue, so one may be ahead of another. */
  readonly #seqs = new Map<string, number>();
  /** Unsigned notifications have no `seq`, so they are compared by body digest and timestamp. */
  #digests: string[] = [];
  #latest = -Infinity;

  /** Throws if the delivery is a duplicate or out of order. */
  check(delivery: Delivery): void {
    const [repeated, late] = delivery.claims ? this.#checkSigned(delivery.claims) : this.#checkUnsigned(delivery);
    if (repeated) throw new Refusal("duplicate", "The notification has been handled before.");
    if (late) throw new Refusal("out-of-order", "A later notification has been handled, so this one is dropped.");
  }

  record({ event, body, claims }: Delivery): void {
    const status = statusOf(event);
    this.ended ||= status !== undefined && isTerminal(status.state);
    if (claims) {
      this.#seqs.delete(claims.configId);
      const [oldest = ""] = this.#seqs.set(claims.configId, claims.seq).keys();
      if (this.#seqs.size > MAX_CONFIGS) this.#seqs.delete(oldest);
    } else {
      this.#digests = [...this.#digests, digestOf(body)].slice(-MAX_DIGESTS);
      this.#latest = Date.parse(status?.timestamp ?? "") || this.#latest;
    }
  }

  #checkSigned({ configId, seq }: NotificationClaims): Verdict {
    const last = this.#seqs.get(configId) ?? -1;
    return [seq === last, seq < last];
  }

  #checkUnsigned({ event, body }: Delivery): Verdict {
    const status = statusOf(event);
    // A status without a timestamp may really occur again, and two consecutive chunks may be equal.
    const comparable = status?.timestamp ? this.#digests : event.artifactUpdate?.append ? [] : this.#digests.slice(-1);
    const repeated = comparable.includes(digestOf(body));
    // Always accept a task's first terminal status, even from a replica whose clock is behind.
    if (status && isTerminal(status.state) && !this.ended) return [repeated, false];
    const revives = this.ended && status !== undefined && !isTerminal(status.state);
    return [repeated, revives || Date.parse(status?.timestamp ?? "") < this.#latest];
  }
}

function digestOf(body: Uint8Array): string {
  return hash("sha256", body, "base64");
}
