/**
 * A sender retries any notification that gets no 2xx, and delays all later ones. So an error status is used only if a
 * retry can succeed. A notification that would always be refused is acknowledged and dropped.
 */
const STATUSES = {
  duplicate: 200,
  "out-of-order": 200,
  malformed: 400,
  "wrong-token": 401,
  unsigned: 401,
  forged: 401,
  altered: 401,
  stale: 401,
  // Not 410, which is final: a receiver that has restarted may be about to expect the task again.
  "unknown-task": 404,
  "wrong-method": 405,
  // A real retry has a new JWT.
  replayed: 409,
  // Errand then sends the notification again without its content.
  "too-large": 413,
  failed: 500,
  unavailable: 503,
} as const;

/** Why a notification was not handled. The message goes to the sender and to the log, and the cause only to the log. */
export class Refusal extends Error {
  readonly reason: keyof typeof STATUSES;
  readonly status: number;

  constructor(reason: keyof typeof STATUSES, message: string, options?: ErrorOptions) {
    super(message, options);
    this.reason = reason;
    this.status = STATUSES[reason];
  }
}
