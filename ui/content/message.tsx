import { Check, Code, X } from "lucide-react";
import { type ReactNode, useState } from "react";
import { isObject } from "../../src/protocol/json.ts";
import type { Message } from "../../src/protocol/types.ts";
import { CopyButton, IconButton } from "../components/basics.tsx";
import { dataTextOf } from "./data-part.ts";
import { ExactParts } from "./exact-parts.tsx";
import { Parts } from "./parts.tsx";

/** An answer to an approval, if the message holds nothing else. */
function approvalIn({ role, parts: [part, other] }: Message): { approved: boolean; note: string } | undefined {
  if (role !== "ROLE_USER" || other || !isObject(part?.data)) return undefined;
  const { approved, note = "", ...rest } = part.data;
  const isApproval = typeof approved === "boolean" && typeof note === "string" && Object.keys(rest).length === 0;
  return isApproval ? { approved, note } : undefined;
}

/** `speaker` is shown above the message. */
export function MessageView({ message, speaker }: { message: Message; speaker?: string }): ReactNode {
  const [showsSource, setShowsSource] = useState(false);
  const { parts, role, metadata } = message;
  const isUser = role === "ROLE_USER";
  const approval = approvalIn(message);
  const readable = parts.filter(({ text, data }) => text !== undefined || data !== undefined);
  const text = (): string => readable.map((part) => part.text ?? dataTextOf(part)).join("\n");
  return (
    <div className={isUser ? "bubble mine" : "bubble"}>
      <span className={speaker ? "speaker" : "unseen"}>{speaker ?? (isUser ? "You" : "The agent")}:</span>
      {approval ? (
        <>
          <strong className="verdict">
            {approval.approved ? <Check aria-hidden /> : <X aria-hidden />}
            {approval.approved ? "Approved" : "Rejected"}
          </strong>
          {approval.note && <p className="wrapped">{approval.note}</p>}
        </>
      ) : isObject(metadata?.question) && metadata.question.kind === "approve" ? (
        <ExactParts of={parts} />
      ) : (
        <Parts of={parts} verbatim={isUser || showsSource} />
      )}
      {!isUser && readable.length > 0 && (
        <div className="bubble-tools">
          <IconButton
            icon={Code}
            label="Show the message's source"
            aria-pressed={showsSource}
            onClick={() => setShowsSource(!showsSource)}
          />
          <CopyButton label="Copy the message" text={text} />
        </div>
      )}
    </div>
  );
}
