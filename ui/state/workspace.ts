import { create } from "zustand";
import { equalJson } from "../../src/client/following/reconcile.ts";
import { leaveConsole } from "../console/route.ts";
import { useEarlierSecrets, usePlainMarks, useSecretMarks } from "./marks.ts";
import { type Draft, newTab, type Place, type Tab, type Variable, type Workspace } from "./model.ts";
import { Scrubber } from "./secrets.ts";
import { offerUndo } from "./undo.ts";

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

/** Keeps this text out of all that is saved or exported. Text of under eight characters is not searched for. */
export function markSecret(text: string, isSecret = true): void {
  for (const marks of [useSecretMarks, usePlainMarks]) {
    const others = (marks.get("values") ?? []).filter((value) => value !== text);
    marks.set("values", isSecret === (marks === useSecretMarks) ? [...others, text] : others);
  }
}

/** Removes the secrets that the workspace has now. */
export function currentScrubber(): Scrubber {
  const [secret, notSecret, earlier] = [useSecretMarks, usePlainMarks, useEarlierSecrets].map((marks) =>
    marks.get("values"),
  );
  return new Scrubber(getState(), { secret, notSecret, earlier });
}

/**
 * Keeps the present secrets secret after they are replaced or deleted. Otherwise an old token would be written to disk,
 * wherever it had been pasted. Do not call it at each key, or the start of a token would count as a secret too.
 */
export function rememberSecrets(): void {
  const secrets = [...new Set(currentScrubber().secrets)].sort();
  if (!equalJson(secrets, useEarlierSecrets.get("values") ?? [])) useEarlierSecrets.set("values", secrets);
}

export function isAt(place: Place): (other: Place | undefined) => boolean {
  return (other) => other?.document === place.document && other.id === place.id;
}

export function tabById(id: string | undefined): Tab | undefined {
  return getState().tabs.find((tab) => tab.id === id);
}

/** A draft from the history has no card, which OAuth needs. So it takes the card of an open tab for the same agent. */
export function openTab(given?: Partial<Tab>): Tab {
  const sameAgent = getState().tabs.find(
    ({ card, draft }) => card && draft.cardUrl && draft.cardUrl === given?.draft?.cardUrl,
  );
  const tab = newTab({ card: sameAgent?.card, ...given });
  setState(({ tabs }) => ({ tabs: [...tabs, tab], activeId: tab.id }));
  leaveConsole();
  return tab;
}

export function activate(activeId: string): void {
  setState({ activeId });
  leaveConsole();
}

/** An operation's draft is kept, and is there when the operation is opened again. */
export function closeTab(id: string): void {
  const closed = tabById(id);
  if (!closed) return;
  offerUndo("The tab was closed", () => {
    if (!tabById(id)) setState(({ tabs }) => ({ tabs: [...tabs, closed].sort((a, b) => a.at - b.at) }));
    activate(id);
  });
  const { place, draft, base } = closed;
  if (place)
    setState(({ saved }) => ({ saved: [...saved.filter((one) => !isAt(place)(one)), { ...place, draft, base }] }));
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

/** A change that overwrites what was typed, and so can be undone. `onUndo` puts back what else belongs to it. */
export function replaceInDraft(id: string, change: Partial<Draft>, message: string, onUndo?: () => void): void {
  const fields = (): object =>
    Object.fromEntries(Object.entries(tabById(id)?.draft ?? {}).filter(([field]) => field in change));
  const before = fields();
  changeDraft(id, change);
  offerUndo(message, () => {
    if (equalJson(fields(), change)) changeDraft(id, before);
    else replaceInDraft(id, before, "The edits that you made after that were replaced");
    onUndo?.();
  });
}
