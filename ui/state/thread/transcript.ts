/** The rounds of the thread that a tab shows, kept in step with the saved ones. */
import { v4 as randomId } from "uuid";
import { readParts } from "../../../src/protocol/content.ts";
import { shorten } from "../../components/format.ts";
import type { Tab } from "../model.ts";
import { changeTab, currentScrubber } from "../workspace.ts";
import type { Round } from "./round.ts";
import { decodeRound, encodeRound, roundsOf, saveThread, useRounds, useThreads } from "./store.ts";

export class Transcript {
  rounds: Round[] = [];
  threadId: string | undefined;
  /** Each round as it was last saved or loaded, which tells this window's changes from another's. */
  #known = new Map<string, string>();
  /** The stores are changing because of this object, so there is nothing to load. */
  isSaving = false;

  /** Takes the saved rounds of this thread. `busy` is being received, and stays. Returns whether anything changed. */
  load(threadId: string | undefined, busy: Round | undefined): boolean {
    const before = this.rounds;
    const saved = roundsOf(threadId);
    this.threadId = threadId;
    this.rounds = saved.map(([id, json]) => {
      const own = before.find((round) => round.id === id);
      return own && (own === busy || this.#known.get(id) === json) ? own : decodeRound(json);
    });
    this.#known = new Map(saved);
    return this.rounds.length !== before.length || this.rounds.some((round, index) => round !== before[index]);
  }

  /** Adds a round, and starts a thread if the tab has none. */
  add(tab: Tab, round: Round): void {
    const id = this.threadId ?? randomId();
    this.threadId = id;
    round.at = Math.max(round.at, (this.rounds.at(-1)?.at ?? 0) + 1);
    this.rounds = [...this.rounds, round];
    this.save([round]);
    this.isSaving = true;
    saveThread({
      id,
      at: round.at,
      title: useThreads.get(id)?.title ?? titleOf(round),
      agent: shorten(tab.card?.card.name || (useThreads.get(id)?.agent ?? tab.draft.endpoint), 100),
      draft: { ...tab.draft, body: "" },
    });
    changeTab(tab.id, { threadId: id });
    this.isSaving = false;
  }

  save(rounds: readonly Round[]): void {
    const { threadId } = this;
    this.isSaving = true;
    for (const round of rounds) {
      if (!threadId || !this.rounds.includes(round)) continue;
      const json = encodeRound(round);
      if (json === this.#known.get(round.id)) continue;
      this.#known.set(round.id, json);
      useRounds.set(round.id, {
        threadId,
        at: round.at,
        json,
        taskId: round.fold.task?.id ?? round.missing,
        secretId: round.isSecret ? round.sent?.messageId : undefined,
      });
    }
    this.isSaving = false;
  }
}

function titleOf({ sent, missing, isSecret }: Round): string {
  if (!sent) return `Task ${missing}`;
  const { text, data, files } = readParts(isSecret ? [] : sent.parts);
  // Scrubbed before it is cut, because half a secret would not be found.
  const words = currentScrubber().text(
    (text.trim() || JSON.stringify(data) || (files[0]?.filename ?? "A message")).slice(0, 5000),
  );
  return shorten(words, 100);
}
