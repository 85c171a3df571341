/** The running requests of each tab. They continue while another tab is shown, and stop when their tab is closed. */

import { tenantOf } from "../../src/protocol/calls/call.ts";
import { Agent } from "./agent.ts";
import { Conversation } from "./conversation.ts";
import { placeOf } from "./document.ts";
import { Exchange } from "./exchange.ts";
import { record, recordedExchange } from "./history.ts";
import type { Draft, Tab } from "./model.ts";
import { Observable } from "./observable.ts";
import { prepare } from "./prepare.ts";
import { tabById, useWorkspace, variablesOf } from "./workspace.ts";

class Live extends Observable {
  readonly conversation: Conversation;
  exchange: Exchange | undefined;
  /** Why the last request was not sent. `mayForce` is true if only the body is invalid. */
  refusal: { draft: Draft; reasons: string[]; mayForce: boolean } | undefined;

  constructor(tab: Tab) {
    super();
    this.exchange = recordedExchange(tab);
    this.conversation = new Conversation(tab);
  }

  async send(tab: Tab, raw: boolean): Promise<void> {
    const prepared = prepare(tab, variablesOf());
    const { call, blockers, problems } = prepared;
    const reasons = [...blockers, ...(raw ? [] : problems)];
    this.refusal = reasons.length > 0 ? { draft: tab.draft, reasons, mayForce: blockers.length === 0 } : undefined;
    if (this.refusal) return this.changed();

    this.exchange?.stop();
    // "Cancel task" and "Resubscribe" must use the tenant that this body names.
    const tenant = tenantOf(call);
    const exchange = new Exchange(prepared, new Agent({ ...tab, draft: { ...tab.draft, tenant } }));
    this.exchange = exchange;
    this.changed();
    record(tab, raw, exchange);
    await exchange.send({ ...prepared, request: { ...prepared.request, raw, contract: placeOf(tab)?.id } });
  }
}

const liveByTab = new Map<string, Live>();

export function liveOf(tab: Tab): Live {
  const live = liveByTab.get(tab.id) ?? new Live(tab);
  liveByTab.set(tab.id, live);
  return live;
}

useWorkspace.subscribe(() => {
  for (const [id, { exchange, conversation }] of liveByTab) {
    if (tabById(id)) continue;
    liveByTab.delete(id);
    exchange?.stop();
    conversation.close();
  }
});
