/** The OpenAPI document that the process has open, and the tabs of its operations. */

import { create } from "zustand";
import { MASK } from "../../src/client/tap.ts";
import { sameOrigin } from "../../src/net/origins.ts";
import type { SpecCall } from "../../src/openapi/definition.ts";
import type { A2AOperation } from "../../src/openapi/model.ts";
import { operationNamed } from "../../src/protocol/calls/call.ts";
import { isObject } from "../../src/protocol/json.ts";
import type { CardResult } from "../../src/workbench/api.ts";
import type { Outline } from "../../src/workbench/documents/api.ts";
import { pretty } from "../components/format.ts";
import { api, request } from "./api.ts";
import { type Draft, newDraft, type Place, type Tab } from "./model.ts";
import { prepare } from "./prepare.ts";
import { LEFT_OUT, Scrubber } from "./secrets.ts";
import { useUpdates } from "./updates.ts";
import { UNSAVED, VariableResolver } from "./variables.ts";
import { activate, isAt, openTab, useWorkspace, variablesOf } from "./workspace.ts";

const MAX_FILE_BYTES = 8 * 2 ** 20;

export const useDocument = create<{ outline?: Outline }>(() => ({}));

useUpdates.subscribe(async ({ document }, before) => {
  if (document === before.document) return;
  const outline = await api<Outline | null>("document").catch(() => null);
  useDocument.setState({ outline: outline ?? undefined });
});

export async function importDocument(file: File): Promise<void> {
  if (file.size > MAX_FILE_BYTES) throw new Error(`${file.name} is over 8 MiB. Open it with: errand workbench <file>`);
  const bytes = await file.arrayBuffer();
  let text: string;
  try {
    text = new TextDecoder("utf-8", { fatal: true, ignoreBOM: true }).decode(bytes);
  } catch {
    throw new Error(`${file.name} is not UTF-8. Save it in that encoding.`);
  }
  useDocument.setState({ outline: await api<Outline>("document/import", { name: file.name, text }) });
}

export async function llmText(id?: string): Promise<string> {
  return (await request(`document/llm?${new URLSearchParams(id === undefined ? {} : { id })}`)).text();
}

export function fetchOperation(id: string): Promise<A2AOperation> {
  return api(`document/operation?${new URLSearchParams({ id })}`);
}

/** The tab's operation, if it is in the open document. Otherwise the tab is an ordinary request. */
export function placeOf({ place }: Tab, outline = useDocument.getState().outline): Place | undefined {
  const isThere =
    place?.document === outline?.path && outline?.operations.some(({ id, kind }) => id === place?.id && kind === "a2a");
  return isThere ? place : undefined;
}

/** The fields of a draft that come from the document. */
export function definitionOf({ settings, example }: A2AOperation): Omit<Draft, "auth" | "headers"> {
  const { version, binding, endpoint, method, agentCardUrl = "" } = settings;
  const given = isObject(example) && binding === "JSONRPC" ? example.params : example;
  const tenant = isObject(given) && typeof given.tenant === "string" ? given.tenant : "";
  const operation = operationNamed(version, method) ?? "SendMessage";
  const target = { version, binding, endpoint, operation, tenant, cardUrl: agentCardUrl };
  return { ...target, body: example === undefined ? newDraft(target).body : pretty(example) };
}

export async function openOperation(place: Place): Promise<void> {
  const operation = await fetchOperation(place.id);
  const { endpoint, agentCardUrl = endpoint } = operation.settings;
  const { agentCard: json } = operation;
  const card = json && (await api<CardResult>("card/describe", { json, url: agentCardUrl }).catch(() => undefined));
  const { tabs, saved } = useWorkspace.getState();
  const open = tabs.find((tab) => isAt(place)(tab.place));
  if (open) return activate(open.id);
  const draft =
    saved.find(isAt(place))?.draft ??
    newDraft({ ...definitionOf(operation), auth: { kind: isServed(endpoint) ? "served" : "none" } });
  openTab({ place, draft, title: operation.summary || place.id, card: card && { ...card, isSnapshot: true } });
}

function isServed(endpoint: string): boolean {
  const { served } = useUpdates.getState();
  return (
    served?.hasToken === true &&
    URL.canParse(endpoint) &&
    served.origins.some((origin) => sameOrigin(new URL(origin), new URL(endpoint)))
  );
}

/** Saves a draft for an operation in this browser. With no draft, deletes the saved one. */
export function saveLocally(place: Place, draft: Draft | undefined): void {
  useWorkspace.setState(({ saved }) => ({
    saved: [...saved.filter((one) => !isAt(place)(one)), ...(draft ? [{ ...place, draft }] : [])],
  }));
}

/** The request as it may be shown to others: variables filled in, secrets masked, and no auth or header. */
export function publicCall(tab: Tab): SpecCall {
  const scrub = new Scrubber(useWorkspace.getState());
  const draft = { ...scrub.draft(tab.draft), auth: { kind: "none" as const }, headers: [] };
  const values = variablesOf().map((one) => ({
    ...one,
    secret: false,
    value: one.secret ? MASK : scrub.url(one.value).replaceAll(LEFT_OUT, MASK),
  }));
  const variables = [...values, { name: UNSAVED, value: MASK, secret: false }];
  const { call, blockers, problems } = prepare({ draft }, variables);
  const reason = blockers[0] ?? (call.body === undefined ? problems[0] : undefined);
  if (reason) throw new Error(reason);
  return { ...call, agentCardUrl: new VariableResolver(variables).text(draft.cardUrl).trim() };
}
