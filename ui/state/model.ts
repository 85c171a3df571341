/** The data that the workbench saves. These shapes are a stored format: see `saving.ts`. */

import { v4 as randomId } from "uuid";
import { z } from "zod";
import { templateOf } from "../../src/protocol/calls/templates.ts";
import { METHOD_NAMES } from "../../src/protocol/methods.ts";
import { authSchema, type CardResult, dialectSchema } from "../../src/workbench/api.ts";
import { pretty } from "../components/format.ts";

const text = z.string();

export const VIEWS = ["request", "conversation", "tasks", "push", "card"] as const;
export type View = (typeof VIEWS)[number];

const draftSchema = dialectSchema.extend({
  endpoint: text,
  operation: z.enum(METHOD_NAMES),
  body: text,
  /** Goes into the requests that the workbench writes. */
  tenant: text,
  auth: authSchema,
  headers: z.array(z.object({ name: text, value: text, on: z.boolean() })),
  cardUrl: text,
});
export type Draft = z.output<typeof draftSchema>;

/** An operation of a document: the file's path, and the operation's id. */
const placeSchema = z.object({ document: text, id: text });
export type Place = z.output<typeof placeSchema>;

const tabSchema = z.object({
  id: text,
  title: text.optional(),
  view: z.enum(VIEWS),
  place: placeSchema.optional(),
  /** The selected pane of the Request view. */
  pane: text.optional(),
  draft: draftSchema,
  /** What is typed in the conversation, and not yet sent. */
  message: text,
  /** The task that the conversation and the push view are about. */
  taskId: text.optional(),
  contextId: text.optional(),
  card: z.custom<CardResult>().optional(),
});
export type Tab = z.output<typeof tabSchema>;

const environmentSchema = z.object({
  name: text,
  variables: z.array(z.object({ name: text, value: text, secret: z.boolean() })),
});
export type Environment = z.output<typeof environmentSchema>;
export type Variable = Environment["variables"][number];

const sentSchema = z.object({
  id: text,
  at: z.number(),
  /** The method that was actually sent. */
  method: text,
  raw: z.boolean(),
  outcome: z.enum(["open", "ok", "error"]),
  draft: draftSchema,
});
export type Sent = z.output<typeof sentSchema>;

export const workspaceSchema = z.object({
  tabs: z.array(tabSchema),
  activeId: text.optional(),
  environments: z.array(environmentSchema),
  /** The index of the selected environment. */
  environment: z.int().optional(),
  history: z.array(sentSchema),
  /** The drafts that "Save" keeps for operations, outside their document. */
  saved: z.array(placeSchema.extend({ draft: draftSchema })),
  theme: z.enum(["system", "light", "dark"]),
});
export type Workspace = z.output<typeof workspaceSchema>;

export function newDraft(given: Partial<Draft> = {}): Draft {
  const base = { version: "1.0", binding: "JSONRPC", operation: "SendMessage", ...given } as const;
  const body = pretty(templateOf(base, base.operation, { tenant: given.tenant }));
  return { endpoint: "", tenant: "", auth: { kind: "none" }, headers: [], cardUrl: "", body, ...base };
}

export function newTab(given: Partial<Tab> = {}): Tab {
  return { id: randomId(), view: "request", draft: newDraft(), message: "", ...given };
}
