import { RotateCw } from "lucide-react";
import type { ReactNode } from "react";
import { isCorrection } from "../../src/client/corrections.ts";
import type { Message } from "../../src/protocol/types.ts";
import { Badge, Button, PagedList } from "../components/basics.tsx";
import { MessageView } from "../content/message.tsx";
import type { Delivery } from "../state/corrections.ts";

/** What a round needs to mark its corrections. */
export interface Marks {
  /** The ids of those that a task ended without reading. */
  unread: ReadonlySet<string>;
  openTaskId: string | undefined;
  deliveryOf(message: Message): Delivery;
  /** For one that was refused or not read. Absent while another message is being sent. */
  onAgain?(message: Message): void;
}

/** Messages, with each correction marked as one. */
export function MarkedMessages({ of, marks }: { of: readonly Message[]; marks: Marks }): ReactNode {
  return (
    <PagedList of={of} pageSize={30}>
      {(message) =>
        isCorrection(message) || marks.unread.has(message.messageId) ? (
          <Correction message={message} marks={marks} />
        ) : (
          <MessageView message={message} />
        )
      }
    </PagedList>
  );
}

function Correction({ message, marks }: { message: Message; marks: Marks }): ReactNode {
  const { deliveryOf, unread, openTaskId, onAgain } = marks;
  const { state, problem } = deliveryOf(message);
  const isUnread = unread.has(message.messageId);
  const hasFailed = !isUnread && (state === "refused" || state === "unconfirmed");
  // While another task is open, the text would go to that one.
  const canRepeat = (isUnread || hasFailed) && state !== "resent" && (openTaskId ?? message.taskId) === message.taskId;
  return (
    <fieldset className="correction" aria-label="Correction">
      <MessageView message={message} />
      <div className="row">
        <small>{state === "sending" ? "Sending the correction…" : "Correction"}</small>
        {isUnread && <Badge tone="warn">Not read</Badge>}
        {hasFailed && <Badge tone="bad">{state === "refused" ? "Refused" : "Not confirmed"}</Badge>}
        {state === "resent" && <small>Sent as a new message</small>}
        {canRepeat && onAgain && (
          <Button icon={RotateCw} onClick={() => onAgain(message)}>
            {openTaskId === undefined ? "Send as a new message" : "Send again"}
          </Button>
        )}
      </div>
      {hasFailed && <small role="alert">{problem}</small>}
    </fieldset>
  );
}
