/** What the transport records in the chat's messages and in the agent's, so that it needs no storage of its own. */
import type { UIMessage } from "ai";
import { z } from "zod";
import type { Result } from "../../../protocol/result.ts";
import type { Message } from "../../../protocol/types.ts";

/** How much of each artifact the chat has shown: its id, a length, and a hash of the content up to there. */
export type Shown = [artifactId: string, length: number, hash: number][];

/** The metadata of an assistant's message. Save it with the message. */
export interface A2AChatMetadata {
  a2a?: {
    /** Absent for a direct reply. @example "0b9c7c1e-4a55-4f0e-9d53-0d6c2c1f7a10" */
    taskId?: string;
    /** Present if the agent uses another context than the chat's id. @example "conversation-7" */
    contextId?: string;
    /** Only "completed" and "replied" mean a whole answer. @example "working" */
    state: Result["state"] | "held";
    /** The agent's latest progress message while it works, and otherwise empty. @example "Running look_up" */
    progress: string;
    /** Internal. The open question. It is null when there is none, because the SDK merges metadata and skips undefined. */
    question: { id: string; shown: Shown } | null;
  };
}

/**
 * A chat message with typed metadata.
 *
 * @example
 * ```ts
 * const { messages } = useChat<A2AChatMessage>({ id, transport });
 * const progress = messages.at(-1)?.metadata?.a2a?.progress;
 * ```
 */
export type A2AChatMessage = UIMessage<A2AChatMetadata>;

export function aboutTask(message: UIMessage | undefined): A2AChatMetadata["a2a"] {
  return (message?.metadata as A2AChatMetadata | undefined)?.a2a;
}

/** The metadata key of the note on each message that is sent. The note comes back in the task's history. */
export const NOTE = "errand/chat";

const noteSchema = z.object({
  /** The chat's id for the user's message. An approval response is not a chat message, and has none. */
  id: z.string().optional(),
  /** Orders the tasks, which agents list by their latest change and not by their start. */
  sentAt: z.number(),
  /** For an answer: what had been shown before the question. */
  shown: z.array(z.tuple([z.string(), z.number(), z.number()])).optional(),
});

export type Note = z.infer<typeof noteSchema>;

export function noteOf(message: Message | undefined): Note | undefined {
  const note = message?.role === "ROLE_USER" ? message.metadata?.[NOTE] : undefined;
  return note === undefined ? undefined : noteSchema.safeParse(note).data;
}
