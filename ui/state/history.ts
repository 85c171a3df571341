/** The requests that the Request view has sent, each with its outcome and its response. */
import { v4 as randomId } from "uuid";
import { z } from "zod";
import { type Call, requestOf } from "../../src/protocol/calls/call.ts";
import { isObject } from "../../src/protocol/json.ts";
import { stateName } from "../../src/protocol/states.ts";
import { shorten } from "../components/format.ts";
import { Agent } from "./agent.ts";
import { Exchange, type Recording } from "./exchange.ts";
import type { Sent, Tab } from "./model.ts";
import { prepare } from "./prepare.ts";
import { persisted } from "./saving/persisted.ts";
import { offerUndo } from "./undo.ts";
import { changeTab, currentScrubber, useWorkspace, variablesOf } from "./workspace.ts";

const MAX_HISTORY = 100;

const useRecordings = persisted("responses", {
  schema: z.custom<Recording>((value) => isObject(value) && Array.isArray(value.replies) && Array.isArray(value.wire)),
});

function setHistory(sent: Sent[], recordings = useRecordings.getState()): void {
  const history = sent.toSorted((a, b) => b.at - a.at).slice(0, MAX_HISTORY);
  useWorkspace.setState({ history });
  const kept = Object.entries(recordings).filter(([key]) => history.some(({ id }) => id === key));
  useRecordings.setState(Object.fromEntries(kept), true);
}

/** The message's first text, or else the id of the task that the request is about. */
function textOf(call: Call): string | undefined {
  const request = requestOf(call);
  if (!isObject(request)) return undefined;
  const parts = isObject(request.message) && Array.isArray(request.message.parts) ? request.message.parts : [];
  const text = [...parts.map((part) => part?.text), request.taskId, request.id].find((one) => typeof one === "string");
  // Scrub before shortening, because the start of a secret would not be recognised.
  return text && shorten(currentScrubber().text(text), 200);
}

function outcomeOf({ state, hasFailed, error, fold }: Exchange): Pick<Sent, "outcome" | "detail"> {
  const detail = error?.code ?? (fold.task && stateName(fold.task.status.state));
  return { outcome: hasFailed ? "error" : state === "ended" ? "ok" : state, detail };
}

/** Adds a request to the history. Its outcome and its response follow the exchange. */
export function record(tab: Tab, raw: boolean, exchange: Exchange): void {
  const { call } = prepare(tab, variablesOf(), true);
  const named = call.binding === "JSONRPC" && isObject(call.body) ? call.body.method : call.method;
  const id = randomId();
  const sent: Sent = {
    id,
    at: Date.now(),
    method: typeof named === "string" ? named.slice(0, 100) : "no method",
    agent: tab.card?.card.name.slice(0, 100) || (URL.canParse(call.endpoint) ? new URL(call.endpoint).host : undefined),
    text: textOf(call),
    raw,
    outcome: "open",
    draft: tab.draft,
  };
  setHistory([sent, ...useWorkspace.getState().history]);
  changeTab(tab.id, { sentId: id });
  follow(id, exchange);
}

/** The exchanges that are open, by the id of their history entry. */
const open = new Map<string, Exchange>();

function save(id: string, exchange: Exchange): void {
  const { history } = useWorkspace.getState();
  setHistory(
    history.map((one) => (one.id === id ? { ...one, ...outcomeOf(exchange) } : one)),
    { ...useRecordings.getState(), [id]: exchange.recording() },
  );
}

function follow(id: string, exchange: Exchange): void {
  exchange.subscribe(() => {
    if (exchange.state === "open") return void open.set(id, exchange);
    open.delete(id);
    save(id, exchange);
  });
}

/** Saves what the open streams have delivered so far, before the page is left. */
export function saveOpenExchanges(): void {
  for (const [id, exchange] of open) save(id, exchange);
}

/** The response to the tab's last request, as the history has it. */
export function recordedExchange(tab: Tab): Exchange | undefined {
  const recording = useRecordings.get(tab.sentId ?? "");
  const sent = useWorkspace.getState().history.find(({ id }) => id === tab.sentId);
  if (!recording || !sent) return undefined;
  const asSent = { ...tab, draft: sent.draft };
  const exchange = new Exchange(prepare(asSent, variablesOf()), new Agent(asSent));
  exchange.restore(recording);
  follow(sent.id, exchange);
  return exchange;
}

export function clearHistory(): void {
  const [{ history }, recordings] = [useWorkspace.getState(), useRecordings.getState()];
  setHistory([]);
  offerUndo("The history was cleared", () =>
    setHistory([...useWorkspace.getState().history, ...history], { ...recordings, ...useRecordings.getState() }),
  );
}
