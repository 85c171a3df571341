/**
 * The workspace is saved twice. sessionStorage has all of it, so that a reload loses nothing. localStorage, which is a
 * file on disk, has it without its secrets.
 */
import { create } from "zustand";
import { type Workspace, workspaceSchema } from "./model.ts";
import { withoutSecrets } from "./secrets.ts";
import { useWorkspace } from "./workspace.ts";

/** The key ends in the format's version. A later format must use another key, and migrate from this one. */
const KEY = "errand.workspace.1";
const SAVE_DELAY_MS = 300;

export const useSaving = create<{ isFull: boolean }>(() => ({ isFull: false }));

export function keepSaved(): void {
  const saved = read(sessionStorage) ?? read(localStorage);
  if (saved) useWorkspace.setState(saved);

  let timer: number | undefined;
  const save = (): void => {
    if (timer === undefined) return;
    timer = void clearTimeout(timer);
    const workspace = useWorkspace.getState();
    const written = [write(sessionStorage, workspace), write(localStorage, withoutSecrets(workspace))];
    useSaving.setState({ isFull: written.includes(false) });
  };
  useWorkspace.subscribe(() => {
    timer ??= window.setTimeout(save, SAVE_DELAY_MS);
  });
  addEventListener("pagehide", save);
}

function read(storage: Storage): Workspace | undefined {
  const text = storage.getItem(KEY);
  if (text === null) return undefined;
  try {
    return workspaceSchema.parse(JSON.parse(text));
  } catch {
    // Move the unreadable value to another key, so that the next save does not overwrite it and it can be repaired.
    storage.removeItem(KEY);
    storage.setItem(`${KEY}.unreadable`, text);
    return undefined;
  }
}

/** If the storage is full, drops older history to make room for the drafts. */
function write(storage: Storage, workspace: Workspace): boolean {
  try {
    storage.setItem(KEY, JSON.stringify(workspace));
    return true;
  } catch {
    const { history } = workspace;
    return history.length > 0 && write(storage, { ...workspace, history: history.slice(0, history.length / 2) });
  }
}
