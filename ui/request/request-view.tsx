import { Columns2, RefreshCw, Rows2, Send, WandSparkles } from "lucide-react";
import { type ReactNode, useMemo, useState } from "react";
import { z } from "zod";
import { type Call, nameIn, requestOf } from "../../src/protocol/calls/call.ts";
import { isObject } from "../../src/protocol/json.ts";
import { mapTokens } from "../../src/protocol/json-text.ts";
import { METHOD_NAMES } from "../../src/protocol/methods.ts";
import { overridingHeader } from "../../src/workbench/secret-rules.ts";
import { Button, IconButton, Notice, Sentences } from "../components/basics.tsx";
import { Select } from "../components/fields.tsx";
import { shorten } from "../components/format.ts";
import { SplitView } from "../components/split-view.tsx";
import { Tabs } from "../components/tabs.tsx";
import { ResponsePane } from "../response/response-pane.tsx";
import { RequestTools } from "../spec/request-tools.tsx";
import { liveOf } from "../state/live.ts";
import type { Draft, Tab } from "../state/model.ts";
import { useObserved } from "../state/observable.ts";
import { prepare, sentHeaders } from "../state/prepare.ts";
import { persisted } from "../state/saving/persisted.ts";
import { changeDraft, changeTab, useWorkspace, variablesOf } from "../state/workspace.ts";
import { AuthTab } from "./auth-tab.tsx";
import { BodyTab, GenerateDialog } from "./body-tab.tsx";
import { withFreshIdsIn } from "./fresh-ids.ts";
import { HeadersTab } from "./headers-tab.tsx";
import { outgoingOf } from "./outgoing.ts";
import { ProtocolTab } from "./protocol-tab.tsx";

const layoutSchema = z.object({ stacked: z.boolean(), share: z.number() });
const useLayout = persisted("layout", { schema: layoutSchema, perWindow: true });
const SIDE_BY_SIDE = { stacked: false, share: 50 };

export function RequestView({ tab }: { tab: Tab }): ReactNode {
  const { id, draft, card } = tab;
  const live = useObserved(liveOf(tab));
  const variables = useWorkspace(variablesOf);
  const { call } = useMemo(() => prepare({ draft, card }, variables, true), [draft, card, variables]);
  const [generating, setGenerating] = useState(false);
  const outgoing = outgoingOf(call);
  const exists = nameIn(draft.version, draft.operation) !== undefined;
  const methods = METHOD_NAMES.map(
    (operation) => [operation, nameIn(draft.version, operation) ?? `${operation} (not in 0.3)`] as const,
  );
  const freshen = (): void => changeDraft(id, { body: withFreshIdsIn(draft.body) });
  const remarks = remarksOn(draft, call);
  const { stacked, share } = useLayout(({ request }) => request) ?? SIDE_BY_SIDE;

  const tools = (
    <>
      <Button
        look="quiet"
        icon={RefreshCw}
        title="An agent may take the same messageId for a retry"
        disabled={call.body === undefined}
        onClick={freshen}
      >
        Fresh ids
      </Button>
      <Button look="quiet" icon={WandSparkles} disabled={!exists} onClick={() => setGenerating(true)}>
        Generate request body
      </Button>
      <RequestTools tab={tab} />
    </>
  );
  return (
    <div className="request-view">
      <div className="method-row">
        <Select
          aria-label="Method"
          value={draft.operation}
          options={methods}
          onChange={(operation) => changeDraft(id, { operation })}
        />
        <output className="outgoing" aria-label="What will be sent" aria-live="off" title={outgoing?.url.href}>
          {outgoing && (
            <>
              <b>{outgoing.verb}</b> {outgoing.url.href}
            </>
          )}
        </output>
        <IconButton
          className="roomy"
          icon={stacked ? Columns2 : Rows2}
          label={stacked ? "Put the response beside the request" : "Put the response below the request"}
          onClick={() => useLayout.set("request", { stacked: !stacked, share })}
        />
        <Button title="Send the body unchecked, to see how the agent refuses it" onClick={() => live.send(tab, true)}>
          Send raw
        </Button>
        <Button
          look="primary"
          icon={Send}
          aria-keyshortcuts="Control+Enter Meta+Enter"
          onClick={() => live.send(tab, false)}
        >
          Send
        </Button>
      </div>
      {remarks.length > 0 && (
        <Notice tone="info">
          <Sentences of={remarks} />
        </Notice>
      )}
      {live.refusal && live.refusal.draft === draft && (
        <Notice tone="bad">
          <strong>Not sent</strong>
          <Sentences of={live.refusal.reasons} />
          {live.refusal.mayForce && (
            <small>"Generate request body" gives one that fits, and "Send raw" sends this one all the same.</small>
          )}
        </Notice>
      )}
      <SplitView
        label="Room for the request"
        stacked={stacked}
        share={share}
        onShare={(share) => useLayout.set("request", { stacked, share })}
      >
        <Tabs
          className="request-pane"
          label="Request"
          value={tab.pane ?? "body"}
          onChange={(pane) => changeTab(id, { pane })}
          aside={tools}
          panes={[
            { id: "protocol", label: "Protocol", content: <ProtocolTab tab={tab} call={call} /> },
            { id: "body", label: "Body", content: <BodyTab tab={tab} /> },
            { id: "auth", label: "Auth", content: <AuthTab tab={tab} /> },
            {
              id: "headers",
              label: "Headers",
              note: draft.headers.filter(({ on, name }) => on && name).length,
              content: <HeadersTab tab={tab} />,
            },
          ]}
        />
        <ResponsePane exchange={live.exchange} />
      </SplitView>
      {generating && (
        <GenerateDialog
          tab={tab}
          onClose={(replaced) => {
            setGenerating(false);
            if (replaced) changeTab(id, { pane: "body" });
          }}
        />
      )}
    </div>
  );
}

/** The first whole number that a double cannot hold. */
function roundedIn(json: string): string | undefined {
  const isRounded = (token: string): boolean => /^-?\d{16,300}$/.test(token) && BigInt(token) !== BigInt(Number(token));
  return mapTokens(json, (token) => (isRounded(token) ? `${token} ` : "")).split(" ", 1)[0];
}

/** Hints for a request that is valid, but may not be what the user meant. */
function remarksOn(draft: Draft, { version, binding, method, body }: Call): string[] {
  const { tenant, auth } = draft;
  const header = overridingHeader(auth, sentHeaders(draft));
  const remarks = header ? [`The header ${header.name.trim()} is sent instead of what the Auth tab has.`] : [];
  if (!isObject(body)) return remarks;
  const isRpc = binding === "JSONRPC";
  const request = requestOf({ binding, body });
  const long = binding === "GRPC" && roundedIn(draft.body);
  if (long) remarks.push(`gRPC carries numbers as doubles, so ${long} arrives as ${Number(long)}. Put it in quotes.`);
  if (isRpc && typeof body.method === "string" && body.method !== method) {
    remarks.push(`The body's method is the one that counts: ${shorten(body.method, 60)}, and not ${method}.`);
  }
  if (tenant && version === "1.0" && isObject(request) && request.tenant !== tenant) {
    remarks.push(`The interface is for the tenant "${shorten(tenant, 60)}", which the body does not name.`);
  }
  return remarks;
}
