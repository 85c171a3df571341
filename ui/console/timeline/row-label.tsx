import {
  Bot,
  ChevronDown,
  ChevronRight,
  Database,
  FileText,
  Flag,
  Globe,
  Hourglass,
  type LucideIcon,
  MessageCircleQuestion,
  Sparkles,
  SquareFunction,
  Timer,
  Webhook,
} from "lucide-react";
import type { ReactNode } from "react";
import { count } from "../../components/format.ts";
import { toneOf } from "../format.ts";
import { useAgentNames } from "../operator.ts";
import { type Activity, outcomeOf, type Row } from "./rows.ts";

const KINDS: Record<Activity["kind"], [name: string, icon: LucideIcon]> = {
  step: ["Step", SquareFunction],
  artifact: ["Artifact", FileText],
  question: ["Question", MessageCircleQuestion],
  sleep: ["Timer", Timer],
  wait: ["Wait", Hourglass],
  webhook: ["Webhook", Webhook],
  memory: ["Memory", Database],
  note: ["Note", Flag],
};

interface Title {
  kind: string;
  icon: LucideIcon;
  name: string;
  /** Secondary text after the name. */
  aside?: string;
}

export function useTitle(row: Row): Title {
  const agentName = useAgentNames();
  if (row.kind === "task") {
    const { task, delegation } = row.node;
    const agent = task?.agent ?? delegation?.agent ?? "";
    const isHere = task !== undefined || delegation?.local === true;
    return {
      kind: delegation ? "Delegation" : "Task",
      icon: isHere ? Bot : Globe,
      name: isHere ? agentName(agent) : agent,
      aside: delegation?.name,
    };
  }
  const { activity } = row;
  const [kind, icon] = KINDS[activity.kind];
  if (activity.kind === "note") return { kind, icon, name: activity.text };
  if (activity.kind === "memory") return { kind, icon, name: activity.name, aside: "in memory" };
  if (activity.kind === "question")
    return { kind, icon, name: activity.name || activity.text, aside: activity.name && activity.text };
  if (activity.kind === "wait")
    return { kind, icon, name: activity.name, aside: activity.for === "event" ? "for the event" : "for its limit" };
  const tries = "attempts" in activity ? activity.attempts.length : 0;
  const aside = tries > 1 ? count(tries, activity.kind === "webhook" ? "request" : "attempt") : undefined;
  if (activity.kind === "step" && activity.model)
    return { kind, icon: Sparkles, name: activity.name, aside: [activity.model, aside].filter(Boolean).join(", ") };
  return { kind, icon, name: activity.name || "unnamed", aside };
}

export function RowLabel({ row, onChoose }: { row: Row; onChoose(isOpen: boolean): void }): ReactNode {
  const { kind, icon: Icon, name, aside } = useTitle(row);
  const outcome = outcomeOf(row);
  const isOpen = row.kind === "task" ? row.isOpen : undefined;
  const Chevron = isOpen ? ChevronDown : ChevronRight;
  return (
    <div className="label" title={name}>
      <span className="indent" style={{ width: `calc(var(--indent) * ${row.depth})` }} />
      {isOpen !== undefined && (
        <span
          className="twisty"
          aria-hidden
          onClick={(event) => {
            event.stopPropagation();
            onChoose(!isOpen);
          }}
        >
          <Chevron />
        </span>
      )}
      {isOpen === undefined && <Icon role="img" aria-label={kind} />}
      <span className="name">
        {name} {aside && <small>{aside}</small>}
      </span>
      {outcome && outcome !== "done" && (
        <span className="outcome" data-tone={toneOf(outcome)}>
          {outcome}
        </span>
      )}
    </div>
  );
}
