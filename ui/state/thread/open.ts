import { templateOf } from "../../../src/protocol/calls/templates.ts";
import { pretty } from "../../components/format.ts";
import { liveOf } from "../live.ts";
import type { Tab } from "../model.ts";
import { activate, changeTab, openTab, useWorkspace } from "../workspace.ts";
import { type Thread, useRounds, useThreads } from "./store.ts";

/** Shows a thread: in the tab that has it, in a tab of the same agent, which has its auth, or in a new one. */
export function openThread({ id: threadId, agent, draft }: Thread): void {
  const { tabs, activeId } = useWorkspace.getState();
  const own = tabs.find((tab) => tab.threadId === threadId);
  const sameAgent = tabs.filter((tab) => tab.draft.endpoint === draft.endpoint && tab.draft.tenant === draft.tenant);
  const tab = own ?? sameAgent.find(({ id }) => id === activeId) ?? sameAgent[0];
  if (!tab) {
    const body = pretty(templateOf(draft, draft.operation, { tenant: draft.tenant }));
    return void openTab({ title: agent, view: "conversation", threadId, draft: { ...draft, body } });
  }
  changeTab(tab.id, { view: "conversation", ...(!own && { threadId, taskId: undefined, contextId: undefined }) });
  activate(tab.id);
}

/** Shows a task of the tab's agent: in the thread that has it, or in a new one. */
export function openTask(tab: Tab, id: string): void {
  const known = Object.values(useRounds.getState())
    .flatMap(({ taskId, threadId }) => (taskId === id && useThreads.get(threadId)) || [])
    .find(({ draft }) => draft.endpoint === tab.draft.endpoint && draft.tenant === tab.draft.tenant);
  if (known) {
    openThread(known);
    return;
  }
  void liveOf(tab).conversation.open(id);
  changeTab(tab.id, { view: "conversation" });
}
