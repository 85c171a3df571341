/** The destructive actions that can still be undone, the latest last. */
import { create } from "zustand";

const MAX_UNDOS = 50;
/** The offer shows for this long. The shortcut works after that too. */
const SHOWN_MS = 60_000;
let hiding: ReturnType<typeof setTimeout> | undefined;

interface Undo {
  /** What happened, as in "The tab was closed". */
  message: string;
  restore(): unknown;
}

export const useUndo = create<{ stack: Undo[]; isShown: boolean }>(() => ({ stack: [], isShown: false }));

/**
 * Says what was just removed, with an Undo button. `restore` should put back only that, as other changes may follow.
 *
 * @example
 * useNotes.set(id, undefined);
 * offerUndo("The note was deleted", () => useNotes.set(id, note));
 */
export function offerUndo(message: string, restore: () => unknown): void {
  useUndo.setState(({ stack }) => ({ stack: [...stack, { message, restore }].slice(-MAX_UNDOS), isShown: true }));
  clearTimeout(hiding);
  hiding = setTimeout(() => useUndo.setState({ isShown: false }), SHOWN_MS);
}

export async function undo(): Promise<void> {
  const { stack } = useUndo.getState();
  useUndo.setState({ stack: stack.slice(0, -1), isShown: false });
  try {
    await stack.at(-1)?.restore();
  } catch (error) {
    // It stays on offer, for another try.
    const failed = stack.at(-1);
    if (failed) offerUndo(`That could not be undone. ${(error as Error).message}`, failed.restore);
  }
}
