/**
 * Sends the requests that the workbench builds itself, with the URL and auth that the tab had when this was created.
 */

import { v4 as randomId } from "uuid";
import type { Reply } from "../../src/client/response-validator.ts";
import { bodyFor, nameIn, operationOf } from "../../src/protocol/calls/call.ts";
import { ErrandError, invalidOptions } from "../../src/protocol/errors.ts";
import { marked, unmarked } from "../../src/protocol/exact-json.ts";
import type { Method, RequestOf, ResponseOf } from "../../src/protocol/methods.ts";
import { takesCorrections } from "../../src/protocol/steering.ts";
import type { ExchangeEvent, SendRequest } from "../../src/workbench/api.ts";
import { pretty } from "../components/format.ts";
import { callsAgent, exchangeEvents } from "./api.ts";
import type { Draft, Tab } from "./model.ts";
import { type Prepared, prepare } from "./prepare.ts";
import { rememberSecrets, variablesOf } from "./workspace.ts";

/** A browser opens at most six connections to one origin, and the short requests need some. */
const MAX_OPEN_REQUESTS = 4;
/** The timeout for a request that has no Stop button. */
const TIMEOUT_MS = 30_000;
const longRunning = new Set<{ signal?: AbortSignal }>();

/** Sends a request, unless too many long-running ones are open. */
export async function* transmit(
  { call, request }: Pick<Prepared, "call" | "request">,
  signal?: AbortSignal,
): AsyncGenerator<ExchangeEvent> {
  const isLongRunning = /^(Send|Subscribe)/.test(operationOf(call) ?? "");
  if (isLongRunning && [...longRunning].filter((other) => !other.signal?.aborted).length >= MAX_OPEN_REQUESTS) {
    const failure = `${MAX_OPEN_REQUESTS} sends and streams are open, which is the limit. Stop one of them first.`;
    return yield { end: { at: Date.now(), breaches: [], failure } };
  }
  rememberSecrets();
  const own = { signal };
  if (isLongRunning) longRunning.add(own);
  try {
    yield* exchangeEvents("send", request, signal);
  } finally {
    longRunning.delete(own);
  }
}

export class Agent {
  readonly #draft: Draft;
  readonly #prepared: Prepared;
  readonly streams: boolean;
  /** Undefined until the card has been fetched. */
  readonly takesCorrections: boolean | undefined;

  constructor(tab: Tab) {
    this.#draft = tab.draft;
    this.#prepared = prepare({ ...tab, draft: { ...tab.draft, body: "{}" } }, variablesOf());
    this.streams = tab.card?.card.capabilities.streaming === true;
    this.takesCorrections = tab.card && takesCorrections(tab.card.card);
  }

  /** The tab's URL and credentials, for a request that has no body. Throws if the tab's settings are invalid. */
  get target(): SendRequest {
    const [blocker] = this.#prepared.blockers;
    if (blocker) throw invalidOptions(blocker);
    return this.#prepared.request;
  }

  /** The same request as a draft, to edit by hand. */
  draftOf<M extends Method>(operation: M, request: RequestOf<M>): Draft {
    const { tenant } = this.#draft;
    const body = bodyFor(this.#draft, operation, marked({ ...(tenant && { tenant }), ...request }), randomId());
    return { ...this.#draft, operation, body: pretty(unmarked(body)) };
  }

  /** Variables in the body are not substituted, so a conversation's text is sent as it is. */
  open<M extends Method>(
    operation: M,
    given: RequestOf<M>,
    signal?: AbortSignal,
    lastEventId?: string,
  ): AsyncGenerator<ExchangeEvent> {
    const { target } = this;
    const method = nameIn(target.version, operation);
    if (!method) throw new ErrandError("UNSUPPORTED_OPERATION", `A2A 0.3 has no ${operation} on JSON-RPC.`);
    const { body } = this.draftOf(operation, given);
    const resume = lastEventId === undefined ? [] : [{ name: "last-event-id", value: lastEventId }];
    const own = target.caller.headers.filter(({ name }) => !resume.some((one) => one.name === name.toLowerCase()));
    const caller = { ...target.caller, headers: [...own, ...resume] };
    const request = { ...target, method, body, caller };
    return transmit({ call: { ...request, body: JSON.parse(body) }, request }, signal);
  }

  /** Resolves to the reply. Throws if it is an error. */
  async reply<M extends Method>(operation: M, request: RequestOf<M>): Promise<Reply & { value: ResponseOf<M> }> {
    const timeout = new AbortController();
    for await (const event of this.open(operation, request, timeout.signal)) {
      if (callsAgent(event)) setTimeout(() => timeout.abort(), TIMEOUT_MS);
      if ("end" in event) throw new ErrandError("NO_ANSWER", event.end.failure ?? "The agent did not answer.");
      if (!("reply" in event)) continue;
      const { error, value, breaches } = event.reply;
      if (error) throw new ErrandError(error.code, `${error.code}: ${error.message}`);
      if (value === undefined)
        throw new ErrandError("INVALID_AGENT_RESPONSE", `The response cannot be read. ${breaches.join(" ")}`);
      return { ...event.reply, value: value as ResponseOf<M> };
    }
    throw new ErrandError("NO_ANSWER", `The agent did not answer within ${TIMEOUT_MS / 1000} seconds.`);
  }
}
