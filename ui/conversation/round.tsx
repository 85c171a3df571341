import { ChartGantt, SquareArrowOutUpRight } from "lucide-react";
import type { ReactNode } from "react";
import { describeCost } from "../../src/protocol/cost.ts";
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

interface RoundProps {
  round: Round;
  /** The agent is on the local server, so the console has its task. */
  isServed: boolean;
  /** Given only while the round's questions can be answered. */
  onAnswer?(parts: Part[], questionId: string | undefined): void;
}

export function RoundView({ round, isServed, onAnswer }: RoundProps): ReactNode {
  const { sent, draft, before, fold, unread, problem } = round;
  const { task } = fold;
  const status = task?.status;
  const asks = onAnswer && status && isInterrupted(status.state);
  // A round that answers a question starts with that question, which the previous round has shown already.
  const isNew = status?.message && status.message.messageId !== before?.status.message?.messageId;
  const history = sent
    ? [sent]
    : (task?.history ?? []).filter(({ messageId }) => messageId !== status?.message?.messageId);
  return (
    <div className="round">
      <Messages of={history} />
      <Messages of={fold.messages} />
      <Artifacts of={task?.artifacts?.filter((artifact) => !isUnchanged(artifact, before))} />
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
    all.map((part) => part.text ?? part.raw ?? part.url ?? JSON.stringify(part.data)).join("");
  return content(earlier) === content(parts);
}
