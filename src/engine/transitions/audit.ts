/** The audit entries of questions and timers, and the texts that they quote. */

import type { Caller } from "../../protocol/caller.ts";
import { readParts } from "../../protocol/content.ts";
import { decisionIn } from "../../protocol/decisions.ts";
import type { Part } from "../../protocol/types.ts";
import type { Actor, AuditEntry, QuestionOutcome } from "../records/audit.ts";
import type { Question, Wait } from "../records/wait.ts";
import { isQuestion } from "../records/wait.ts";
import type { Transaction } from "../transaction.ts";
import type { OpenQuestion } from "./open-questions.ts";

const MAX_EXCERPT_LENGTH = 300;

export function reportAsked(tx: Transaction, { stored, child, id, kind }: OpenQuestion): void {
  if (!child) tx.observations.push({ kind: "asked", question: stored });
  // A child in this store has the question in its own audit log.
  if (child?.local) return;
  const [name, parts] = child ? [stored.about.name, withoutLink(kind, stored.parts)] : [stored.name, stored.parts];
  tx.audit({ kind: "asked", id, questionKind: kind, name, text: shortened(textIn(parts)) });
}

export function reportWaited(tx: Transaction, key: string, wait: Wait): void {
  const entry = endOf(key, wait, tx.now);
  tx.observations.push({ kind: "waited", key, wait });
  if (entry) tx.audit(entry);
}

function endOf(key: string, wait: Wait, now: number): AuditEntry | undefined {
  const end = wait.settledAt ?? now;
  // The wait between a step's attempts shows as the gap between them.
  if (wait.kind === "timer")
    return wait.attempts === undefined ? { kind: "slept", key, start: wait.since, end } : undefined;
  if (!isQuestion(wait) || wait.shownAt === undefined) return undefined;
  const { message, by, relayedFrom } = wait.answer ?? {};
  const approved = wait.kind === "approve" && message ? decisionIn(message.parts) : undefined;
  return {
    kind: "settled",
    id: wait.id,
    end,
    outcome: outcomeOf(wait, end),
    approved,
    by: by && speakerOf(by, relayedFrom),
  };
}

/** Names both the relay and the person that it answered for. */
export function speakerOf({ subject }: { subject: string }, relayedFrom: string | undefined): string {
  return relayedFrom ? `${subject} for ${relayedFrom}` : subject;
}

export function outcomeOf({ answer, provided, shownAt = Infinity, timeout }: Question, end: number): QuestionOutcome {
  if (answer || provided) return "answered";
  return end >= shownAt + timeout ? "timed-out" : "withdrawn";
}

export function actorOf({ tenant, subject, onBehalfOf, operator, verified, link }: Caller & Actor): Actor {
  return { tenant, subject, onBehalfOf, operator, verified, link };
}

/** Hides the link in a child's request for a credential, because anyone with the link can supply one. */
export function withoutLink(kind: Question["kind"], parts: Part[]): Part[] {
  return kind === "auth" ? [{ text: textIn(parts).replace(/\bhttps?:\/\/\S+/gi, "[a link]") }] : parts;
}

export function textIn(parts: Part[]): string {
  const { text, data } = readParts(parts);
  return text || (JSON.stringify(data) ?? "");
}

export function shortened(text: string): string {
  return text.length > MAX_EXCERPT_LENGTH
    ? `${text.slice(0, MAX_EXCERPT_LENGTH - 1).replace(/\p{Surrogate}$/u, "")}…`
    : text;
}
