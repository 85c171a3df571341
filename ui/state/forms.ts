/** What is typed into dialogs and small forms. It is kept when they close, until it has been used or discarded. */
import { z } from "zod";
import { persisted } from "./saving/persisted.ts";
import { offerUndo } from "./undo.ts";

type Fields = Record<string, string | boolean>;

const useForms = persisted<Fields>("forms", {
  schema: z.record(z.string(), z.union([z.string(), z.boolean()])),
  scrub: ({ token: _, ...fields }, scrubber) => scrubber.json(fields),
});

export interface KeptForm<Values> {
  values: Values;
  /** The fields that differ from their initial values. */
  typed: Partial<Values>;
  change(fields: Partial<Values>): void;
  /** Forgets what was typed, now that it has been used. */
  clear(): void;
  /** Forgets it, and offers to undo that. */
  discard(): void;
}

/**
 * A field named `token` is a secret, and lasts only as long as the browser tab.
 *
 * @example const { values, change } = useForm(`rename ${tab.id}`, { name: "" });
 */
export function useForm<Values extends Fields>(key: string, initial: Values): KeptForm<Values> {
  const typed = useForms((forms) => forms[key]);
  const clear = (): void => useForms.set(key, undefined);
  return {
    values: { ...initial, ...typed },
    typed: (typed ?? {}) as Partial<Values>,
    change(fields) {
      const all = Object.entries({ ...useForms.get(key), ...fields } as Fields);
      const changed = all.filter(([name, value]) => value !== initial[name]);
      useForms.set(key, changed.length > 0 ? Object.fromEntries(changed) : undefined);
    },
    clear,
    discard() {
      clear();
      offerUndo("What you typed was discarded", () => useForms.set(key, typed));
    },
  };
}
