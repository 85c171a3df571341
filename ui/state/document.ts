/** The OpenAPI document that the process has open, and the tabs of its operations. */

import { create } from "zustand";
import { sameOrigin } from "../../src/net/origins.ts";
import type { A2AOperation } from "../../src/openapi/model.ts";
import type { CardResult } from "../../src/workbench/api.ts";
import type { Outline } from "../../src/workbench/documents/api.ts";
import { api, request } from "./api.ts";
import { newDraft, type Place, type Tab } from "./model.ts";
import { baseOf, definitionOf } from "./operation-draft.ts";
import { offerUndo } from "./undo.ts";
import { useUpdates } from "./updates.ts";
import { activate, isAt, openTab, useWorkspace } from "./workspace.ts";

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
  const before = useDocument.getState().outline;
  const outline = await api<Outline>("document/import", { name: file.name, text });
  useDocument.setState({ outline });
  if (before) offerUndo(`${outline.name} is open in place of ${before.name}`, () => undoEdit(outline));
}

/** Takes back the edit or the import that gave this outline. */
export async function undoEdit({ revision }: Outline): Promise<void> {
  useDocument.setState({ outline: await api<Outline>("document/undo", { revision }) });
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

export async function openOperation(place: Place): Promise<void> {
  const operation = await fetchOperation(place.id);
  const { endpoint, agentCardUrl = endpoint } = operation.settings;
  const { agentCard: json } = operation;
  const card = json && (await api<CardResult>("card/describe", { json, url: agentCardUrl }).catch(() => undefined));
  const { tabs, saved } = useWorkspace.getState();
  const open = tabs.find((tab) => isAt(place)(tab.place));
  if (open) return activate(open.id);
  const fresh = newDraft({ ...definitionOf(operation), auth: { kind: isServed(endpoint) ? "served" : "none" } });
  const { draft, base } = saved.find(isAt(place)) ?? { draft: fresh, base: baseOf(fresh, operation) };
  openTab({ place, draft, base, title: operation.summary || place.id, card: card && { ...card, isSnapshot: true } });
}

function isServed(endpoint: string): boolean {
  const { served } = useUpdates.getState();
  return (
    served?.hasToken === true &&
    URL.canParse(endpoint) &&
    served.origins.some((origin) => sameOrigin(new URL(origin), new URL(endpoint)))
  );
}
