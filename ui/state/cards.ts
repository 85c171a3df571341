/** Fetches a tab's Agent Card, and points the tab at one of its interfaces. */

import { addressOf, isSupported } from "../../src/client/discovery/selection.ts";
import { templateOf } from "../../src/protocol/calls/templates.ts";
import type { AgentInterface } from "../../src/protocol/card-types.ts";
import { invalidOptions } from "../../src/protocol/errors.ts";
import { isObject } from "../../src/protocol/json.ts";
import { type Binding, CARD_PATH, type Version } from "../../src/protocol/methods.ts";
import type { CardResult, Served } from "../../src/workbench/api.ts";
import { pretty } from "../components/format.ts";
import { Agent } from "./agent.ts";
import { api } from "./api.ts";
import { type Draft, newDraft, type Tab } from "./model.ts";
import { useUpdates } from "./updates.ts";
import { VariableResolver } from "./variables.ts";
import { activate, changeTab, openTab, tabById, useWorkspace, variablesOf } from "./workspace.ts";

/**
 * Sends no credentials by default. `guarded` sends the request's credentials for the card, and `probe` sends them for
 * the probes.
 */
export async function fetchCard(tab: Tab, { guarded = false, probe = false } = {}): Promise<void> {
  const url = new VariableResolver(variablesOf()).url(tab.draft.cardUrl);
  if (!/^https?:\/\/./i.test(url)) throw invalidOptions("Give a URL that starts with http:// or https://.");
  const hasCredentials = tab.draft.auth.kind !== "none" || tab.draft.headers.some(({ on }) => on);
  // The request's URL comes from the card, so it may still be empty.
  const draft =
    tab.draft.endpoint.trim() === "" ? { ...tab.draft, endpoint: url, binding: "JSONRPC" as const } : tab.draft;
  const as = guarded || (probe && hasCredentials) ? new Agent({ ...tab, draft }).target : undefined;
  const card = await api<CardResult>("card", { url, as, guarded, probe });
  // A slow fetch must not replace the card of an address that was typed since.
  const now = tabById(tab.id);
  if (now?.draft.cardUrl === tab.draft.cardUrl || now?.card === tab.card) changeTab(tab.id, { card });
}

export async function fetchExtendedCard(tab: Tab): Promise<CardResult> {
  const agent = new Agent(tab);
  const { json } = await agent.reply("GetExtendedAgentCard", {});
  const card = tab.draft.binding === "JSONRPC" && isObject(json) ? json.result : json;
  return api("card/describe", { json: card, url: agent.target.endpoint });
}

/** The draft settings that call this interface, without the body. */
export function targetOf(
  chosen: AgentInterface,
  cardUrl: string,
): Pick<Draft, "version" | "binding" | "endpoint" | "tenant"> {
  const address = addressOf(chosen, cardUrl.startsWith("https:"));
  return {
    version: chosen.protocolVersion as Version,
    binding: chosen.protocolBinding as Binding,
    endpoint: chosen.protocolBinding === "GRPC" ? address.origin : address.href,
    tenant: chosen.tenant ?? "",
  };
}

/** Opens a conversation with one of the local server's agents. */
export async function openServed({ name, url }: Served["agents"][number], { hasToken }: Served): Promise<void> {
  const cardUrl = url + CARD_PATH;
  const card = await api<CardResult>("card", { url: cardUrl });
  const open = useWorkspace.getState().tabs.find((tab) => tab.draft.cardUrl === cardUrl && tab.title === name);
  if (open) {
    changeTab(open.id, { card });
    return activate(open.id);
  }
  const chosen = card.card.supportedInterfaces.find(isSupported);
  const operation = card.card.capabilities.streaming ? "SendStreamingMessage" : "SendMessage";
  const draft = newDraft({
    ...(chosen && targetOf(chosen, cardUrl)),
    operation,
    cardUrl,
    auth: { kind: hasToken ? "served" : "none" },
  });
  const body = pretty(templateOf(draft, operation, { tenant: draft.tenant, text: exampleOf(card) }));
  openTab({ title: name, view: "conversation", card, draft: { ...draft, body } });
}

/**
 * Refetches cards when the local server starts: a reload under `errand dev` may change a card, and a tab that was
 * loaded from the workspace has none.
 */
export function keepServedCardsFresh(): void {
  useUpdates.subscribe(({ served }, before) => {
    if (!served || served.starts === before.served?.starts) return;
    for (const tab of useWorkspace.getState().tabs) {
      if (tab.card?.isSnapshot) continue;
      // If that fails, the tab keeps its current card.
      if (served.agents.some(({ url }) => url + CARD_PATH === tab.draft.cardUrl)) fetchCard(tab).catch(() => {});
    }
  });
}

export function exampleOf(card: CardResult | undefined): string | undefined {
  return card?.card.skills.flatMap(({ examples = [] }) => examples)[0];
}
