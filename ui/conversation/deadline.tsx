import { Clock } from "lucide-react";
import type { ReactNode } from "react";
import { Badge } from "../components/basics.tsx";
import { useNow } from "../components/clock.ts";
import { formatTime } from "../components/format.ts";

const URGENT_MS = 5 * 60_000;
const SOON_MS = 60 * 60_000;
const UNITS = [
  ["day", 86_400_000, 2],
  ["hour", 3_600_000, 2],
  ["minute", 60_000, 2],
  ["second", 1000, 0],
] as const;

/** `skew` is how many milliseconds the server's clock is ahead of the browser's. */
export function Deadline({ at, skew = 0 }: { at: string; skew?: number }): ReactNode {
  const left = Date.parse(at) - useNow() - skew;
  if (Number.isNaN(left)) return null;
  const [unit, ms] = UNITS.find(([, length, min]) => left >= length * min) ?? UNITS[3];
  const words =
    left > 0 ? `Due ${new Intl.RelativeTimeFormat("en").format(Math.round(left / ms), unit)}` : "Past its deadline";
  return (
    <Badge tone={left < URGENT_MS ? "bad" : left < SOON_MS ? "warn" : "plain"}>
      <Clock aria-hidden />
      <time dateTime={at} aria-live="off">
        {words} · {formatTime(at)}
      </time>
    </Badge>
  );
}
