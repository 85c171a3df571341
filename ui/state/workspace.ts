import { v4 as randomId } from "uuid";
import { z } from "zod";
import { create } from "zustand";
import { leaveConsole } from "../console/route.ts";
import { type Draft, newTab, type Place, type Sent, type Tab, type Variable, type Workspace } from "./model.ts";
import { persisted } from "./saving/persisted.ts";
import { Scrubber } from "./secrets.ts";
import { offerUndo } from "./undo.ts";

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

export function variablesOf({ environments, environmentId }: Workspace = getState()): Variable[] {
  return environments.find(({ id }) => id === environmentId)?.variables ?? NO_VARIABLES;
}

/** Scrubbing leaves nothing of the list, so only the browser tab has it. */
const useMarked = persisted("secrets", { schema: z.array(z.string()), scrub: () => [], perWindow: true });

/** Keeps this text out of all that is saved or exported. Text of under eight characters is not searched for. */
export function markSecret(text: string): void {
  useMarked.set("marked", [...new Set(useMarked.get("marked")).add(text)]);
}

/** Removes the secrets that the workspace has now. */
export function currentScrubber(): Scrubber {
  return new Scrubber(getState(), useMarked.get("marked"));
}

export function isAt(place: Place): (other: Place | undefined) => boolean {
  return (other) => other?.document === place.document && other.id === place.id;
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
  const closed = tabById(id);
  if (!closed) return;
  offerUndo("The tab was closed", () => {
    if (!tabById(id)) setState(({ tabs }) => ({ tabs: [...tabs, closed].sort((a, b) => a.at - b.at) }));
    activate(id);
  });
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
