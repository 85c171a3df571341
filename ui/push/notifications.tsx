import { BellRing } from "lucide-react";
import { type ReactNode, useState } from "react";
import { tryParseJson } from "../../src/protocol/json.ts";
import { indentJson } from "../../src/protocol/json-text.ts";
import type { Notification } from "../../src/workbench/api.ts";
import { Badge, Empty, type Tone } from "../components/basics.tsx";
import { formatTime, shorten } from "../components/format.ts";
import { Verbatim } from "../content/text.tsx";
import { useUpdates } from "../state/updates.ts";

const VERDICTS: Record<Notification["verdict"], [Tone, string, string]> = {
  signed: ["good", "Verified", "Its token and its signature hold."],
  token: ["warn", "Token only", "Its token holds. The agent's card does not say that it signs."],
  refused: ["bad", "Refused", ""],
};

export function Notifications(): ReactNode {
  const notifications = useUpdates((updates) => updates.notifications);
  return (
    <section className="stack" aria-label="Notifications">
      <h2>Notifications</h2>
      {notifications.length === 0 && (
        <Empty icon={BellRing} title="Nothing has arrived">
          <p>Add the built-in receiver to a task. Its notifications then show here, each with whether it verified.</p>
        </Empty>
      )}
      {notifications.toReversed().map((notification) => (
        <Entry key={notification.number} notification={notification} />
      ))}
    </section>
  );
}

function Entry({ notification: { at, verdict, reason, summary, body } }: { notification: Notification }): ReactNode {
  const [isOpen, setOpen] = useState(false);
  const [tone, word, meaning] = VERDICTS[verdict];
  return (
    <details className="entry" onToggle={({ currentTarget }) => setOpen(currentTarget.open)}>
      <summary>
        <Badge tone={tone}>{word}</Badge> <span className="grow">{shorten(reason ?? summary, 200)}</span>{" "}
        <small>{formatTime(at)}</small>
      </summary>
      {isOpen && (
        <div className="stack">
          <small>{reason ?? meaning}</small>
          <Verbatim text={indented(body)} json />
        </div>
      )}
    </details>
  );
}

function indented(body: string): string {
  return tryParseJson(body) === undefined ? body : indentJson(body);
}
