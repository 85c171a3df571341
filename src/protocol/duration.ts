import { ErrandError } from "./errors.ts";
import { quote } from "./json.ts";

/** Milliseconds, or text such as `"250ms"`, `"90s"`, `"15m"`, `"4h"`, `"3d"` or `"1h30m"`. */
export type Duration = number | string;

const UNITS: Record<string, number> = { d: 86_400_000, h: 3_600_000, m: 60_000, s: 1000, ms: 1 };
const TERM = /(\d{1,15}(?:\.\d{1,9})?) ?(ms|s|m|h|d) ?/gy;
/** A hundred years, which keeps every deadline a valid date. */
const MAX_DURATION_MS = 36_500 * 86_400_000;

/** The longest delay that `setTimeout` accepts. With a longer one it fires at once. */
export const MAX_TIMER_MS = 2 ** 31 - 1;

export const DURATION_HINT = 'must be milliseconds or text such as "90s", "4h" or "3d", of at most 100 years';

/** Converts a duration to milliseconds. `undefined` if it is not a valid duration. */
export function readDuration(duration: unknown): number | undefined {
  const ms = typeof duration === "string" ? readText(duration.trim().toLowerCase()) : duration;
  return typeof ms === "number" && ms >= 0 && ms <= MAX_DURATION_MS ? Math.round(ms) : undefined;
}

function readText(text: string): number | undefined {
  if (/^\d+$/.test(text)) return Number(text);
  let ms = 0;
  let read = 0;
  for (const [term, amount, unit = ""] of text.matchAll(TERM)) {
    ms += Number(amount) * (UNITS[unit] ?? Number.NaN);
    read += term.length;
  }
  return read > 0 && read === text.length ? ms : undefined;
}

/** Converts a duration to milliseconds. If it is invalid, throws an error that names the setting `what`. */
export function parseDuration(duration: Duration, what: string): number {
  const ms = readDuration(duration);
  if (ms !== undefined) return ms;
  const given = typeof duration === "object" && duration !== null ? "an object" : quote(String(duration));
  throw new ErrandError("INVALID_DURATION", `${what} is ${given}, but ${DURATION_HINT}.`);
}

/** Formats a duration in the largest unit that divides it exactly: `4h`, `90s`. */
export function formatDuration(ms: number): string {
  const [unit, size] = Object.entries(UNITS).find(([, size]) => ms >= size && ms % size === 0) ?? ["ms", 1];
  return `${ms / size}${unit}`;
}
