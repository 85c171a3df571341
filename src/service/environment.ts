import type { DelegationEnvironment } from "../features/delegation/lease.ts";
import type { Outbox } from "../features/webhooks/outbox.ts";
import type { PushEvents } from "../features/webhooks/records.ts";
import type { Access } from "./access.ts";
import type { Throttle } from "./intake/throttle.ts";

/** What the A2A operations and the operator's actions share. */
export interface ServiceEnvironment extends DelegationEnvironment {
  access: Access;
  outbox: Outbox;
  throttle?: Throttle;
  pushEvents: PushEvents;
}
