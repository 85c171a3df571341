import { Download } from "lucide-react";
import type { ReactNode } from "react";
import type { AuditEntryView, ErasedEntry, TaskAudit } from "../../../src/operator/audit-views.ts";
import type { Person } from "../../../src/operator/views.ts";
import { stateName } from "../../../src/protocol/states.ts";
import { Button, Facts, PagedList } from "../../components/basics.tsx";
import { download } from "../../components/format.ts";
import { ExactParts } from "../../content/exact-parts.tsx";
import { costOf, exactTime, nameOf, skillOf, toneOf } from "../format.ts";
import { PreviewReaders } from "../list/preview-readers.tsx";
import { get, taskPath, useAgentNames } from "../operator.ts";
import { Progress, TaskLink } from "../pieces.tsx";
import { usePolled } from "../polling.ts";
import { Versions } from "../versions.tsx";

const PAGE_SIZE = 100;

export function AuditPane({ id }: { id: string }): ReactNode {
  const polled = usePolled(id, (signal) => get<TaskAudit>(taskPath(id, "audit"), signal));
  const agentName = useAgentNames();
  const { entries, previews = [] } = polled.value ?? {};
  if (!entries) return <Progress of={polled} />;
  const save = (): void =>
    download(`audit-${id}.jsonl`, [...entries, ...previews].map((entry) => `${JSON.stringify(entry)}\n`).join(""));
  return (
    <div className="stack">
      <Progress of={polled} />
      <section className="audit" aria-label="Audit">
        <PagedList of={entries} pageSize={PAGE_SIZE}>
          {(entry) => {
            const { title, outcome = "", facts = [] } = describe(entry, agentName);
            if (entry.taskId !== id)
              facts.unshift(["In the child", <TaskLink key="child" id={entry.taskId} agent={entry.agent} />]);
            return (
              <article>
                <time dateTime={entry.at}>{exactTime(entry.at)}</time>
                <div data-tone={toneOf(outcome)}>
                  <h3>
                    {title}
                    {"by" in entry && entry.by && <By person={entry.by} entry={entry} />}
                  </h3>
                  <Facts of={facts.map(([name, value]) => [name, value || undefined])} />
                </div>
              </article>
            );
          }}
        </PagedList>
      </section>
      <PreviewReaders of={previews} />
      <div className="row">
        <Button icon={Download} onClick={save}>
          Download as JSON Lines
        </Button>
      </div>
    </div>
  );
}

function By({ person, entry }: { person: Person; entry: AuditEntryView }): ReactNode {
  const relayedFrom = "relayedFrom" in entry && entry.relayedFrom;
  return (
    <span className="by">
      {" "}
      by {nameOf(person)}
      {relayedFrom && `, who says it comes from ${relayedFrom}`}
    </span>
  );
}

interface Description {
  title: string;
  outcome?: string;
  facts?: [name: string, value: ReactNode][];
}

function verdictOf({ approved }: { approved?: boolean }): Description {
  const title = approved === undefined ? "Answered" : approved ? "Approved" : "Rejected";
  return { title, outcome: title.toLowerCase() };
}

function describeErased(entry: ErasedEntry): Description {
  switch (entry.event) {
    case "accepted":
    case "replied":
      return { title: "Requested" };
    case "answered":
      return entry.declined ? { title: "Declined" } : verdictOf(entry);
    case "ended":
      return { title: `Ended: ${stateName(entry.state)}`, outcome: stateName(entry.state) };
    case "erased":
      return { title: "Erased" };
  }
}

function describe(entry: AuditEntryView, agentName: (id: string) => string): Description {
  if (entry.erased) return describeErased(entry);
  const link = (id: string | undefined): ReactNode => id && <TaskLink id={id} />;
  switch (entry.event) {
    case "accepted":
    case "replied":
      return {
        title: "Requested",
        facts: [
          ["Skill", skillOf(entry.skill)],
          ["Message", <code key="id">{entry.messageId}</code>],
          ["Delegated by", entry.event === "accepted" && link(entry.parentTaskId)],
        ],
      };
    case "answered": {
      const { question, answer } = entry;
      return {
        ...verdictOf(entry),
        facts: [
          ["Question", <ExactParts key="question" of={question.parts} />],
          ["From", question.from?.join(" → ")],
          ["Answer", <ExactParts key="answer" of={answer} />],
        ],
      };
    }
    case "canceled":
      return { title: "Canceled", facts: [["Reason", entry.reason]] };
    case "delegated":
    case "delegation-ended": {
      const { name, agent, local, childId, outcome, cost } = entry.delegation;
      const to = local ? agentName(agent) : agent;
      if (entry.event === "delegated") return { title: `Delegated “${name}” to ${to}` };
      return {
        title: `“${name}” at ${to} ended: ${outcome}`,
        outcome,
        facts: [
          ["Task", local ? link(childId) : childId && <code key="id">{childId}</code>],
          ["Cost", costOf(cost)],
        ],
      };
    }
    case "held":
      return { title: "Held", outcome: "held", facts: [["Reason", entry.reason]] };
    case "released":
      return { title: entry.by ? "Released" : "Released by the start of a server" };
    case "change-accepted":
      return {
        title: "Change accepted",
        facts: [
          ["Operation", <code key="key">{entry.key}</code>],
          ["Change", <Versions key="change" of={entry} />],
        ],
      };
    case "resent":
      return { title: "Delegation sent again", facts: [["Operation", <code key="key">{entry.key}</code>]] };
    case "failed-by-operator":
      return { title: "Failed", outcome: "failed", facts: [["Reason", entry.reason]] };
    case "resumed":
      return {
        title: "Resumed",
        facts: [entry.as === entry.taskId ? ["From", link(entry.from)] : ["As", link(entry.as)]],
      };
    case "ran-again":
      return {
        title: "Run again",
        facts: [
          entry.as === entry.taskId ? ["Of", link(entry.from)] : ["As", link(entry.as)],
          ["From the step", <code key="key">{entry.key}</code>],
        ],
      };
    case "content-read":
      return { title: entry.what === "steps" ? "Steps' content read" : "Messages and artifacts read" };
    case "damaged":
      return { title: "Cannot be read" };
    case "webhook-retried":
      return { title: "Webhook retried", facts: [["Config", <code key="id">{entry.webhookId}</code>]] };
    case "version-changed":
      return { title: `Moved from version ${entry.from} to ${entry.to}` };
    case "event-received":
      return { title: `Event “${entry.name}” received` };
    case "event-refused":
      return { title: `Event “${entry.name}” refused`, outcome: "rejected", facts: [["Reason", entry.reason]] };
    case "corrected":
      return { title: "Corrected", facts: [["Message", <code key="id">{entry.messageId}</code>]] };
    case "notified":
      return {
        title: `Link to “${entry.name}” sent`,
        facts: [
          ["To, as the agent says", entry.to],
          ["Queue", entry.queue],
        ],
      };
    case "ended":
      return {
        title: `Ended: ${stateName(entry.state)}`,
        outcome: stateName(entry.state),
        facts: [
          ["Reason", entry.reason],
          ["Cost", costOf(entry.cost)],
          ["With its children", costOf(entry.totalCost) !== costOf(entry.cost) && costOf(entry.totalCost)],
        ],
      };
  }
}
