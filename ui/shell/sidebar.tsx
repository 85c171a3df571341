import { Bot, RotateCw, Trash2 } from "lucide-react";
import type { ReactNode } from "react";
import { maskUrl } from "../../src/client/tap.ts";
import { useAction } from "../components/action.ts";
import { IconButton, Problem } from "../components/basics.tsx";
import { BINDING_NAMES, formatTime } from "../components/format.ts";
import { ThreadList } from "../conversation/thread-list.tsx";
import logo from "../logo.svg";
import { DocumentSection } from "../spec/document-section.tsx";
import { ServerProject } from "../spec/server-project.tsx";
import { openServed } from "../state/cards.ts";
import { liveOf } from "../state/live.ts";
import type { Sent } from "../state/model.ts";
import { useUpdates } from "../state/updates.ts";
import { openTab, useWorkspace } from "../state/workspace.ts";

const OUTCOMES = { open: "No outcome", ok: "OK", error: "Error" };

export function Sidebar(): ReactNode {
  return (
    <nav className="sidebar" id="sidebar" aria-label="Workspace">
      <h1>
        <img src={logo} alt="" /> Errand <span className="muted">workbench</span>
      </h1>
      <ServedAgents />
      <ThreadList />
      <DocumentSection />
      <History />
      <ServerProject />
    </nav>
  );
}

function ServedAgents(): ReactNode {
  const served = useUpdates((updates) => updates.served);
  const action = useAction();
  if (!served?.agents.length) return null;
  return (
    <section aria-label="Agents">
      <h2>Agents</h2>
      {served.agents.map((agent) => (
        <button
          key={agent.url}
          type="button"
          className="item"
          onClick={() => action.run(() => openServed(agent, served))}
        >
          <Bot aria-hidden />
          <span className="grow">{agent.name}</span>
        </button>
      ))}
      <Problem error={action.error} />
    </section>
  );
}

function History(): ReactNode {
  const history = useWorkspace((workspace) => workspace.history);
  const resend = ({ draft, raw }: Sent): void => {
    const tab = openTab({ draft });
    void liveOf(tab).send(tab, raw);
  };
  return (
    <section aria-label="History">
      <div className="row">
        <h2 className="grow">History</h2>
        {history.length > 0 && (
          <IconButton icon={Trash2} label="Clear the history" onClick={() => useWorkspace.setState({ history: [] })} />
        )}
      </div>
      {history.length === 0 && <small>The requests that you send are kept here, to edit and send again.</small>}
      {history.map((sent) => (
        <div key={sent.id} className="sent">
          <button
            type="button"
            className="item"
            title={maskUrl(sent.draft.endpoint)}
            onClick={() => openTab({ draft: sent.draft })}
          >
            <span className={`dot ${sent.outcome}`} role="img" aria-label={OUTCOMES[sent.outcome]} />
            <span className="grow">
              {sent.method}
              <small>
                {BINDING_NAMES[sent.draft.binding]} · {formatTime(sent.at)}
              </small>
            </span>
          </button>
          <IconButton icon={RotateCw} label={`Resend ${sent.method}`} onClick={() => resend(sent)} />
        </div>
      ))}
    </section>
  );
}
