import { Bot, IdCard, Plus } from "lucide-react";
import type { ReactNode } from "react";
import { useAction } from "../components/action.ts";
import { Button, Problem } from "../components/basics.tsx";
import logo from "../logo.svg";
import { openServed } from "../state/cards.ts";
import { useUpdates } from "../state/updates.ts";
import { openTab } from "../state/workspace.ts";

export function Welcome(): ReactNode {
  const served = useUpdates((updates) => updates.served);
  const action = useAction();
  return (
    <div className="welcome">
      <img src={logo} alt="" />
      <h2>Debug any A2A agent</h2>
      <p className="muted">
        Send requests on JSON-RPC, HTTP+JSON and gRPC, hold a conversation, and see what breaks the specification.
      </p>
      {served && (
        <div className="tiles">
          {served.agents.map((agent) => (
            <button
              key={agent.url}
              type="button"
              className="tile"
              onClick={() => action.run(() => openServed(agent, served))}
            >
              <strong>
                <Bot aria-hidden /> {agent.name}
              </strong>
              <small>{agent.description}</small>
            </button>
          ))}
        </div>
      )}
      <Problem error={action.error} />
      <div className="row">
        <Button look={served ? "plain" : "primary"} icon={IdCard} onClick={() => openTab({ view: "card" })}>
          Start from an Agent Card
        </Button>
        <Button icon={Plus} onClick={() => openTab()}>
          New request
        </Button>
      </div>
    </div>
  );
}
