const MAX_EXPONENT = 30;

/**
 * Exponential backoff: the wait after failed attempt number `attempt`, counted from 1. It starts at `firstMs` and
 * doubles up to `maxMs`. Jitter makes it up to a quarter shorter, so that callers that failed together do not retry
 * together.
 */
export function backoffMs(attempt: number, firstMs: number, maxMs: number): number {
  const doubled = firstMs * 2 ** Math.min(attempt - 1, MAX_EXPONENT);
  return Math.round(Math.min(doubled, maxMs) * (1 - Math.random() / 4));
}
