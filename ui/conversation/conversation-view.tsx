import { Ban, MessagesSquare, Plug, Plus, Square } from "lucide-react";
import { type ReactNode, useEffect, useEffectEvent, useRef } from "react";
import { isInterrupted } from "../../src/protocol/states.ts";
import { unreadMessageIds } from "../../src/protocol/steering.ts";
import { Button, Empty, Notice, Scroller } from "../components/basics.tsx";
import { shorten } from "../components/format.ts";
import { TaskIdContext } from "../content/stored-file.tsx";
import { Id } from "../content/task.tsx";
import { fetchCard } from "../state/cards.ts";
import type { Conversation } from "../state/conversation.ts";
import { liveOf } from "../state/live.ts";
import type { Tab } from "../state/model.ts";
import { useObserved } from "../state/observable.ts";
import { clearIfHolds } from "../state/thread/drafts.ts";
import { useUpdates } from "../state/updates.ts";
import { changeTab } from "../state/workspace.ts";
import { Composer } from "./composer.tsx";
import { RoundView } from "./round.tsx";

const ACTIVITY_LABELS: Partial<Record<Conversation["activity"], string>> = {
  sending: "Sending…",
  streaming: "Streaming…",
  polling: "Polling…",
  reconnecting: "The agent does not answer. Trying again…",
};

export function ConversationView({ tab }: { tab: Tab }): ReactNode {
  const conversation = useObserved(liveOf(tab).conversation);
  const { rounds, activity, openTask, contextId } = conversation;
  const paused = openTask !== undefined && isInterrupted(openTask.status.state);
  const isBusy = activity in ACTIVITY_LABELS && (activity === "sending" || activity === "reconnecting" || !paused);
  const isServed = useUpdates(
    ({ served }) => served?.origins.some((origin) => `${tab.draft.endpoint}/`.startsWith(`${origin}/`)) ?? false,
  );
  const unread = new Set(rounds.flatMap(({ fold: { task } }) => (task ? unreadMessageIds(task.status) : [])));
  const retry = (): void => {
    clearIfHolds(tab.id, conversation.retryable?.parts ?? []);
    void conversation.retry();
  };

  useEffect(() => conversation.start(), [conversation]);
  // A card is not saved, and a thread needs it to stream and to download. Without it, the thread is polled.
  const needsCard = !tab.card && tab.draft.cardUrl !== "" && rounds.length > 0 && activity !== "reconnecting";
  const loadCard = useEffectEvent(() => void fetchCard(tab).catch(() => {}));
  useEffect(() => void (needsCard && loadCard()), [needsCard]);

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
        {(openTask || rounds.at(-1)?.missing) && activity === "stopped" && (
          <Button icon={Plug} onClick={() => conversation.resume()}>
            Resubscribe
          </Button>
        )}
        {openTask && (
          <Button look="danger" icon={Ban} onClick={() => conversation.cancel()}>
            Cancel task
          </Button>
        )}
        <Button icon={Plus} disabled={rounds.length === 0 && !contextId} onClick={() => conversation.clear()}>
          New conversation
        </Button>
      </div>
      <Transcript rounds={rounds.length}>
        {rounds.length === 0 && <Opening tab={tab} onSay={(text) => void conversation.say([{ text }])} />}
        {rounds.map((round) => (
          <TaskIdContext key={round.id} value={round.fold.task?.id}>
            <RoundView conversation={conversation} round={round} unread={unread} isServed={isServed} onRetry={retry} />
          </TaskIdContext>
        ))}
        {activity === "stopped" && (
          <Notice>Disconnected. That does not cancel anything: the agent goes on with its work.</Notice>
        )}
      </Transcript>
      <Composer tab={tab} conversation={conversation} />
    </div>
  );
}

/** Scrolls to the end as content is added, unless the reader has scrolled up. A new round scrolls to the end again. */
function Transcript({ rounds, children }: { rounds: number; children: ReactNode }): ReactNode {
  const content = useRef<HTMLDivElement>(null);
  const place = useRef({ top: 0, follows: true });
  useEffect(() => {
    place.current.follows = rounds > 0;
    const observer = new ResizeObserver(() => {
      const question = content.current?.querySelector(".question");
      // A form that grows while it is filled in must not move.
      if (!place.current.follows || question?.contains(document.activeElement)) return;
      content.current?.parentElement?.scrollTo({ top: 1e9 });
      // A long question is read from its start.
      question?.firstElementChild?.scrollIntoView({ block: "nearest" });
    });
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
