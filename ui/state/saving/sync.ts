/**
 * Keeps the page and the process in step. The process has the workspace without its secrets. sessionStorage has the
 * secrets, for a reload. localStorage has the changes that did not reach the process, for the next page that does.
 */
import { v4 as randomId } from "uuid";
import { create } from "zustand";
import type { ErrandError } from "../../../src/protocol/errors.ts";
import { MAX_ENTRY_LENGTH, type SyncRequest, type SyncResult } from "../../../src/workbench/workspace/api.ts";
import { api, postOnLeaving } from "../api.ts";
import { offerUndo } from "../undo.ts";
import { currentScrubber } from "../workspace.ts";
import { BrowserCopy } from "./browser-copy.ts";
import { importFirstRelease } from "./first-release.ts";
import { collections } from "./persisted.ts";
import { type Difference, Replica } from "./replica.ts";

const SAVE_DELAY_MS = 200;
const POLL_MS = 1000;
const MAX_BATCH_LENGTH = 1_000_000;

interface Saving {
  /** The file that holds the workspace. It is set once the workspace has been loaded. */
  path?: string;
  /** Why it cannot be loaded or saved. */
  problem?: string;
  /** The page had no valid token to load the workspace with. */
  isRefused?: boolean;
}

export const useSaving = create<Saving>(() => ({}));

/** Resolves when the persisted values have been loaded. The app is not shown before that. */
export function whenLoaded(): Promise<void> {
  return new Promise((resolve) => {
    if (useSaving.getState().path) resolve();
    else useSaving.subscribe(({ path }) => path && resolve());
  });
}

const writer = randomId();
const replica = new Replica(collections, writer, currentScrubber, (takeOther) =>
  offerUndo("An edit from another browser tab was replaced", takeOther),
);
let after = 0;

const pause = (ms: number): Promise<void> => new Promise((resolve) => setTimeout(resolve, ms));
const isUnsaved = ({ base, text }: Difference): boolean => base !== text;

function requestFor(path: string | undefined, unsaved: Difference[]): SyncRequest {
  let length = 0;
  const changes = unsaved.filter(({ text = "" }) => {
    if (text.length > MAX_ENTRY_LENGTH || length > MAX_BATCH_LENGTH) return false;
    length += text.length;
    return true;
  });
  return { path, writer, after, changes: changes.map(({ key, text, revision }) => ({ key, text, revision })) };
}

function receive({ entries }: SyncResult): void {
  after = entries.at(-1)?.revision ?? after;
  replica.receive(entries);
}

async function load(): Promise<string> {
  for (; ; await pause(SAVE_DELAY_MS)) {
    try {
      const result = await api<SyncResult>("workspace", requestFor(undefined, []));
      receive(result);
      return result.path;
    } catch (error) {
      const { code, message } = error as ErrandError;
      useSaving.setState({ problem: message, isRefused: code === "NO_ACCESS" });
    }
  }
}

export async function keepSaved(): Promise<void> {
  const path = await load();
  const session = new BrowserCopy(sessionStorage, `errand.session ${path} `);
  const outbox = new BrowserCopy(localStorage, `errand.unsaved ${path} `);
  const reloaded = session.left();
  replica.recover(reloaded.differences, true);
  reloaded.forget();
  const forgetFirstRelease = importFirstRelease();

  const unsaved = (): Difference[] => {
    const all = replica.differences();
    session.write(all);
    return all.filter(isUnsaved);
  };
  const writeOutbox = (changes: Difference[]): Difference[] =>
    outbox.write(changes.map(({ whole: _, ...rest }) => rest));
  const takeOutbox = (): void => {
    const { differences, forget } = outbox.left();
    if (differences.length === 0) return;
    const isKnown = (one: Difference): boolean =>
      reloaded.differences.some(({ writer, key }) => writer === one.writer && key === one.key);
    replica.recover(
      differences.filter((one) => !isKnown(one)),
      false,
    );
    forget();
    writeOutbox(unsaved());
  };
  takeOutbox();
  useSaving.setState({ path, problem: undefined, isRefused: false });

  let wake = (): void => {};
  for (const { subscribe } of collections.values()) {
    subscribe(() => wake());
  }
  addEventListener("pagehide", () => {
    const changes = unsaved();
    writeOutbox(changes);
    if (changes.length > 0) postOnLeaving("workspace", requestFor(path, changes));
  });

  for (; ; await pause(SAVE_DELAY_MS)) {
    try {
      const result = await api<SyncResult>("workspace", requestFor(path, unsaved()));
      // A workbench in another folder has this address now.
      if (result.path !== path) return location.reload();
      receive(result);
      takeOutbox();
      const rest = unsaved();
      const isTooLarge = rest.some(({ text = "" }) => text.length > MAX_ENTRY_LENGTH);
      const problem = isTooLarge ? "A tab or a conversation is over the limit of 20 million characters." : undefined;
      useSaving.setState({ problem });
      if (rest.length > 0 && !isTooLarge) continue;
      writeOutbox([]);
      if (!isTooLarge) forgetFirstRelease();
    } catch (error) {
      const isFull = writeOutbox(unsaved()).length > 0;
      const kept = isFull
        ? "Your last changes are too large for the browser's storage, so keep this page open."
        : "Your last changes wait in this browser, until a workbench at this address can save them.";
      useSaving.setState({ problem: `${(error as Error).message} ${kept}` });
    }
    await new Promise<void>((resolve) => {
      wake = resolve;
      setTimeout(resolve, POLL_MS);
    });
  }
}
