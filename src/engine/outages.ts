import { setTimeout as delay } from "node:timers/promises";
import { A2AError } from "../protocol/errors.ts";

export const OUTAGE_RETRY_MS = 500;
/** How long a shutdown waits for the writes that release its tasks. */
export const SHUTDOWN_WRITE_WAIT_MS = 2000;

export function isUnavailable(error: unknown): boolean {
  return error instanceof A2AError && error.code === "UNAVAILABLE";
}

/**
 * Retries while the store is unavailable, until `stopped`. This keeps an outage from looking like the agent's failure.
 */
export async function retryWhileUnavailable<Value>(use: () => Promise<Value>, stopped: () => boolean): Promise<Value> {
  for (;;) {
    try {
      return await use();
    } catch (error) {
      if (!isUnavailable(error) || stopped()) throw error;
      await delay(OUTAGE_RETRY_MS, undefined, { ref: false });
    }
  }
}
