import { Check, Clock, MessageCircleQuestion, X } from "lucide-react";
import { type ReactNode, useState } from "react";
import type { Question } from "../../src/protocol/questions.ts";
import type { Part } from "../../src/protocol/types.ts";
import { Badge, Button, ExternalLink } from "../components/basics.tsx";
import { useNow } from "../components/clock.ts";
import { Input } from "../components/fields.tsx";
import { formatTime } from "../components/format.ts";
import { ExactParts } from "../content/exact-parts.tsx";
import { Parts } from "../content/parts.tsx";
import { SchemaForm } from "./schema-form.tsx";

const URGENT_MS = 5 * 60_000;
const SOON_MS = 60 * 60_000;
const UNITS = [
  ["day", 86_400_000, 2],
  ["hour", 3_600_000, 2],
  ["minute", 60_000, 2],
  ["second", 1000, 0],
] as const;

type Answer = (parts: Part[]) => void;

export function QuestionCard({ question, onAnswer }: { question: Question; onAnswer: Answer }): ReactNode {
  const { kind, deadline, schema, link, parts } = question;
  const title = link ? "Credential needed" : kind === "approve" ? "Approval needed" : "Question";
  return (
    <section className="question" aria-label={title}>
      <header>
        <MessageCircleQuestion aria-hidden />
        <strong className="grow">{title}</strong>
        {deadline && <Deadline at={deadline} />}
      </header>
      {kind === "approve" ? <ExactParts of={parts} /> : <Parts of={parts} />}
      {link ? (
        <div className="row">
          <ExternalLink href={link}>Give the credential</ExternalLink>
          <Button onClick={() => onAnswer([{ text: "no" }])}>Decline</Button>
        </div>
      ) : kind === "approve" ? (
        <Approval onAnswer={onAnswer} />
      ) : schema ? (
        // Send a string as a text part, which every agent accepts.
        <SchemaForm
          schema={schema}
          onAnswer={(data) => onAnswer([typeof data === "string" ? { text: data } : { data }])}
        />
      ) : (
        <small>Answer in the box below.</small>
      )}
    </section>
  );
}

export function Approval({ onAnswer }: { onAnswer: Answer }): ReactNode {
  const [note, setNote] = useState("");
  const answer = (approved: boolean): void => onAnswer([{ data: { approved, note: note.trim() || undefined } }]);
  return (
    <div className="row">
      <Button look="primary" icon={Check} onClick={() => answer(true)}>
        Approve
      </Button>
      <Button icon={X} onClick={() => answer(false)}>
        Reject
      </Button>
      <Input aria-label="Note" placeholder="Add a note (optional)" value={note} onChange={setNote} />
    </div>
  );
}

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
