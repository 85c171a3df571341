import { ChartGantt, SquareArrowOutUpRight } from "lucide-react";
import { Fragment, type ReactNode } from "react";
import { describeCost } from "../../src/protocol/cost.ts";
import { factsOf } from "../../src/protocol/files.ts";
import { questionsOf } from "../../src/protocol/questions.ts";
import { isInterrupted } from "../../src/protocol/states.ts";
import type { Artifact, Part, Task } from "../../src/protocol/types.ts";
import { Breaches, IconButton, Notice, PagedList, StateBadge } from "../components/basics.tsx";
import { taskAddress } from "../console/route.ts";
import { Artifacts, Id, Messages } from "../content/task.tsx";
import { Verbatim } from "../content/text.tsx";
import type { Round } from "../state/conversation.ts";
import { openTab } from "../state/workspace.ts";
import { QuestionCard } from "./question-card.tsx";
import { type Marks, Said } from "./said.tsx";

interface RoundProps {
  round: Round;
  marks: Marks;
  /** The agent is on the local server, so the console has its task. */
  isServed: boolean;
  /** Given only while the round's questions can be answered. */
  onAnswer?(parts: Part[], questionId: string | undefined): void;
}

export function RoundView({ round, marks, isServed, onAnswer }: RoundProps): ReactNode {
  const { sent, draft, before, fold, corrections, unread, problem } = round;
  const { task } = fold;
  const status = task?.status;
  const asks = onAnswer && status && isInterrupted(status.state);
  // A round that answers a question starts with that question, which the previous round has shown already.
  const isNew = status?.message && status.message.messageId !== before?.status.message?.messageId;
  const shownBelow = new Set([status?.message?.messageId, ...corrections.map(({ message }) => message.messageId)]);
  const history = sent ? [sent] : (task?.history ?? []).filter(({ messageId }) => !shownBelow.has(messageId));
  /** The artifacts that began after the correction before this one, and before this one. */
  const artifactsUpTo = (index: number): Artifact[] | undefined =>
    task?.artifacts
      ?.slice(corrections[index - 1]?.artifacts ?? 0, corrections[index]?.artifacts)
      .filter((artifact) => !isUnchanged(artifact, before));
  return (
    <div className="round">
      <Said of={history} marks={marks} />
      <Messages of={fold.messages} />
      <Artifacts of={artifactsUpTo(0)} />
      {corrections.map(({ message }, index) => (
        <Fragment key={message.messageId}>
          <Said of={[message]} marks={marks} />
          <Artifacts of={artifactsUpTo(index + 1)} />
        </Fragment>
      ))}
      {asks ? (
        <PagedList of={questionsOf(status)} pageSize={10}>
          {(question) => (
            <QuestionCard key={question.id} question={question} onAnswer={(parts) => onAnswer(parts, question.id)} />
          )}
        </PagedList>
      ) : (
        isNew && status.message && <Messages of={[status.message]} />
      )}
      {problem && <Notice tone="bad">{problem}</Notice>}
      <Breaches of={[...round.breaches]} />
      {unread !== undefined && <Verbatim text={unread} json />}
      <div className="round-foot">
        {task && <StateBadge state={task.status.state} />}
        {task && <Id of={task.id} name="task's id" />}
        {task && <small>{describeCost(task)}</small>}
        {task && isServed && (
          <a className="button quiet" href={taskAddress(task.id)}>
            <ChartGantt aria-hidden /> Timeline
          </a>
        )}
        {draft && (
          <IconButton icon={SquareArrowOutUpRight} label="Open as a request" onClick={() => openTab({ draft })} />
        )}
      </div>
    </div>
  );
}

function isUnchanged({ artifactId, parts }: Artifact, before: Task | undefined): boolean {
  const earlier = before?.artifacts?.find((artifact) => artifact.artifactId === artifactId)?.parts;
  if (!earlier) return false;
  // Compare joined content, because the fold joins chunks and the agent's own copy may not.
  const content = (all: Part[]): string =>
    all.map((part) => part.text ?? part.raw ?? factsOf(part)?.sha256 ?? part.url ?? JSON.stringify(part.data)).join("");
  return content(earlier) === content(parts);
}
