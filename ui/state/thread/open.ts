import { templateOf } from "../../../src/protocol/calls/templates.ts";
import { pretty } from "../../components/format.ts";
import { activate, changeTab, openTab, useWorkspace } from "../workspace.ts";
import type { Thread } from "./store.ts";

/** Shows a thread: in the tab that has it, in a tab of the same agent, which has its auth, or in a new one. */
export function openThread({ id: threadId, agent, draft }: Thread): void {
  const { tabs, activeId } = useWorkspace.getState();
  const own = tabs.find((tab) => tab.threadId === threadId);
  const twins = tabs.filter((tab) => tab.draft.endpoint === draft.endpoint && tab.draft.tenant === draft.tenant);
  const tab = own ?? twins.find(({ id }) => id === activeId) ?? twins[0];
  if (!tab) {
    const body = pretty(templateOf(draft, draft.operation, { tenant: draft.tenant }));
    return void openTab({ title: agent, view: "conversation", threadId, draft: { ...draft, body } });
  }
  changeTab(tab.id, { view: "conversation", ...(!own && { threadId, taskId: undefined, contextId: undefined }) });
  activate(tab.id);
}
