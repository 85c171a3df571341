import { ErrandError } from "../protocol/errors.ts";

interface ConnectionErrorOptions extends ErrorOptions {
  /** Whether the agent may have received the request. @example false */
  mayHaveArrived: boolean;
  /** Whether a retry may succeed. Default true. @example false */
  transient?: boolean;
}

/**
 * The agent did not respond: nothing was listening, the connection broke, or TLS failed.
 *
 * @example
 * ```ts
 * if (error instanceof ConnectionError && !error.mayHaveArrived) console.error("Safe to send again.");
 * ```
 */
export class ConnectionError extends ErrandError {
  override name = "ConnectionError";
  /** `false` when it is certain that the agent did not get the request. */
  readonly mayHaveArrived: boolean;
  /** Whether a retry may succeed. */
  readonly transient: boolean;

  constructor(message: string, options: ConnectionErrorOptions) {
    super("UNREACHABLE", message, options);
    this.mayHaveArrived = options.mayHaveArrived;
    this.transient = options.transient ?? true;
  }
}

/**
 * No Agent Card was found, or the one found offers nothing that this client can use.
 *
 * @example
 * ```ts
 * if (error instanceof CardError) console.error(error.message);
 * ```
 */
export class CardError extends ErrandError {
  override name = "CardError";

  constructor(message: string, options?: ErrorOptions) {
    super("INVALID_CARD", message, options);
  }
}
