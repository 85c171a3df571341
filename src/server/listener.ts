import { authority } from "../net/addresses.ts";
import { ErrandError } from "../protocol/errors.ts";
import { describeError } from "../telemetry/log.ts";

/** How long a closing port waits for callers to receive their last response. */
export const CLOSE_WAIT_MS = 1000;

/** How long a caller may stall, unless a setting says otherwise. */
export const CLIENT_TIMEOUT_MS = 60_000;
/** A whole request may take this many client timeouts, so that a large one gets through a slow network. */
export const REQUEST_TIMEOUT_FACTOR = 5;

/** An open port. */
export interface Listener {
  port: number;
  close(): Promise<void>;
}

export function cannotListen(host: string, port: number, flag: string, cause: unknown): ErrandError {
  const { message } = describeError(cause);
  const why = message.includes("EADDRINUSE")
    ? `the port is in use. Stop what uses it, or choose another with ${flag}`
    : `${message}. Check --host or HOST, and ${flag}`;
  return new ErrandError("CANNOT_LISTEN", `Cannot listen on ${authority(host, port)}: ${why}.`, { cause });
}
