import { Bot } from "lucide-react";
import type { ReactNode } from "react";
import { useAction } from "../components/action.ts";
import { Problem } from "../components/basics.tsx";
import { ThreadList } from "../conversation/thread-list.tsx";
import logo from "../logo.svg";
import { DocumentSection } from "../spec/document-section.tsx";
import { ServerProject } from "../spec/server-project.tsx";
import { openServed } from "../state/cards.ts";
import { useUpdates } from "../state/updates.ts";
import { History } from "./history.tsx";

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
