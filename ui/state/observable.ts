import { useSyncExternalStore } from "react";

/** Renders at most about thirty times a second, however quickly the events come. */
const FRAME_MS = 32;

/** Mutable state that changes too often to be copied on each change, such as a stream of 50,000 events. */
export class Observable {
  readonly #listeners = new Set<() => void>();
  #revision = 0;
  #timer: ReturnType<typeof setTimeout> | undefined;

  readonly subscribe = (listener: () => void): (() => void) => {
    this.#listeners.add(listener);
    return () => this.#listeners.delete(listener);
  };

  readonly revision = (): number => this.#revision;

  protected changed(): void {
    this.#timer = void clearTimeout(this.#timer);
    this.#revision++;
    for (const listener of this.#listeners) listener();
  }

  protected changedSoon(): void {
    this.#timer ??= setTimeout(() => this.changed(), FRAME_MS);
  }
}

export function useObserved<Subject extends Observable>(subject: Subject): Subject {
  useSyncExternalStore(subject.subscribe, subject.revision);
  return subject;
}
