/** The saved conversations. Each round is an entry of its own, so a long thread costs no more to save than a short one. */
import { z } from "zod";
import { parseExact, stringifyExact } from "../../../src/protocol/exact-json.ts";
import type { Message, Task } from "../../../src/protocol/types.ts";
import { EventFold } from "../event-fold.ts";
import { tabSchema } from "../model.ts";
import { persisted } from "../saving/persisted.ts";
import { offerUndo } from "../undo.ts";
import { historyOf, newRound, type Round } from "./round.ts";

const MAX_THREADS = 200;
/** In characters: of one round, and of all together. */
const MAX_ROUND_LENGTH = 15e6;
const MAX_TOTAL_LENGTH = 100e6;

const threadSchema = z.object({
  id: z.string(),
  /** When its last round began. */
  at: z.number(),
  title: z.string(),
  agent: z.string(),
  /** The agent's address and auth, for a new tab. */
  draft: tabSchema.shape.draft,
});
export type Thread = z.output<typeof threadSchema>;

export const useThreads = persisted("threads", {
  schema: threadSchema,
  scrub: ({ draft, ...rest }, scrubber) => ({ ...scrubber.json(rest), draft: scrubber.draft(draft) }),
});

/** `json` is text, which keeps each number's digits. `secretId` is the id of a message that holds a credential. */
export const useRounds = persisted("rounds", {
  schema: z.object({
    threadId: z.string(),
    at: z.number(),
    json: z.string(),
    taskId: z.string().optional(),
    secretId: z.string().optional(),
  }),
  // Two browser tabs that follow one task both save what they receive, and either copy will do.
  quiet: true,
  scrub: (entry, scrubber) => ({
    ...entry,
    // Base64 may look like a credential by chance, and masking would corrupt the file.
    json: stringifyExact(parseExact(entry.json), undefined, (text, key) =>
      key === "raw" ? text : (scrubber.json({ [key]: text })[key] as string),
    ),
  }),
});

type SavedRound = Omit<Round, "fold"> & { task?: Task; messages: Message[] };

export function encodeRound(round: Round): string {
  const { fold, sent, ...rest } = round;
  const secretIds = new Set(Object.values(useRounds.getState()).map(({ secretId }) => secretId));
  if (round.isSecret) secretIds.add(sent?.messageId);
  const masked = (message: Message): Message =>
    secretIds.has(message.messageId) ? { ...message, parts: [{ text: "***" }] } : message;
  // Earlier rounds have the earlier history. The user's message only marks where this round's begins.
  const history = [...(sent ? [{ ...sent, parts: [] }] : []), ...historyOf(round).map(masked)];
  const task = fold.task && { ...fold.task, history };
  const saved: SavedRound = { ...rest, sent: sent && masked(sent), task, messages: fold.messages };
  const json = stringifyExact(saved);
  if (json.length <= MAX_ROUND_LENGTH || !task) return json;
  return stringifyExact({ ...saved, task: { ...task, artifacts: [] }, missing: task.id, lastEventId: undefined });
}

export function decodeRound(json: string): Round {
  const { task, messages, corrections, ...rest } = parseExact(json) as unknown as SavedRound;
  const fold = new EventFold();
  if (task) fold.apply({ task });
  for (const message of messages) fold.apply({ message });
  for (const { delivery } of corrections) if (delivery.state === "sending") delivery.state = "unconfirmed";
  return newRound({ ...rest, fold, corrections });
}

export function roundsOf(threadId: string | undefined): [id: string, json: string][] {
  return Object.entries(useRounds.getState())
    .filter(([, entry]) => entry.threadId === threadId)
    .sort(([, a], [, b]) => a.at - b.at)
    .map(([id, { json }]) => [id, json]);
}

/** Returns a function that puts it back. */
function remove(thread: Thread): () => void {
  const rounds = Object.entries(useRounds.getState()).filter(([, { threadId }]) => threadId === thread.id);
  useThreads.set(thread.id, undefined);
  const others = Object.entries(useRounds.getState()).filter(([, { threadId }]) => threadId !== thread.id);
  useRounds.setState(Object.fromEntries(others), true);
  return () => {
    useThreads.set(thread.id, thread);
    useRounds.setState(Object.fromEntries(rounds));
  };
}

export function deleteThread(thread: Thread): void {
  offerUndo("The conversation was deleted", remove(thread));
}

export function newestFirst(threads: Record<string, Thread>): Thread[] {
  return Object.values(threads).sort((a, b) => b.at - a.at);
}

/** Saves a thread's heading, and deletes the oldest threads if there are too many. */
export function saveThread(thread: Thread): void {
  useThreads.set(thread.id, thread);
  const lengths = new Map<string, number>();
  for (const { threadId, json } of Object.values(useRounds.getState()))
    lengths.set(threadId, (lengths.get(threadId) ?? 0) + json.length);
  let total = 0;
  for (const [index, one] of newestFirst(useThreads.getState()).entries()) {
    total += lengths.get(one.id) ?? 0;
    if (one !== thread && (index >= MAX_THREADS || total > MAX_TOTAL_LENGTH)) remove(one);
  }
}
