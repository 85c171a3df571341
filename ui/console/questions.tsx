/** Questions to answer in place, in a list that changes while a person works in it. */
import { KeyRound, MessageCircleQuestion, ShieldQuestionMark } from "lucide-react";
import { type ReactNode, useRef, useState } from "react";
import type { Part } from "../../src/protocol/types.ts";
import type { QuestionView } from "../../src/runtime/operator/views.ts";
import { useAction } from "../components/action.ts";
import { Badge, Button, Notice, Problem } from "../components/basics.tsx";
import { Form } from "../components/fields.tsx";
import { Parts } from "../content/parts.tsx";
import { Approval, Deadline } from "../conversation/question-card.tsx";
import { SchemaForm } from "../conversation/schema-form.tsx";
import { act, usePulse } from "./operator.ts";
import { TaskLink, When } from "./pieces.tsx";
import { nameOf } from "./words.ts";

const KINDS = {
  ask: ["Question", MessageCircleQuestion],
  approve: ["Approval needed", ShieldQuestionMark],
  auth: ["Credential needed", KeyRound],
} as const;

const keyOf = ({ taskId, id }: QuestionView): string => `${taskId} ${id}`;

/**
 * Under the pointer nothing moves, so that no click approves what has just slid there: new questions go to the end,
 * and those that are over keep their place. One with words typed into it stays until it is dismissed.
 */
function arrange(shown: QuestionView[], open: QuestionView[], isPointed: boolean, drafts: string[]): QuestionView[] {
  const fresh = new Map(open.map((question) => [keyOf(question), question]));
  if (isPointed) return [...new Map([...shown.map((one) => [keyOf(one), one] as const), ...fresh]).values()];
  const arranged = [...open];
  for (const [index, question] of shown.entries()) {
    if (drafts.includes(keyOf(question)) && !fresh.has(keyOf(question))) arranged.splice(index, 0, question);
  }
  return arranged;
}

/** `children` is shown while there is no question. */
export function Questions({ of: open, children }: { of: QuestionView[]; children?: ReactNode }): ReactNode {
  const list = useRef<HTMLDivElement>(null);
  const [isPointed, setPointed] = useState(false);
  const [drafts, setDrafts] = useState<string[]>([]);
  const [last, setLast] = useState(open);
  const shown = arrange(last, open, isPointed, drafts);
  if (shown.length !== last.length || shown.some((question, index) => question !== last[index])) setLast(shown);

  const settle = (key: string): void => {
    setDrafts((all) => all.filter((other) => other !== key));
    // The control that has the focus is about to go.
    if (list.current?.contains(document.activeElement) || document.activeElement === document.body)
      list.current?.focus({ preventScroll: true });
  };
  return (
    <>
      <div
        ref={list}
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
              hasDraft={drafts.includes(key)}
              onDraft={() => setDrafts((all) => (all.includes(key) ? all : [...all, key]))}
              onSettled={() => settle(key)}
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
  hasDraft: boolean;
  onDraft(): void;
  onSettled(): void;
}

function Card({ question, isOpen, hasDraft, onDraft, onSettled }: CardProps): ReactNode {
  const { taskId, id, agent, caller, kind, parts, from, queue, scope, askedAt, deadline } = question;
  const [title, Icon] = KINDS[kind];
  const skew = usePulse((pulse) => pulse.skew);
  const [given, setGiven] = useState<string>();
  const { busy, error, run } = useAction();
  const answer = ([part]: Part[]): void =>
    void run(async () => {
      await act(taskId, "answer", { questionId: id, ...part });
      setGiven(wordFor(kind, part));
      onSettled();
    });
  const isOver = given !== undefined || !isOpen;
  return (
    <article className={isOver ? "question over" : "question"} aria-label={title} onInput={onDraft}>
      <header>
        <Icon aria-hidden />
        <strong className="grow">{title}</strong>
        <span role="status">
          {isOver && <Badge tone={given ? "good" : "plain"}>{given ?? "No longer waits"}</Badge>}
        </span>
        {!isOver && <Deadline at={deadline} skew={skew} />}
      </header>
      <Parts of={parts} />
      <fieldset disabled={busy || given !== undefined || (!isOpen && !hasDraft)}>
        <Controls question={question} onAnswer={answer} />
      </fieldset>
      <Problem error={error} />
      {!isOpen && hasDraft && !busy && (
        <Notice tone="warn">
          This question has left the list, so what you typed was not sent.{" "}
          <button type="button" className="link" onClick={onSettled}>
            Dismiss
          </button>
        </Notice>
      )}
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

function Controls({ question, onAnswer }: { question: QuestionView; onAnswer(parts: Part[]): void }): ReactNode {
  const { kind, schema } = question;
  const [text, setText] = useState("");
  if (kind === "approve") return <Approval onAnswer={onAnswer} />;
  if (kind === "auth") {
    return (
      <div className="row">
        <Button onClick={() => onAnswer([{ data: { approved: false } }])}>Decline</Button>
        <small>Only the caller can give the credential.</small>
      </div>
    );
  }
  if (schema)
    return (
      <SchemaForm
        schema={schema}
        onAnswer={(data) => onAnswer([typeof data === "string" ? { text: data } : { data }])}
      />
    );
  return (
    <Form className="free-answer" onSubmit={() => onAnswer([{ text }])}>
      <textarea
        aria-label="Your answer"
        placeholder="Your answer"
        rows={1}
        required
        value={text}
        onChange={({ target }) => setText(target.value)}
      />
      <Button type="submit" look="primary">
        Answer
      </Button>
    </Form>
  );
}
