/** A list of questions to answer, which keeps updating while a person works in it. */
import { KeyRound, MessageCircleQuestion, ShieldQuestionMark } from "lucide-react";
import { type ReactNode, useEffect, useEffectEvent, useRef, useState } from "react";
import type { QuestionView } from "../../src/operator/views.ts";
import type { Part } from "../../src/protocol/types.ts";
import { useAction } from "../components/action.ts";
import { Badge, Button, Problem } from "../components/basics.tsx";
import { Form } from "../components/fields.tsx";
import { wouldBeRounded } from "../content/data-part.ts";
import { ExactParts } from "../content/exact-parts.tsx";
import { Parts } from "../content/parts.tsx";
import { Deadline } from "../conversation/deadline.tsx";
import { type Answer, AnswerControls, type AnswerProps } from "../forms/answer-controls.tsx";
import type { Typed } from "../forms/field.ts";
import { noteAnswer } from "../forms/guard.ts";
import { keepDraft, useAnswerDrafts } from "./answer-drafts.ts";
import { nameOf } from "./format.ts";
import { act, isUnreachable, useServerStatus } from "./operator.ts";
import { TaskLink, When } from "./pieces.tsx";
import { OutcomeNotice, useOutcome } from "./question-outcome.tsx";
import { IfMayAct } from "./role.tsx";

const KINDS = {
  ask: ["Question", MessageCircleQuestion],
  approve: ["Approval needed", ShieldQuestionMark],
  auth: ["Credential needed", KeyRound],
} as const;

/**
 * How long a question stays after it is answered. If the agent refuses the answer, the question reopens with what was
 * typed.
 */
const LINGER_MS = 2000;

const IN_DOUBT = new Error(
  "The server does not answer, so your answer may or may not have arrived. It is safe to send it again.",
);

const TOO_PRECISE = new Error("Not sent: a number has more digits than the server can hold, and would be rounded.");

const keyOf = ({ taskId, id }: QuestionView): string => `${taskId} ${id}`;

/**
 * Orders the questions. While the pointer is over the list nothing moves, so that a click cannot approve the wrong
 * question: new ones go to the end, and closed ones stay. Those in `kept`, such as one with typed text, always stay.
 */
function arrange(shown: QuestionView[], open: QuestionView[], isPointed: boolean, kept: string[]): QuestionView[] {
  const fresh = new Map(open.map((question) => [keyOf(question), question]));
  if (isPointed) return [...new Map([...shown.map((one) => [keyOf(one), one] as const), ...fresh]).values()];
  const over = shown.filter((question) => kept.includes(keyOf(question)) && !fresh.has(keyOf(question)));
  return [...open, ...over].sort((a, b) => a.deadline.localeCompare(b.deadline) || keyOf(a).localeCompare(keyOf(b)));
}

/** `children` is shown while there is no question. */
export function Questions({ of: open, children }: { of: QuestionView[]; children?: ReactNode }): ReactNode {
  const [isPointed, setPointed] = useState(false);
  const [kept, setKept] = useState<string[]>([]);
  const [last, setLast] = useState(open);
  const shown = arrange(last, open, isPointed, kept);
  if (shown.length !== last.length || shown.some((question, index) => question !== last[index])) setLast(shown);

  return (
    <>
      <div
        className="questions"
        tabIndex={-1}
        onPointerMove={() => setPointed(true)}
        onPointerLeave={() => setPointed(false)}
      >
        {shown.map((question) => {
          const key = keyOf(question);
          return (
            <Card
              key={key}
              question={question}
              isOpen={open.includes(question)}
              isKept={kept.includes(key)}
              onKeep={() => setKept((all) => (all.includes(key) ? all : [...all, key]))}
              onRelease={() => setKept((all) => all.filter((other) => other !== key))}
            />
          );
        })}
      </div>
      {shown.length === 0 && children}
    </>
  );
}

interface CardProps {
  question: QuestionView;
  isOpen: boolean;
  isKept: boolean;
  onKeep(): void;
  onRelease(): void;
}

