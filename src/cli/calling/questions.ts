/** What a paused task wants from its caller: one question, or several from its children (docs/protocol.md). */
import { z } from "zod";
import { isInterrupted } from "../../protocol/states.ts";
import type { Task } from "../../protocol/types.ts";
import { renderMessage } from "./printer.ts";

export interface Question {
  id?: string;
  /** The agent that asks, where that is a child. */
  asker?: string;
  /** It wants a credential at a link, so a message can only decline. */
  hasLink: boolean;
}

const entry = z.object({
  questionId: z.string().optional().catch(undefined),
  question: z
    .object({
      kind: z.string().optional().catch(undefined),
      url: z.string().optional().catch(undefined),
      from: z.array(z.string()).optional().catch(undefined),
    })
    .catch({}),
});
const several = z.array(entry.extend({ questionId: z.string(), parts: z.tuple([z.int(), z.int().min(1)]) })).min(2);

/** In the order of their numbers. An agent that does not describe its questions has one. */
export function questionsOf({ status }: Task): Question[] {
  const metadata = status.message?.metadata ?? {};
  const entries = several.safeParse(metadata.questions).data ?? [entry.parse(metadata)];
  return entries.map(({ questionId, question: { kind, url, from } }) => ({
    id: questionId,
    asker: from?.at(-1),
    hasLink: url !== undefined && (kind === "auth" || status.state === "TASK_STATE_AUTH_REQUIRED"),
  }));
}

/** Nothing, unless the task is paused. */
export function renderQuestions({ status }: Task): string | undefined {
  if (!isInterrupted(status.state)) return undefined;
  const { parts = [], metadata } = status.message ?? {};
  // What follows the last of several tells a program how to pick one. The command has its own way.
  const end = several.safeParse(metadata?.questions).data?.at(-1)?.parts[1];
  const wanted = status.state === "TASK_STATE_AUTH_REQUIRED" ? "a credential" : "an answer";
  return renderMessage(parts.slice(0, end)).trimEnd() || `The agent waits for ${wanted}.`;
}
