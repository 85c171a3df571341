/** The data that the workbench saves. These shapes are a stored format: see `saving/`. */

import { v4 as randomId } from "uuid";
import { z } from "zod";
import { templateOf } from "../../src/protocol/calls/templates.ts";
import { METHOD_NAMES } from "../../src/protocol/methods.ts";
import { authSchema, type CardResult, dialectSchema } from "../../src/workbench/api.ts";
import { pretty } from "../components/format.ts";

const text = z.string();

export const VIEWS = ["request", "conversation", "tasks", "push", "card"] as const;
export type View = (typeof VIEWS)[number];

/** The part of a draft that a document can hold. */
const definitionSchema = dialectSchema.extend({
  endpoint: text,
  operation: z.enum(METHOD_NAMES),
  body: text,
  /** Goes into the requests that the workbench writes. */
  tenant: text,
  cardUrl: text,
});
export type Definition = z.output<typeof definitionSchema>;

const draftSchema = definitionSchema.extend({
  auth: authSchema,
  /** Without `secret`, a header's name decides whether it is one. */
  headers: z.array(z.object({ name: text, value: text, on: z.boolean(), secret: z.boolean().optional() })),
});
export type Draft = z.output<typeof draftSchema>;

/** A draft as it was when it last agreed with its operation. `stamp` is a hash of the operation at that time. */
const baseSchema = definitionSchema.extend({ stamp: text });
export type Base = z.output<typeof baseSchema>;

/** An operation of a document: the file's path, and the operation's id. */
const placeSchema = z.object({ document: text, id: text });
export type Place = z.output<typeof placeSchema>;

export const tabSchema = z.object({
  id: text,
  /** When it was opened, which is the order of the tabs. */
  at: z.number(),
  title: text.optional(),
  /** What the user has renamed it to. */
  name: text.optional(),
  view: z.enum(VIEWS),
  place: placeSchema.optional(),
  base: baseSchema.optional(),
  /** The history entry whose response the Request view shows. */
  sentId: text.optional(),
  /** The selected pane of the Request view. */
  pane: text.optional(),
  draft: draftSchema,
  /** What is typed in the conversation, and not yet sent. */
  message: text,
  /** The conversation that the tab shows. */
  threadId: text.optional(),
  /** The task that the conversation and the push view are about. */
  taskId: text.optional(),
  contextId: text.optional(),
  card: z.custom<CardResult>().optional(),
});
export type Tab = z.output<typeof tabSchema>;

export const environmentSchema = z.object({
  id: text,
  at: z.number(),
  name: text,
  variables: z.array(z.object({ name: text, value: text, secret: z.boolean() })),
});
export type Environment = z.output<typeof environmentSchema>;
/** An environment as its file has it. */
export type EnvironmentFile = Pick<Environment, "name" | "variables">;
export type Variable = Environment["variables"][number];

export const sentSchema = z.object({
  id: text,
  at: z.number(),
  /** The method that was actually sent. */
  method: text,
  raw: z.boolean(),
  agent: text.optional(),
  text: text.optional(),
  outcome: z.enum(["open", "ok", "error", "stopped"]),
  /** The error's code, or the task's state. */
  detail: text.optional(),
  draft: draftSchema,
});
export type Sent = z.output<typeof sentSchema>;

/** An operation's draft, which is kept while its tab is closed. */
export const savedSchema = placeSchema.extend({ draft: draftSchema, base: baseSchema.optional() });

/** What one browser tab is showing. */
export const windowSchema = z.object({
  activeId: text.optional(),
  environmentId: text.optional(),
  theme: z.enum(["system", "light", "dark"]),
  views: z.record(text, tabSchema.pick({ view: true, pane: true })),
});

export interface Workspace extends Omit<z.output<typeof windowSchema>, "views"> {
  tabs: Tab[];
  environments: Environment[];
  history: Sent[];
  saved: z.output<typeof savedSchema>[];
}

export function newDraft(given: Partial<Draft> = {}): Draft {
  const base = { version: "1.0", binding: "JSONRPC", operation: "SendMessage", ...given } as const;
  const body = pretty(templateOf(base, base.operation, { tenant: given.tenant }));
  return { endpoint: "", tenant: "", auth: { kind: "none" }, headers: [], cardUrl: "", body, ...base };
}

export function newTab(given: Partial<Tab> = {}): Tab {
  return { id: randomId(), at: Date.now(), view: "request", draft: newDraft(), message: "", ...given };
}
