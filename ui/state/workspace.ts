import { v4 as randomId } from "uuid";
import { create } from "zustand";
import { leaveConsole } from "../console/route.ts";
import { type Draft, newTab, type Sent, type Tab, type Variable, type Workspace } from "./model.ts";

const MAX_HISTORY = 100;
const NO_VARIABLES: Variable[] = [];

export const useWorkspace = create<Workspace>(() => ({
  tabs: [],
  environments: [],
  history: [],
  saved: [],
  theme: "system",
}));
const { getState, setState } = useWorkspace;

export function variablesOf({ environments, environment = -1 }: Workspace = getState()): Variable[] {
  return environments[environment]?.variables ?? NO_VARIABLES;
}

export function tabById(id: string | undefined): Tab | undefined {
  return getState().tabs.find((tab) => tab.id === id);
}

/** A draft from the history has no card, which OAuth needs. So it takes the card of an open tab for the same agent. */
export function openTab(given?: Partial<Tab>): Tab {
  const twin = getState().tabs.find(
    ({ card, draft }) => card && draft.cardUrl && draft.cardUrl === given?.draft?.cardUrl,
  );
  const tab = newTab({ card: twin?.card, ...given });
  setState(({ tabs }) => ({ tabs: [...tabs, tab], activeId: tab.id }));
  leaveConsole();
  return tab;
}

export function activate(activeId: string): void {
  setState({ activeId });
  leaveConsole();
}

export function closeTab(id: string): void {
  setState(({ tabs, activeId }) => {
    const at = tabs.findIndex((tab) => tab.id === id);
    const neighbour = tabs[at + 1] ?? tabs[at - 1];
    return { tabs: tabs.filter((tab) => tab.id !== id), activeId: activeId === id ? neighbour?.id : activeId };
  });
}

export function changeTab(id: string, change: Partial<Tab>): void {
  setState(({ tabs }) => ({ tabs: tabs.map((tab) => (tab.id === id ? { ...tab, ...change } : tab)) }));
}

export function changeDraft(id: string, change: Partial<Draft>): void {
  const tab = tabById(id);
  if (tab) changeTab(id, { draft: { ...tab.draft, ...change } });
}

/** Adds a request to the history, and returns a function that records its outcome. */
export function remember(sent: Pick<Sent, "draft" | "method" | "raw">): (outcome: Sent["outcome"]) => void {
  const id = randomId();
  setState(({ history }) => ({
    history: [{ ...sent, id, at: Date.now(), outcome: "open" as const }, ...history].slice(0, MAX_HISTORY),
  }));
  return (outcome) =>
    setState(({ history }) => ({ history: history.map((one) => (one.id === id ? { ...one, outcome } : one)) }));
}
