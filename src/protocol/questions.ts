/** What a paused task wants from its caller: one question, or several from its children (docs/reference/protocol.md). */
import { z } from "zod";
import type { PartInit } from "./content.ts";
import { struct } from "./fields.ts";
import { isObject, type JsonObject } from "./json.ts";
import type { Part, TaskStatus } from "./types.ts";

/** An agent that does not describe its questions gives only `parts`. */
export interface Question {
  id?: string;
  name?: string;
  kind?: string;
  /** Only a caller with this scope may answer. */
  scope?: string;
  /** With a `scope`: the task's own caller may answer too. */
  self?: boolean;
  /** The agent that asks, where that is a child. */
  asker?: string;
  deadline?: string;
  schema?: JsonObject;
  /** The URL at which to give a credential. A message cannot answer such a question, only decline it. */
  link?: string;
  /** The parts of the status message that belong to this question. */
  parts: Part[];
}

const text = z.string().optional().catch(undefined);
const entry = z.object({
  questionId: text,
  question: z
    .object({
      name: text,
      kind: text,
      scope: text,
      self: z.boolean().optional().catch(undefined),
      url: text,
      deadline: text,
      schema: struct.optional().catch(undefined),
      from: z.array(z.string()).optional().catch(undefined),
    })
    .catch({}),
});
const several = z.array(entry.extend({ questionId: z.string(), parts: z.tuple([z.int(), z.int().min(1)]) })).min(1);

/** The questions in a status, in the order of their numbers. There is always at least one. */
export function questionsOf({ state, message }: TaskStatus): Question[] {
  const { metadata = {}, parts = [] } = message ?? {};
  const entries = several.safeParse(metadata.questions).data ?? [{ ...entry.parse(metadata), parts: [] }];
  return entries.map(({ questionId: id, question: { url, from, ...about }, parts: range }) => ({
    ...about,
    id,
    asker: from?.at(-1),
    link: about.kind === "auth" || state === "TASK_STATE_AUTH_REQUIRED" ? url : undefined,
    parts: parts.slice(...range),
  }));
}

/**
 * The parts of the status message that hold questions. Leaves out the instructions that follow a list of several, which
 * tell a program how to pick one.
 */
export function questionParts(status: TaskStatus): Part[] {
  const { metadata, parts = [] } = status.message ?? {};
  const listed = several.safeParse(metadata?.questions).data ?? [];
  return parts.slice(0, listed.length > 1 ? listed.at(-1)?.parts[1] : undefined);
}

/** Whether a part says only "no". That is the only message that may answer a request for a credential. */
export function declines({ text = "", data }: PartInit): boolean {
  return isObject(data) ? JSON.stringify(data) === '{"approved":false}' : /^(no|decline)[.!]?$/i.test(text.trim());
}
