/** Declares state that is kept with the local process, without its secrets. */
import type { z } from "zod";
import { create, type StoreApi, type UseBoundStore } from "zustand";
import type { Scrubber } from "../secrets.ts";

export type Values<Value> = Record<string, Value>;

interface PersistOptions<Value> {
  /** A stored value that does not fit is skipped, and stays on disk. */
  schema: z.ZodType<Value>;
  /** Returns the value as it may be written to disk. Default: `scrubber.json(value)`. */
  scrub?(value: Value, scrubber: Scrubber): Value;
  /** Each browser tab keeps its own value. A new one starts with the last that was saved. */
  perWindow?: boolean;
  /** If two browser tabs change the same value, this one wins and offers no Undo. */
  quiet?: boolean;
}

/** Values that are saved one by one. A value counts as changed when it is a new object. */
export interface Collection<Value = unknown> extends PersistOptions<Value> {
  read(): Values<Value>;
  /** Takes the values that were loaded, or that another browser tab changed. */
  write(values: Values<Value>): void;
  subscribe(onChange: () => void): unknown;
}

export const collections = new Map<string, Collection>();

/** Saves a part of a store that exists already. Call it while the module loads. */
export function persist<Value>(name: string, collection: Collection<Value>): void {
  collections.set(name, collection);
}

type Persisted<Value> = UseBoundStore<StoreApi<Values<Value>>> & {
  get(key: string): Value | undefined;
  /** `undefined` deletes the key. */
  set(key: string, value: Value | undefined): void;
};

/**
 * A store of values by key, which outlives a reload and a restart, and which all browser tabs share. Call it while the
 * module loads. The name and the schema are a stored format.
 *
 * @example
 * const useNotes = persisted("notes", { schema: z.string() });
 * useNotes.set(tab.id, "Ask about the refund");
 * const note = useNotes((notes) => notes[tab.id]);
 */
export function persisted<Value>(name: string, options: PersistOptions<Value>): Persisted<Value> {
  const store = create<Values<Value>>(() => ({}));
  const write = (values: Values<Value>): void => store.setState(values, true);
  persist(name, { ...options, read: store.getState, write, subscribe: store.subscribe });
  return Object.assign(store, {
    get: (key: string) => (Object.hasOwn(store.getState(), key) ? store.getState()[key] : undefined),
    set(key: string, value: Value | undefined): void {
      const { [key]: _, ...rest } = store.getState();
      write(value === undefined ? rest : { ...store.getState(), [key]: value });
    },
  });
}
