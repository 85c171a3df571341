/** This page's copy of the saved entries: what the process has, what has changed here, and how the two combine. */
import { equalJson } from "../../../src/client/following/reconcile.ts";
import { parseExact, stringifyExact } from "../../../src/protocol/exact-json.ts";
import type { Entry } from "../../../src/workbench/workspace/api.ts";
import type { Scrubber } from "../secrets.ts";
import { merge, restoreSecrets } from "./merge.ts";
import type { Collection } from "./persisted.ts";

/** An entry that differs from the process's, because it has secrets or is not saved yet. Each text is JSON. */
export interface Difference {
  key: string;
  writer: string;
  revision: number;
  /** What the process had. */
  base?: string;
  /** What it should have. */
  text?: string;
  /** The same with its secrets. */
  whole?: string;
}

interface Rendered {
  value: unknown;
  /** The scrubber's fingerprint, and the part of it that matters for this value. */
  secrets: string;
  ownSecrets: string;
  text: string;
  whole: string;
}

const parse = (text: string | undefined): unknown => (text === undefined ? undefined : parseExact(text));
const fits = ({ schema }: Collection, value: unknown): boolean =>
  value === undefined || schema.safeParse(value).success;

export class Replica {
  readonly #stored = new Map<string, Entry>();
  readonly #rendered = new Map<string, Rendered>();
  /** Values that are merged, and not yet in their collections. */
  readonly #staged = new Map<string, unknown>();
  readonly #collections: Map<string, Collection>;
  readonly #writer: string;
  readonly #scrubber: () => Scrubber;
  readonly #onConflict: (takeOther: () => void) => void;
  #isLoaded = false;

  constructor(
    collections: Map<string, Collection>,
    writer: string,
    scrubber: () => Scrubber,
    onConflict: (takeOther: () => void) => void,
  ) {
    this.#collections = collections;
    this.#writer = writer;
    this.#scrubber = scrubber;
    this.#onConflict = onConflict;
  }

  differences(): Difference[] {
    const scrubber = this.#scrubber();
    const keys = [...this.#collections].flatMap(([name, { read }]) => Object.keys(read()).map((id) => `${name}/${id}`));
    const values = new Map([...this.#collections].map(([name, { read }]) => [name, read()]));
    return [...new Set([...this.#stored.keys(), ...keys])].flatMap((key) => {
      const { name, id } = this.#locate(key);
      const { text, whole } = this.#render(key, values.get(name)?.[id], scrubber) ?? {};
      const { text: base, revision = 0 } = this.#stored.get(key) ?? {};
      const isOwn = base !== text || text !== whole || this.#collections.get(name)?.perWindow;
      return isOwn ? [{ key, writer: this.#writer, revision, base, text, whole }] : [];
    });
  }

  /** Takes entries from the process. Changes that this page has not saved yet stay. */
  receive(entries: Entry[]): void {
    if (this.#isLoaded && entries.length === 0) return;
    const scrubber = this.#scrubber();
    for (const entry of entries) {
      const { key, text, writer } = entry;
      const { collection } = this.#locate(key);
      const known = this.#stored.get(key);
      if (writer === this.#writer) this.#stored.set(key, entry);
      else if (!collection || (collection.perWindow && this.#isLoaded) || !fits(collection, parse(text))) {
        this.#stored.set(key, { ...entry, text: known?.text });
      } else {
        this.#stored.set(key, entry);
        const value = this.#valueAt(key);
        const mine = parse(this.#render(key, value, scrubber)?.text);
        // Before the first load, a value is only a default.
        const merged = this.#merge(key, this.#isLoaded ? parse(known?.text) : mine, mine, parse(text));
        this.#staged.set(key, restoreSecrets(merged, mine, value));
      }
    }
    this.#isLoaded = true;
    this.#flush();
  }

  /** Takes what a page left in the browser: this one before its reload, or else one that has been closed. */
  recover(differences: Difference[], isOwn: boolean): void {
    const scrubber = this.#scrubber();
    for (const { key, writer, base, text, whole = text } of differences) {
      const { collection } = this.#locate(key);
      if (!collection || (collection.perWindow && !isOwn)) continue;
      const value = this.#valueAt(key);
      const [left, current] = [parse(text), parse(this.#render(key, value, scrubber)?.text)];
      // That page may have saved once more than it knew.
      const stored = this.#stored.get(key);
      const before = collection.perWindow ? current : parse(stored?.writer === writer ? stored.text : base);
      const merged = isOwn ? this.#merge(key, before, left, current) : this.#merge(key, before, current, left);
      this.#staged.set(
        key,
        isOwn ? restoreSecrets(merged, left, parse(whole)) : restoreSecrets(merged, current, value),
      );
    }
    this.#flush();
  }

  #merge(key: string, base: unknown, winner: unknown, other: unknown): unknown {
    const [merged, reverse] = [merge(base, winner, other), merge(base, other, winner)];
    // The two orders also differ in where each side's new items go, which loses nothing.
    if (!this.#locate(key).collection?.quiet && !equalJson(sorted(merged), sorted(reverse))) {
      this.#onConflict(() => {
        this.#staged.set(key, merge(merged, reverse, this.#valueAt(key)));
        this.#flush();
      });
    }
    return merged;
  }

  #flush(): void {
    const staged = [...this.#staged].map(([key, value]) => ({ ...this.#locate(key), value }));
    this.#staged.clear();
    for (const collection of this.#collections.values()) {
      const own = staged.filter((one) => one.collection === collection);
      if (own.length === 0) continue;
      const values = { ...collection.read() };
      for (const { id, value } of own) {
        if (value === undefined) delete values[id];
        else if (fits(collection, value)) values[id] = value;
      }
      collection.write(values);
    }
  }

  #locate(key: string): { name: string; id: string; collection?: Collection } {
    const [name = ""] = key.split("/", 1);
    return { name, id: key.slice(name.length + 1), collection: this.#collections.get(name) };
  }

  #valueAt(key: string): unknown {
    const { collection, id } = this.#locate(key);
    return this.#staged.has(key) ? this.#staged.get(key) : collection?.read()[id];
  }

  /** Scrubbing is slow, so it is repeated only for a new value or for new secrets that occur in it. */
  #render(key: string, value: unknown, scrubber: Scrubber): Rendered | undefined {
    const known = this.#rendered.get(key);
    if (value === undefined) return void this.#rendered.delete(key);
    if (known?.value === value && known.secrets === scrubber.fingerprint) return known;
    const whole = known?.value === value ? known.whole : stringifyExact(value);
    const current = { secrets: scrubber.fingerprint, ownSecrets: scrubber.fingerprintFor(whole) };
    if (known?.whole === whole && known.ownSecrets === current.ownSecrets)
      return Object.assign(known, current, { value });
    const scrubbed = this.#locate(key).collection?.scrub?.(value, scrubber) ?? scrubber.json(value);
    const text = stringifyExact(scrubbed);
    // Keep the stored spelling of an equal value, or two pages that order its keys differently would never stop saving.
    const stored = this.#stored.get(key)?.text;
    const kept = stored?.length === text.length && equalJson(parse(stored), parse(text)) ? stored : text;
    const rendered = { value, ...current, text: kept, whole: whole === text ? kept : whole };
    this.#rendered.set(key, rendered);
    return rendered;
  }
}

function sorted(value: unknown): unknown {
  const inOrder = (_: string, item: unknown): unknown =>
    Array.isArray(item) ? item.toSorted((a, b) => String(a?.id).localeCompare(String(b?.id))) : item;
  return parse(JSON.stringify(value, inOrder));
}
