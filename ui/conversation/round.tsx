import { ChartGantt, KeyRound, RotateCw, SquareArrowOutUpRight } from "lucide-react";
import { Fragment, type ReactNode } from "react";
import { describeCost } from "../../src/protocol/cost.ts";
import { factsOf } from "../../src/protocol/files.ts";
import { questionsOf } from "../../src/protocol/questions.ts";
import { isInterrupted } from "../../src/protocol/states.ts";
import type { Artifact, Message, Part, Task } from "../../src/protocol/types.ts";
import { Badge, Breaches, Button, IconButton, Notice, PagedList, StateBadge } from "../components/basics.tsx";
import { taskAddress } from "../console/route.ts";
import { Artifacts, Id, Messages } from "../content/task.tsx";
import { Verbatim } from "../content/text.tsx";
import type { Conversation } from "../state/conversation.ts";
import { activitiesIn, historyOf, type Placed, type Round, taskBefore } from "../state/thread/round.ts";
import { openTab } from "../state/workspace.ts";
import { ActivityView } from "./activity.tsx";
import { DelegationView, useDelegations } from "./delegations.tsx";
import { MarkedMessages, type Marks } from "./marked-messages.tsx";
import { QuestionCard } from "./question-card.tsx";

interface RoundProps {
  conversation: Conversation;
  round: Round;
  /** The ids of the corrections that a task ended without reading. */
  unread: ReadonlySet<string>;
  /** The agent is on the local server, so the console has its task. */
  isServed: boolean;
  onRetry(): void;
}

export function RoundView({ conversation, round, unread, isServed, onRetry }: RoundProps): ReactNode {
  const { rounds, openTask, activity } = conversation;
  const { sent, fold, corrections, problem } = round;
  const { task } = fold;
  const isLast = round === rounds.at(-1);
  const isSending = isLast && activity === "sending";
  const marks: Marks = {
    unread,
    openTaskId: openTask?.id,
    deliveryOf: ({ messageId }) =>
      corrections.find(({ message }) => message.messageId === messageId)?.delivery ?? { state: "stored" },
    onAgain: activity === "sending" ? undefined : (message) => void conversation.sendAgain(round, message),
  };
  const before = taskBefore(rounds, round);
  const shownElsewhere = new Set(
    [task?.status.message, ...corrections.map(({ message }) => message), ...rounds.map((one) => one.sent)].map(
      (message) => message?.messageId,
    ),
  );
  const history = historyOf(round).filter(
    (message) => !shownElsewhere.has(message.messageId) && activitiesIn(message).length === 0,
  );
  const asks = isLast && !isSending && openTask && isInterrupted(openTask.status.state);
  return (
    <div className="round">
      {round.isSecret ? (
        <p className="bubble mine verdict">
          <KeyRound aria-hidden /> A credential, which is not kept
        </p>
      ) : (
        <MarkedMessages of={sent ? [sent] : []} marks={marks} />
      )}
      <MarkedMessages of={history} marks={marks} />
      <Messages of={fold.messages} />
      <Work conversation={conversation} round={round} marks={marks} isServed={isServed} />
      {asks ? (
        <PagedList of={questionsOf(openTask.status)} pageSize={10}>
          {(question) => (
            <QuestionCard
              key={question.id}
              question={question}
              taskId={openTask.id}
              onAnswer={({ part, secrets }) => void conversation.say([part], { questionId: question.id, secrets })}
            />
          )}
        </PagedList>
      ) : (
        <Messages of={finalMessages(round, before, history)} />
      )}
      {problem && <Notice tone="bad">{problem}</Notice>}
      <Breaches of={round.breaches} />
      {round.unread !== undefined && <Verbatim text={round.unread} json />}
      <div className="round-foot">
        {round.isUnconfirmed && !isSending && <Badge tone="bad">Not confirmed</Badge>}
        {task && <StateBadge state={task.status.state} />}
        {isLast && conversation.retryable && (
          <Button icon={RotateCw} onClick={onRetry}>
            Retry
          </Button>
        )}
        {task && <Id of={task.id} name="task's id" />}
        {task && <small>{describeCost(task)}</small>}
        {task && isServed && (
          <a className="button quiet" href={taskAddress(task.id)}>
            <ChartGantt aria-hidden /> Timeline
          </a>
        )}
        {sent && !round.isSecret && (
          <IconButton
            icon={SquareArrowOutUpRight}
            label="Open as a request"
            onClick={() => openTab({ draft: conversation.draftOf(sent) })}
          />
        )}
      </div>
    </div>
  );
}

/** The status message. A task that completes with nothing else may have given its answer as its last progress. */
function finalMessages({ fold: { task }, progress }: Round, before: Task | undefined, history: Message[]): Message[] {
  const hasNothingElse = task?.status.state === "TASK_STATE_COMPLETED" && !task.artifacts && history.length === 0;
  const message = task?.status.message ?? (hasNothingElse ? progress : undefined);
  // A round that answers a question starts with that question, which the previous round has shown already.
  if (!message || message.messageId === before?.status.message?.messageId) return [];
  return task?.status.state === "TASK_STATE_WORKING" && activitiesIn(message).length > 0 ? [] : [message];
}

/** The artifacts, with each correction, tool call and delegation in its place between them. */
function Work({
  conversation,
  round,
  marks,
  isServed,
}: Pick<RoundProps, "conversation" | "round" | "isServed"> & { marks: Marks }): ReactNode {
  const { rounds, openTask } = conversation;
  const { task } = round.fold;
  const isOpen = task !== undefined && task.id === openTask?.id;
  const before = taskBefore(rounds, round);
  const next = rounds[rounds.indexOf(round) + 1];
  const [from, to] = [before ? round.at : 0, next && taskBefore(rounds, next) ? next.at : Infinity];
  const delegations = useDelegations(isServed ? task : undefined, isOpen);
  const entries: (Placed & { key: string; view: ReactNode })[] = [
    ...round.corrections.map((one) => ({
      ...one,
      key: one.message.messageId,
      view: <MarkedMessages of={[one.message]} marks={marks} />,
    })),
    ...round.activities
      .map((one, index) => ({
        ...one,
        key: `activity ${index}`,
        view: <ActivityView activity={one} isOpen={isOpen} />,
      }))
      .filter(({ kind }) => kind === "tool" || !delegations),
    ...(delegations ?? [])
      .map((one, index) => ({ ...one, key: `delegation ${index}`, view: <DelegationView node={one.node} /> }))
      .filter(({ at }) => from <= at && at < to),
  ].sort((a, b) => a.artifacts - b.artifacts || a.at - b.at);
  const artifactsUpTo = (index: number): Artifact[] | undefined =>
    task?.artifacts
      ?.slice(entries[index - 1]?.artifacts ?? 0, entries[index]?.artifacts)
      .filter((artifact) => !isUnchanged(artifact, before));
  return (
    <>
      <Artifacts of={artifactsUpTo(0)} />
      {entries.map(({ key, view }, index) => (
        <Fragment key={key}>
          {view}
          <Artifacts of={artifactsUpTo(index + 1)} />
        </Fragment>
      ))}
    </>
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
