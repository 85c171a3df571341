import { useState } from "react";

interface Action {
  busy: boolean;
  error: (Error & { code?: string }) | undefined;
  /** Resolves to whether the work succeeded. */
  run(work: () => unknown): Promise<boolean>;
}

/** Tracks the busy and error state of a button's async action. */
export function useAction(): Action {
  const [state, setState] = useState<Pick<Action, "busy" | "error">>({ busy: false, error: undefined });
  return {
    ...state,
    async run(work) {
      setState({ busy: true, error: undefined });
      try {
        await work();
        setState({ busy: false, error: undefined });
        return true;
      } catch (error) {
        setState({ busy: false, error: error as Error });
        return false;
      }
    },
  };
}
