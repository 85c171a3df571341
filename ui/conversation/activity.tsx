import { Share2, Wrench } from "lucide-react";
import type { ReactNode } from "react";
import { Badge, type Tone } from "../components/basics.tsx";
import { pretty } from "../components/format.ts";
import { Verbatim } from "../content/text.tsx";
import type { Activity } from "../state/thread/round.ts";

const TONES = new Map<string | undefined, Tone>([
  ["running", "info"],
  ["done", "good"],
  ["failed", "bad"],
]);

/** `isOpen` is false once the task has ended, after which no call is running, whatever its last state was. */
export function ActivityView({ activity, isOpen }: { activity: Activity; isOpen: boolean }): ReactNode {
  const { kind, name, from, text, input, output } = activity;
  const state = activity.state === "running" && !isOpen ? "no outcome" : activity.state;
  const Icon = kind === "tool" ? Wrench : Share2;
  const head = (
    <>
      <Icon aria-hidden />
      <span className="grow" title={text}>
        <strong>{name}</strong> {from && <span className="muted">in {from}</span>} {text && <small>{text}</small>}
      </span>
      {state && <Badge tone={TONES.get(state)}>{state}</Badge>}
    </>
  );
  return (
    <fieldset className="activity" aria-label={`${kind === "tool" ? "Tool call" : "Delegation to"} ${name}`}>
      {input === undefined && output === undefined ? (
        <div className="activity-head">{head}</div>
      ) : (
        <details>
          <summary className="activity-head">{head}</summary>
          <div className="parts">
            <Verbatim text={pretty({ input, output })} json />
          </div>
        </details>
      )}
    </fieldset>
  );
}
