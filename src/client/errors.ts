import { ErrandError } from "../protocol/errors.ts";

interface ConnectionErrorOptions extends ErrorOptions {
  mayHaveArrived: boolean;
  transient?: boolean;
}

/** There was no answer from the agent: nobody listened, the connection broke, or TLS failed. */
export class ConnectionError extends ErrandError {
  override name = "ConnectionError";
  /** `false` when it is certain that the agent did not get the request. */
  readonly mayHaveArrived: boolean;
  /** Another try may succeed. */
  readonly transient: boolean;

  constructor(message: string, options: ConnectionErrorOptions) {
    super("UNREACHABLE", message, options);
    this.mayHaveArrived = options.mayHaveArrived;
    this.transient = options.transient ?? true;
  }
}

/** No Agent Card was found, or the one found offers nothing that this client can use. */
export class CardError extends ErrandError {
  override name = "CardError";

  constructor(message: string, options?: ErrorOptions) {
    super("INVALID_CARD", message, options);
  }
}
