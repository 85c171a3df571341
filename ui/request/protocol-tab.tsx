import type { ReactNode } from "react";
import type { Call } from "../../src/protocol/calls/call.ts";
import type { Binding } from "../../src/protocol/methods.ts";
import { Facts } from "../components/basics.tsx";
import { TextField } from "../components/fields.tsx";
import type { Tab } from "../state/model.ts";
import { changeDraft } from "../state/workspace.ts";
import { outgoingOf } from "./outgoing.ts";

const HOW: Record<Binding, string> = {
  JSONRPC:
    "The body is the whole JSON-RPC envelope, and is sent as you typed it. The method in it is the one that counts.",
  "HTTP+JSON":
    "The URL is the base, and the body is the bare request. Ids move from it into the path; on GET and DELETE the other fields become the query.",
  GRPC: "The URL is http://host:port, or https://host:port for TLS. The body is the bare request as JSON, and goes out as protobuf. Headers become metadata.",
};

export function ProtocolTab({ tab, call }: { tab: Tab; call: Call }): ReactNode {
  const outgoing = outgoingOf(call);
  const added = Object.entries(outgoing?.headers ?? {}).map(([name, value]) => `${name}: ${value}`);
  const code = (text: string | undefined): ReactNode => (text ? <code className="wrapped">{text}</code> : undefined);
  return (
    <div className="padded stack">
      <p>{HOW[call.binding]}</p>
      {outgoing && (
        <Facts
          of={[
            ["Verb", code(call.binding === "GRPC" ? undefined : outgoing.verb)],
            ["Origin", code(outgoing.url.origin)],
            ["Path", code(outgoing.url.pathname)],
            ["Query", code(outgoing.url.search)],
            ["Added on sending", code(added.join("\n"))],
          ]}
        />
      )}
      <TextField
        label="Tenant"
        hint="From the card's interface. It goes into generated bodies and the other views' requests, and never into a body that you wrote."
        value={tab.draft.tenant}
        onChange={(tenant) => changeDraft(tab.id, { tenant })}
      />
    </div>
  );
}
