import { MessageCircleQuestion } from "lucide-react";
import { type ReactNode, useRef } from "react";
import { v5 as digest, NIL } from "uuid";
import type { Question } from "../../src/protocol/questions.ts";
import { ExternalLink } from "../components/basics.tsx";
import { ExactParts } from "../content/exact-parts.tsx";
import { Parts } from "../content/parts.tsx";
import { type Answer, AnswerControls } from "../forms/answer-controls.tsx";
import { keepAnswerDraft, useAnswerDrafts } from "../state/thread/drafts.ts";
import { Deadline } from "./deadline.tsx";

interface QuestionCardProps {
  question: Question;
  taskId: string;
  onAnswer(answer: Answer): void;
}

export function QuestionCard({ question, taskId, onAnswer }: QuestionCardProps): ReactNode {
  const { id, kind, deadline, schema, link, parts, asker } = question;
  const title = link ? "Credential needed" : kind === "approve" ? "Approval needed" : "Question";
  // An agent that refuses an answer asks again in other words, with the same id or the same schema.
  const key = digest(JSON.stringify([taskId, id, kind === "approve" ? parts.at(-1)?.text : schema]), NIL);
  const typed = useAnswerDrafts((drafts) => drafts[key]?.typed);
  const card = useRef<HTMLElement>(null);
  const answer = (given: Answer): void => {
    // The card goes away, and would take the focus with it.
    card.current?.closest<HTMLElement>(".scroller")?.focus({ preventScroll: true });
    onAnswer(given);
  };
  return (
    <section ref={card} className="question" aria-label={title}>
      <header>
        <MessageCircleQuestion aria-hidden />
        <span className="grow">
          <strong>{title}</strong> {asker && <small>from {asker}</small>}
        </span>
        {deadline && <Deadline at={deadline} />}
      </header>
      {kind === "approve" ? <ExactParts of={parts} /> : <Parts of={parts} />}
      {link || kind === "approve" || (schema && kind !== "auth") ? (
        <AnswerControls
          key={key}
          question={link ? { kind: "auth", parts } : question}
          typed={typed ?? {}}
          onType={(next) => keepAnswerDraft(key, next)}
          onAnswer={answer}
        >
          <ExternalLink href={link}>Give the credential</ExternalLink>
        </AnswerControls>
      ) : (
        <small>Answer in the box below.</small>
      )}
    </section>
  );
}
