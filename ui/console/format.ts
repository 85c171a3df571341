import type { Person, ServerView } from "../../src/operator/views.ts";
import type { Cost } from "../../src/protocol/delegation.ts";
import type { Tone } from "../components/basics.tsx";

const UNITS = [
  ["d", 86_400_000],
  ["h", 3_600_000],
  ["min", 60_000],
  ["s", 1000],
] as const;

/** Formats a duration in at most `maxUnits` units: "20 ms", "1.5 s", "3 min 20 s", "1 d 2 h". */
export function duration(ms: number, maxUnits: 1 | 2 = 2): string {
  if (ms < 1) return "<1 ms";
  if (ms < 999.5) return `${Math.round(ms)} ms`;
  if (ms < 59_950) return `${Number((ms / 1000).toFixed(ms < 10_000 ? maxUnits : maxUnits - 1))} s`;
  let left = Math.round(ms / 1000) * 1000;
  const amounts = UNITS.filter(([, length]) => left >= length)
    .slice(0, maxUnits)
    .map(([unit, length]) => {
      const amount = Math.floor(left / length);
      left -= amount * length;
      return amount > 0 ? `${amount} ${unit}` : "";
    });
  return amounts.join(" ").trim();
}

/** Milliseconds from `start` to `end`, or to `now` if there is no end. */
export function lengthOf(start: string, end: string | undefined, now: number): number {
  return (end ? Date.parse(end) : now) - Date.parse(start);
}

const EXACT = new Intl.DateTimeFormat(undefined, {
  month: "short",
  day: "numeric",
  hour: "numeric",
  minute: "2-digit",
  second: "2-digit",
  fractionalSecondDigits: 3,
});

export function exactTime(when: string | number): string {
  return EXACT.format(new Date(when));
}

export function amount(value: number, unit: string): string {
  const digits: Intl.NumberFormatOptions =
    unit === "tokens"
      ? { maximumFractionDigits: 0 }
      : value > 0 && value < 0.1
        ? { minimumSignificantDigits: 1, maximumSignificantDigits: 2 }
        : { minimumFractionDigits: 2, maximumFractionDigits: 2 };
  return `${value.toLocaleString("en", digits)} ${unit}`;
}

/** Formats a cost, unit by unit. Empty if there is no cost. */
export function costOf(cost: Cost = {}): string {
  return Object.entries(cost)
    .filter(([, value]) => value > 0)
    .map(([unit, value]) => amount(value, unit))
    .join(" · ");
}

export function nameOf({ tenant, subject, onBehalfOf, operator, verified }: Person): string {
  if (operator)
    return subject === "operator"
      ? "the operator"
      : `${subject.replace(/^operator:/, "")} (${verified ? "verified " : ""}operator)`;
  return `${subject}${onBehalfOf ? ` for ${onBehalfOf}` : ""}${tenant === "default" ? "" : ` (${tenant})`}`;
}

/** Names the relay too, for an answer that came down a chain. */
export function answererOf({ by, relayedFrom }: { by: Person; relayedFrom?: string }): string {
  return relayedFrom ? `${relayedFrom}, through ${nameOf(by)}` : nameOf(by);
}

/** Adds the id to duplicate names. Behind a gateway the names come from the upstreams, so they may clash. */
export function distinctlyNamed(agents: ServerView["agents"]): ServerView["agents"] {
  return agents.map(({ id, name }) => {
    const isShared = agents.some((other) => other.name === name && other.id !== id);
    return { id, name: isShared ? `${name} (${id})` : name };
  });
}

/** A gateway has "*" for a message that names no skill. */
export function skillOf(skill: string): string {
  return skill === "*" ? "None named" : skill;
}

const TONES = new Map<string, Tone>([
  ...["completed", "done", "approved", "answered", "replied"].map((word) => [word, "good"] as const),
  ...["failed", "rejected", "timed-out", "lost", "dead"].map((word) => [word, "bad"] as const),
  ...["input-required", "auth-required", "incomplete", "cut", "held"].map((word) => [word, "warn"] as const),
  ...["working", "running", "open", "sending"].map((word) => [word, "info"] as const),
]);

/** The colour for a state's name, or for the outcome of a step, a question or a delegation. */
export function toneOf(outcome: string): Tone {
  return TONES.get(outcome) ?? "plain";
}
