/** Brings over the workspace that Errand 0.1 kept in the browser's storage. */
import { v5 as idFrom } from "uuid";
import { z } from "zod";
import { environmentSchema, savedSchema, sentSchema, tabSchema, windowSchema } from "../model.ts";
import { isAt, useWorkspace } from "../workspace.ts";

const KEY = "errand.workspace.1";

const oldSchema = z.object({
  tabs: z.array(tabSchema.omit({ at: true })),
  activeId: z.string().optional(),
  environments: z.array(environmentSchema.omit({ id: true, at: true })),
  /** The index of the selected environment. */
  environment: z.int().optional(),
  history: z.array(sentSchema),
  saved: z.array(savedSchema),
  theme: windowSchema.shape.theme,
});

function read(storage: Storage): z.output<typeof oldSchema> | undefined {
  try {
    return oldSchema.parse(JSON.parse(storage.getItem(KEY) ?? ""));
  } catch {
    return undefined;
  }
}

function union<Item extends { id: string }>(own: Item[], more: Item[]): Item[] {
  return [...own, ...more.filter(({ id }) => !own.some((one) => one.id === id))];
}

/**
 * Adds it to the workspace. Returns a function that removes the old copy, to call once the process has saved the new
 * one. A copy that cannot be read stays where it is.
 */
export function importFirstRelease(): () => void {
  // sessionStorage has the secrets too, and localStorage may have what another browser tab saved later.
  const sources = [sessionStorage, localStorage].flatMap((storage) => {
    const old = read(storage);
    return old ? [{ storage, old }] : [];
  });
  for (const { old } of sources) {
    // The id comes from the content, so that an import that is repeated adds nothing.
    const environments = old.environments.map((environment, at) => {
      const id = idFrom(`${location.host} ${at} ${environment.name}`, idFrom.URL);
      return { ...environment, id, at };
    });
    const tabs = old.tabs.map((tab, at) => ({ ...tab, at }));
    useWorkspace.setState((now) => ({
      tabs: union(now.tabs, tabs),
      environments: union(now.environments, environments),
      history: union(now.history, old.history).sort((a, b) => b.at - a.at),
      saved: [...now.saved, ...old.saved.filter((one) => !now.saved.some(isAt(one)))],
      activeId: now.activeId ?? old.activeId,
      environmentId: now.environmentId ?? environments[old.environment ?? -1]?.id,
      theme: now.theme === "system" ? old.theme : now.theme,
    }));
  }
  return () => {
    for (const { storage } of sources.splice(0)) storage.removeItem(KEY);
  };
}
