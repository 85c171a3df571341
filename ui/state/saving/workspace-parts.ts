/** Splits the workspace into entries, so that a change saves only its own tab, environment or request. */
import type { z } from "zod";
import { environmentSchema, savedSchema, sentSchema, type Tab, tabSchema, windowSchema } from "../model.ts";
import type { Scrubber } from "../secrets.ts";
import { useWorkspace } from "../workspace.ts";
import { persist, type Values } from "./persisted.ts";

const { getState, setState, subscribe } = useWorkspace;
const byId = <Item extends { id: string }>(items: Item[]): Values<Item> =>
  Object.fromEntries(items.map((item) => [item.id, item]));
const oldestFirst = <Item extends { at: number }>(values: Values<Item>): Item[] =>
  Object.values(values).sort((a, b) => a.at - b.at);

function withoutSecrets<Holder extends Pick<Tab, "draft" | "base">>(holder: Holder, scrubber: Scrubber): Holder {
  const { draft, base, ...rest } = holder;
  return { ...holder, ...scrubber.json(rest), draft: scrubber.draft(draft), base: base && scrubber.definition(base) };
}

/** A tab's view and pane belong to the window, so that looking around in one browser tab does not move another. */
const sharedTabSchema = tabSchema.omit({ view: true, pane: true });
type SharedTab = z.output<typeof sharedTabSchema>;
const sharedTabs = new WeakMap<Tab, SharedTab>();

function sharedPart(tab: Tab): SharedTab {
  const { view: _, pane: __, ...shared } = tab;
  if (!sharedTabs.has(tab)) sharedTabs.set(tab, shared);
  return sharedTabs.get(tab) ?? shared;
}

persist("tabs", {
  schema: sharedTabSchema,
  // The card is left out: it may be private, and it can be fetched again.
  scrub: ({ card: _, ...tab }, scrubber) => withoutSecrets(tab, scrubber),
  subscribe,
  read: () => byId(getState().tabs.map(sharedPart)),
  write(values) {
    const { tabs: before, activeId } = getState();
    const tabs = oldestFirst(values).map((shared): Tab => {
      const old = before.find(({ id }) => id === shared.id);
      return old && sharedPart(old) === shared ? old : { ...shared, view: old?.view ?? "request", pane: old?.pane };
    });
    setState({ tabs, activeId: activeId && values[activeId] ? activeId : tabs.at(-1)?.id });
  },
});

persist("environments", {
  schema: environmentSchema,
  scrub: (environment, scrubber) => ({ ...environment, ...scrubber.environment(environment) }),
  subscribe,
  read: () => byId(getState().environments),
  write: (values) => setState({ environments: oldestFirst(values) }),
});

persist("history", {
  schema: sentSchema,
  scrub: withoutSecrets,
  subscribe,
  read: () => byId(getState().history),
  write: (values) => setState({ history: oldestFirst(values).reverse() }),
});

persist("operations", {
  schema: savedSchema,
  scrub: withoutSecrets,
  subscribe,
  read: () => Object.fromEntries(getState().saved.map((one) => [JSON.stringify([one.document, one.id]), one])),
  write: (values) => setState({ saved: Object.values(values) }),
});

persist("window", {
  schema: windowSchema,
  perWindow: true,
  scrub: (window) => window,
  subscribe,
  read() {
    const { tabs, activeId, environmentId, theme } = getState();
    const views = Object.fromEntries(tabs.map(({ id, view, pane }) => [id, { view, pane }]));
    return { last: { activeId, environmentId, theme, views } };
  },
  write({ last }) {
    if (!last) return;
    const { views, activeId, ...rest } = last;
    const tabs = getState().tabs.map((tab) => ({ ...tab, ...views[tab.id] }));
    setState({ ...rest, tabs, activeId: (tabs.find(({ id }) => id === activeId) ?? tabs.at(-1))?.id });
  },
});
