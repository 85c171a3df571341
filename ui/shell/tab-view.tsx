import { KeyRound } from "lucide-react";
import type { ReactNode } from "react";
import { checkTarget } from "../../src/protocol/calls/check-call.ts";
import type { Binding } from "../../src/protocol/methods.ts";
import { CardView } from "../card/card-view.tsx";
import { Button, Notice } from "../components/basics.tsx";
import { Form, Input, Select } from "../components/fields.tsx";
import { BINDING_NAMES } from "../components/format.ts";
import { Tabs } from "../components/tabs.tsx";
import { AgentFilesContext } from "../content/stored-file.tsx";
import { ConversationView } from "../conversation/conversation-view.tsx";
import { PushView } from "../push/push-view.tsx";
import { AUTH_NAMES } from "../request/auth-offers.ts";
import { RequestView } from "../request/request-view.tsx";
import { OperationBar } from "../spec/operation-bar.tsx";
import { filesOf } from "../state/files.ts";
import { liveOf } from "../state/live.ts";
import type { Tab, View } from "../state/model.ts";
import { changeDraft, changeTab } from "../state/workspace.ts";
import { TasksView } from "../tasks/tasks-view.tsx";

const VERSIONS = [
  ["1.0", "A2A 1.0"],
  ["0.3", "A2A 0.3"],
] as const;
const BINDINGS = Object.entries(BINDING_NAMES) as [Binding, string][];
const EXAMPLES: Record<Binding, string> = {
  JSONRPC: "https://agent.example/rpc",
  "HTTP+JSON": "https://agent.example/rest",
  GRPC: "https://agent.example:443",
};

/** One agent's address and auth, and the five views that share them. */
export function TabView({ tab }: { tab: Tab }): ReactNode {
  const { id, draft } = tab;
  const unsupported = checkTarget({ ...draft, endpoint: "http://localhost" });
  return (
    <AgentFilesContext value={filesOf(tab)}>
      <OperationBar tab={tab} />
      <Form className="target" onSubmit={() => tab.view === "request" && liveOf(tab).send(tab, false)}>
        <Select
          aria-label="Version"
          value={draft.version}
          options={VERSIONS}
          onChange={(version) => changeDraft(id, { version })}
        />
        <Select
          aria-label="Binding"
          value={draft.binding}
          options={BINDINGS}
          onChange={(binding) => changeDraft(id, { binding })}
        />
        <Input
          id="url"
          aria-label="URL"
          className="mono"
          placeholder={EXAMPLES[draft.binding]}
          value={draft.endpoint}
          onChange={(endpoint) => changeDraft(id, { endpoint })}
        />
        <Button
          icon={KeyRound}
          title="Change the auth"
          onClick={() => changeTab(id, { view: "request", pane: "auth" })}
        >
          {AUTH_NAMES[draft.auth.kind]}
        </Button>
      </Form>
      {unsupported && <Notice tone="warn">{unsupported}</Notice>}
      <Tabs
        className="views"
        label="View"
        value={tab.view}
        onChange={(view) => changeTab(id, { view: view as View })}
        panes={[
          { id: "request", label: "Request", content: <RequestView tab={tab} /> },
          { id: "conversation", label: "Conversation", content: <ConversationView tab={tab} /> },
          { id: "tasks", label: "Tasks", content: <TasksView tab={tab} /> },
          { id: "push", label: "Push", content: <PushView tab={tab} /> },
          { id: "card", label: "Agent Card", content: <CardView tab={tab} /> },
        ]}
      />
    </AgentFilesContext>
  );
}
