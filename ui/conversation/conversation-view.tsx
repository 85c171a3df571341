import { Ban, MessagesSquare, Plug, Plus, Square } from "lucide-react";
import { type ReactNode, useEffect, useEffectEvent, useRef, useState } from "react";
import { declines, questionsOf } from "../../src/protocol/questions.ts";
import { isInterrupted } from "../../src/protocol/states.ts";
import { takesCorrections, unreadMessageIds } from "../../src/protocol/steering.ts";
import type { Part } from "../../src/protocol/types.ts";
import { Button, Empty, Notice, Scroller } from "../components/basics.tsx";
import { shorten } from "../components/format.ts";
import { TaskIdContext } from "../content/stored-file.tsx";
import { Id } from "../content/task.tsx";
import { Agent } from "../state/agent.ts";
import type { Conversation } from "../state/conversation.ts";
import { liveOf } from "../state/live.ts";
import type { Tab } from "../state/model.ts";
import { useObserved } from "../state/observable.ts";
import { useUpdates } from "../state/updates.ts";
import { changeTab } from "../state/workspace.ts";
import { Composer } from "./composer.tsx";
import { RoundView } from "./round.tsx";
import type { Marks } from "./said.tsx";

const ACTIVITY_LABELS: Partial<Record<Conversation["activity"], string>> = {
  sending: "Sending…",
  streaming: "Streaming…",
  polling: "Polling…",
};

export function ConversationView({ tab }: { tab: Tab }): ReactNode {
  const conversation = useObserved(liveOf(tab).conversation);
  const { rounds, activity, openTask, contextId } = conversation;
  const paused = openTask !== undefined && isInterrupted(openTask.status.state);
  const [question] = paused ? questionsOf(openTask.status) : [];
  const isBusy = activity in ACTIVITY_LABELS && (activity === "sending" || !paused);
  const isServed = useUpdates(
    ({ served }) => served?.origins.some((origin) => `${tab.draft.endpoint}/`.startsWith(`${origin}/`)) ?? false,
  );
  const say = (parts: Part[], questionId?: string): void => void conversation.say(new Agent(tab), parts, questionId);
  const corrects = useCorrecting(tab, conversation);
  const marks: Marks = {
    corrections: conversation.corrections,
    unread: new Set(rounds.flatMap(({ fold: { task } }) => (task ? unreadMessageIds(task.status) : []))),
    openTaskId: openTask?.id,
    onAgain: activity === "sending" ? undefined : (message) => void conversation.sendAgain(new Agent(tab), message),
  };
  const sayTyped = (parts: Part[]): void => {
    if (!corrects && question?.link && !parts.every(declines)) {
      throw new Error("Not sent: a message is stored with the task. Give the credential at the link, or answer no.");
    }
    // This throws if the URL or a variable is missing, so the message stays in its box.
    void new Agent(tab).target;
    if (corrects) void conversation.correct(new Agent(tab), parts);
    else say(parts, question?.id);
  };

  const restore = useEffectEvent(() => {
    if (tab.taskId && conversation.rounds.length === 0) void conversation.restore(new Agent(tab), tab.taskId);
  });
  useEffect(() => restore(), []);

  return (
    <div className="conversation">
      <div className="toolbar">
        {contextId && (
          <>
            <small>Context</small>
            <Id of={contextId} name="context's id" />
          </>
        )}
        <small className="grow" role="status">
          {isBusy && ACTIVITY_LABELS[activity]}
        </small>
        {isBusy && (
          <Button icon={Square} title="Disconnect. The agent is not told to stop." onClick={() => conversation.stop()}>
            Stop
          </Button>
        )}
        {openTask && activity === "stopped" && (
          <Button icon={Plug} onClick={() => conversation.resume(new Agent(tab))}>
            Resubscribe
          </Button>
        )}
        {openTask && (
          <Button look="danger" icon={Ban} onClick={() => conversation.cancel(new Agent(tab))}>
            Cancel task
          </Button>
        )}
        <Button icon={Plus} disabled={rounds.length === 0 && !contextId} onClick={() => conversation.clear()}>
          New conversation
        </Button>
      </div>
      <Transcript rounds={rounds.length}>
        {rounds.length === 0 && <Opening tab={tab} onSay={(text) => say([{ text }])} />}
        {rounds.map((round) => (
          <TaskIdContext key={round.key} value={round.fold.task?.id}>
            <RoundView
              round={round}
              marks={marks}
              isServed={isServed}
              onAnswer={round === rounds.at(-1) && paused && activity !== "sending" ? say : undefined}
            />
          </TaskIdContext>
        ))}
        {activity === "stopped" && (
          <Notice>Disconnected. That does not cancel anything: the agent goes on with its work.</Notice>
        )}
      </Transcript>
      <Composer
        tab={tab}
        placeholder={paused ? "Your answer" : corrects ? "Correct the agent while it works" : "Message the agent"}
        correction={corrects ? `Sends a correction${paused ? ". To answer, empty the box first." : ""}` : undefined}
        disabled={activity === "sending"}
        onSend={sayTyped}
      />
    </div>
  );
}

/** Whether the composer sends a correction. Words that were begun as one stay one, even if a question comes meanwhile. */
function useCorrecting({ card, message }: Tab, { isWorking, openTask }: Conversation): boolean {
  const [wasBegun, setWasBegun] = useState(false);
  const isSteering = isWorking && card !== undefined && takesCorrections(card.card);
  const isBegun = message !== "" && openTask !== undefined && (isSteering || wasBegun);
  if (isBegun !== wasBegun) setWasBegun(isBegun);
  return isSteering || isBegun;
}

/** Scrolls to the end as content is added, unless the reader has scrolled up. A new round scrolls to the end again. */
function Transcript({ rounds, children }: { rounds: number; children: ReactNode }): ReactNode {
  const content = useRef<HTMLDivElement>(null);
  const place = useRef({ top: 0, follows: true });
  useEffect(() => {
    place.current.follows = rounds > 0;
    const observer = new ResizeObserver(
      () => place.current.follows && content.current?.parentElement?.scrollTo({ top: 1e9 }),
    );
    if (content.current) observer.observe(content.current);
    return () => observer.disconnect();
  }, [rounds]);
  return (
    <Scroller
      label="Conversation"
      onScroll={({ currentTarget: { scrollHeight, scrollTop: top, clientHeight } }) => {
        const follows = scrollHeight - top - clientHeight < 40 || (place.current.follows && top >= place.current.top);
        place.current = { top, follows };
      }}
    >
      <div className="transcript" ref={content}>
        {children}
      </div>
    </Scroller>
  );
}

function Opening({ tab, onSay }: { tab: Tab; onSay(text: string): void }): ReactNode {
  const card = tab.card?.card;
  if (!card) {
    return (
      <Empty icon={MessagesSquare} title="Talk to the agent">
        <p>
          Messages go to the URL above, with the request's auth. Without the Agent Card, the workbench polls instead of
          streaming.
        </p>
        <Button onClick={() => changeTab(tab.id, { view: "card" })}>Go to the Agent Card</Button>
      </Empty>
    );
  }
  const examples = [...new Set(card.skills.flatMap(({ examples = [] }) => examples))].slice(0, 6);
  return (
    <Empty icon={MessagesSquare} title={shorten(card.name, 100)}>
      <p>{shorten(card.description, 500)}</p>
      <div className="row examples">
        {examples.map((example) => (
          <Button key={example} onClick={() => onSay(example)}>
            {shorten(example, 120)}
          </Button>
        ))}
      </div>
    </Empty>
  );
}
