/** What is typed into questions and not yet accepted. It lasts as long as the browser tab, as the sign-in does. */
import { create } from "zustand";
import { createJSONStorage, persist } from "zustand/middleware";
import { type Typed, withoutSecrets } from "../forms/field.ts";

const MAX_DRAFTS = 50;

export const useAnswerDrafts = create(
  persist((): Record<string, Typed> => ({}), {
    name: "errand.answers",
    storage: createJSONStorage(() => sessionStorage),
    partialize: (drafts) =>
      Object.fromEntries(Object.entries(drafts).map(([key, typed]) => [key, withoutSecrets(typed)])),
  }),
);

/** `undefined` forgets the draft. */
export function keepDraft(key: string, typed: Typed | undefined): void {
  const { [key]: _, ...others } = useAnswerDrafts.getState();
  const latest = Object.fromEntries(Object.entries(others).slice(1 - MAX_DRAFTS));
  useAnswerDrafts.setState(typed ? { ...latest, [key]: typed } : latest, true);
}