function Card({ question, isOpen, isKept, onKeep, onRelease }: CardProps): ReactNode {
  const { taskId, id, agent, caller, kind, parts, from, queue, scope, askedAt, deadline } = question;
  const [title, Icon] = KINDS[kind];
  const skew = useServerStatus((status) => status.skew);
  const card = useRef<HTMLElement>(null);
  const [sent, setSent] = useState<{ word: string; to: QuestionView }>();
  const { busy, error, run } = useAction();
  // A question that is asked again keeps its id, so a later poll that lists it opens it again.
  const given = sent && (!isOpen || question === sent.to) ? sent.word : undefined;
  const isOver = given !== undefined || !isOpen;
  const isUnexplained = !isOpen && isKept && !busy && !sent;
  const outcome = useOutcome(question, isUnexplained);
  // A question that has only left this page of the inbox can still be answered.
  const isClosed = isUnexplained && (!outcome || outcome.answer !== undefined || outcome.ended !== undefined);

  const answer = ({ part }: Answer): void => {
    noteAnswer();
    onKeep();
    // Move the focus to the card, because disabling its controls would drop it.
    card.current?.focus({ preventScroll: true });
    void run(async () => {
      // The server reads numbers as doubles, and would round without a word.
      if (wouldBeRounded(part)) throw TOO_PRECISE;
      await act(taskId, "answer", { questionId: id, ...part });
      setSent({ word: wordFor(kind, part), to: question });
    });
  };
  const release = (): void => {
    if (card.current?.contains(document.activeElement)) card.current.parentElement?.focus({ preventScroll: true });
    keepDraft(keyOf(question), undefined);
    onRelease();
  };
  const releaseLater = useEffectEvent(release);
  useEffect(() => {
    if (!sent || isOpen) return;
    const timer = setTimeout(() => releaseLater(), LINGER_MS);
    return () => clearTimeout(timer);
  }, [sent, isOpen]);
  const onInput = (): void => {
    setSent(undefined);
    onKeep();
  };

  return (
    <article
      ref={card}
      className={isOver ? "question over" : "question"}
      aria-label={title}
      tabIndex={-1}
      onInput={onInput}
    >
      <header>
        <Icon aria-hidden />
        <strong className="grow">{title}</strong>
        <span role="status">
          {isOver && <Badge tone={given ? "good" : "plain"}>{given ?? "No longer waits"}</Badge>}
        </span>
        {!isOver && <Deadline at={deadline} skew={skew} />}
      </header>
      {kind === "approve" ? <ExactParts of={parts} /> : <Parts of={parts} />}
      <fieldset disabled={busy || given !== undefined || isClosed || (!isOpen && !isKept)}>
        <IfMayAct>
          <Controls question={question} onAnswer={answer} />
        </IfMayAct>
      </fieldset>
      {!isClosed && <Problem error={isUnreachable(error) ? IN_DOUBT : error} />}
      {isUnexplained && <OutcomeNotice of={outcome} onDismiss={release} />}
      <footer>
        <TaskLink id={taskId} agent={agent} />
        {from && from.length > 0 && <span>from {from.join(" → ")}</span>}
        <span>for {nameOf(caller)}</span>
        <span>
          asked <When at={askedAt} />
        </span>
        {queue && <span>queue {queue}</span>}
        {scope && <span>scope {scope}</span>}
      </footer>
    </article>
  );
}

function wordFor(kind: QuestionView["kind"], part: Part | undefined): string {
  if (kind !== "approve") return kind === "auth" ? "Declined" : "Answered";
  return (part?.data as { approved: boolean } | undefined)?.approved ? "Approved" : "Rejected";
}

function Controls({ question, onAnswer }: { question: QuestionView; onAnswer(answer: Answer): void }): ReactNode {
  const key = keyOf(question);
  const typed = useAnswerDrafts((drafts) => drafts[key]);
  const props = { typed: typed ?? {}, onType: (next: Typed) => keepDraft(key, next), onAnswer };
  if (question.kind === "ask" && !question.schema) return <FreeAnswer {...props} />;
  return (
    <AnswerControls {...props} question={question}>
      <small>Only the caller can give the credential.</small>
    </AnswerControls>
  );
}

function FreeAnswer({ typed: { text = "" }, onType, onAnswer }: AnswerProps): ReactNode {
  return (
    <Form className="free-answer" onSubmit={() => onAnswer({ part: { text } })}>
      <textarea
        aria-label="Your answer"
        placeholder="Your answer"
        rows={1}
        required
        value={text}
        onChange={({ target }) => onType({ text: target.value })}
      />
      <Button type="submit" look="primary">
        Answer
      </Button>
    </Form>
  );
}
