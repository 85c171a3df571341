/**
 * An operation's tab holds a draft, which is always kept. The document changes only by "Update spec". A draft with no
 * unsaved change follows the document.
 */
import { v5 as digest } from "uuid";
import type { A2AOperation } from "../../src/openapi/model.ts";
import { operationNamed, tenantOf } from "../../src/protocol/calls/call.ts";
import { stringifyExact } from "../../src/protocol/exact-json.ts";
import { mapTokens } from "../../src/protocol/json-text.ts";
import { pretty } from "../components/format.ts";
import { type Base, type Definition, newDraft, type Tab } from "./model.ts";
import { changeTab, replaceInDraft, tabById } from "./workspace.ts";

const SETTINGS = ["version", "binding", "endpoint", "operation", "cardUrl"] as const;

/** The fields of a draft that come from the document. */
export function definitionOf({ settings, example }: A2AOperation): Definition {
  const { version, binding, endpoint, method, agentCardUrl = "" } = settings;
  const tenant = tenantOf({ binding, body: example });
  const operation = operationNamed(version, method) ?? "SendMessage";
  const target = { version, binding, endpoint, operation, tenant, cardUrl: agentCardUrl };
  return { ...target, body: example === undefined ? newDraft(target).body : pretty(example) };
}

function stampOf({ settings, example }: A2AOperation): string {
  return digest(stringifyExact([settings, example]), digest.URL);
}

/** Notes that this draft and the operation agree. The draft may have variables where the document has their values. */
export function baseOf(draft: Definition, operation: A2AOperation): Base {
  const { version, binding, endpoint, operation: method, tenant, cardUrl, body } = draft;
  return { version, binding, endpoint, operation: method, tenant, cardUrl, body, stamp: stampOf(operation) };
}

export function hasUnsavedChanges({ draft, base }: Pick<Tab, "draft" | "base">): boolean {
  if (!base) return false;
  const compact = (body: string): string => mapTokens(body, (token) => token);
  const isSameBody = draft.body === base.body || compact(draft.body) === compact(base.body);
  return !isSameBody || SETTINGS.some((name) => draft[name] !== base[name]);
}

/** Whether the operation has changed in the document since the draft was made from it. */
export function isBehind({ base }: Tab, operation: A2AOperation): boolean {
  return base !== undefined && base.stamp !== stampOf(operation);
}

function reset(tab: Tab, operation: A2AOperation): void {
  const definition = definitionOf(operation);
  changeTab(tab.id, { draft: { ...tab.draft, ...definition }, base: baseOf(definition, operation) });
}

export function followDocument(id: string, operation: A2AOperation): void {
  const tab = tabById(id);
  // A draft from Errand 0.1 has no base.
  if (tab && !tab.base) changeTab(id, { base: baseOf(definitionOf(operation), operation) });
  else if (tab && isBehind(tab, operation) && !hasUnsavedChanges(tab)) reset(tab, operation);
}

export function discardChanges(tab: Tab, operation: A2AOperation): void {
  const definition = definitionOf(operation);
  replaceInDraft(tab.id, definition, "Your changes were discarded", () => changeTab(tab.id, { base: tab.base }));
  changeTab(tab.id, { base: baseOf(definition, operation) });
}
