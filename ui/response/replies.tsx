/** Shows the response: one envelope, or a stream's events next to the task built from them. */
import { TriangleAlert, X } from "lucide-react";
import { type ReactNode, useMemo, useState } from "react";
import { stringifyExact } from "../../src/protocol/exact-json.ts";
import { indentJson } from "../../src/protocol/json-text.ts";
import { Breaches, Button, CopyButton, IconButton, Scroller } from "../components/basics.tsx";
import { Editor } from "../components/editor.tsx";
import { count } from "../components/format.ts";
import { Messages, TaskView } from "../content/task.tsx";
import type { Exchange, ReceivedReply } from "../state/exchange.ts";
import { EventList } from "./event-list.tsx";

export function Replies({ exchange }: { exchange: Exchange }): ReactNode {
  const { replies, fold, streams, flagged } = exchange;
  const [selected, setSelected] = useState<number>();
  const [first] = replies;
  if (!first && exchange.isCut) return null;
  if (!first)
    return (
      <p className="padded muted">{exchange.state === "open" ? "Waiting for the agent…" : "Nothing came back."}</p>
    );
  const event = replies[selected ?? -1];
  const isList = replies.length > 1 || (streams && !first.error);
  const nextFlagged = (): void => setSelected(flagged.find((index) => index > (selected ?? -1)) ?? flagged[0]);
  return (
    <div className="split">
      <div className="column">
        {isList ? (
          <>
            {flagged.length > 0 && (
              <Button look="quiet" className="flagged" icon={TriangleAlert} onClick={nextFlagged}>
                {count(flagged.length, "event breaks", "events break")} the rules: show the next
              </Button>
            )}
            <EventList events={replies} selected={selected} onSelect={setSelected} />
            {event && (
              <div className="column event-detail">
                <div className="row">
                  <strong className="grow">
                    Event {(selected ?? 0) + 1} {event.id !== undefined && <small>id {event.id}</small>}
                  </strong>
                  <CopyButton label="Copy the event" text={() => sourceOf(event)} />
                  <IconButton icon={X} label="Close the event" onClick={() => setSelected(undefined)} />
                </div>
                <Envelope label="Event" reply={event} />
              </div>
            )}
          </>
        ) : (
          <>
            <div className="corner">
              <CopyButton label="Copy the response" text={() => sourceOf(first)} />
            </div>
            <Envelope label="Response body" reply={first} />
          </>
        )}
      </div>
      {(fold.task || fold.messages.length > 0) && (
        <Scroller label={fold.task ? "The task" : "The reply"} className="padded stack folded">
          {fold.task && <TaskView task={fold.task} />}
          <Messages of={fold.messages} />
        </Scroller>
      )}
    </div>
  );
}

/** The text as it arrived. */
function sourceOf({ text, source, json }: ReceivedReply): string {
  return text ?? source ?? stringifyExact(json);
}

function Envelope({ label, reply }: { label: string; reply: ReceivedReply }): ReactNode {
  const text = useMemo(() => reply.text ?? indentJson(sourceOf(reply)), [reply]);
  return (
    <>
      <Breaches of={reply.breaches} />
      <Editor label={label} value={text} plain={reply.text !== undefined} />
    </>
  );
}
