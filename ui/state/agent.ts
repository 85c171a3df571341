/**
 * Sends the requests that the workbench builds itself, with the URL and auth that the tab had when this was created.
 */

import { v4 as randomId } from "uuid";
import type { Reply } from "../../src/client/judge.ts";
import { bodyFor, nameIn, operationOf } from "../../src/protocol/calls/call.ts";
import { ErrandError } from "../../src/protocol/errors.ts";
import type { Method, RequestOf, ResponseOf } from "../../src/protocol/methods.ts";
import type { Happening, SendRequest } from "../../src/workbench/api.ts";
import { pretty } from "../components/format.ts";
import { callsAgent, happenings } from "./api.ts";
import type { Draft, Tab } from "./model.ts";
import { type Prepared, prepare } from "./prepare.ts";
import { variablesOf } from "./workspace.ts";

/** A browser opens at most six connections to one origin, and the short requests need some. */
const MOST_OPEN = 4;
/** The timeout for a request that has no Stop button. */
const PATIENCE = 30_000;
const lasting = new Set<{ signal?: AbortSignal }>();

/** Sends a request, unless too many long-running ones are open. */
export async function* transmit(
  { call, request }: Pick<Prepared, "call" | "request">,
  signal?: AbortSignal,
): AsyncGenerator<Happening> {
  const mayLast = /^S/.test(operationOf(call) ?? "");
  if (mayLast && [...lasting].filter((other) => !other.signal?.aborted).length >= MOST_OPEN) {
    const failure = `${MOST_OPEN} sends and streams are open, which is the limit. Stop one of them first.`;
    return yield { end: { at: Date.now(), breaches: [], failure } };
  }
  const own = { signal };
  if (mayLast) lasting.add(own);
  try {
    yield* happenings("send", request, signal);
  } finally {
    lasting.delete(own);
  }
}

export class Agent {
  readonly #draft: Draft;
  readonly #prepared: Prepared;
  readonly streams: boolean;

  constructor(tab: Tab) {
    this.#draft = tab.draft;
    this.#prepared = prepare({ ...tab, draft: { ...tab.draft, body: "{}" } }, variablesOf());
    this.streams = tab.card?.card.capabilities.streaming === true;
  }

  /** The tab's URL and credentials, for a request that has no body. Throws if the tab's settings are invalid. */
  get target(): SendRequest {
    const [obstacle] = this.#prepared.obstacles;
    if (obstacle) throw new ErrandError("INVALID_OPTIONS", obstacle);
    return this.#prepared.request;
  }

  /** The same request as a draft, to edit by hand. */
  draftOf<M extends Method>(operation: M, request: RequestOf<M>): Draft {
    const { tenant } = this.#draft;
    const body = bodyFor(this.#draft, operation, { ...(tenant && { tenant }), ...request }, randomId());
    return { ...this.#draft, operation, body: pretty(body) };
  }

  /** Variables in the body are not substituted, so a conversation's text is sent as it is. */
  open<M extends Method>(
    operation: M,
    given: RequestOf<M>,
    signal?: AbortSignal,
    lastEventId?: string,
  ): AsyncGenerator<Happening> {
    const { target } = this;
    const method = nameIn(target.version, operation);
    if (!method) throw new ErrandError("UNSUPPORTED_OPERATION", `A2A 0.3 has no ${operation} on JSON-RPC.`);
    const { body } = this.draftOf(operation, given);
    const resume = lastEventId === undefined ? [] : [{ name: "last-event-id", value: lastEventId }];
    const caller = { ...target.caller, headers: [...target.caller.headers, ...resume] };
    const request = { ...target, method, body, caller };
    return transmit({ call: { ...request, body: JSON.parse(body) }, request }, signal);
  }

  /** Resolves to the reply. Throws if it is an error. */
  async reply<M extends Method>(operation: M, request: RequestOf<M>): Promise<Reply & { value: ResponseOf<M> }> {
    const late = new AbortController();
    for await (const happening of this.open(operation, request, late.signal)) {
      if (callsAgent(happening)) setTimeout(() => late.abort(), PATIENCE);
      if ("end" in happening) throw new ErrandError("NO_ANSWER", happening.end.failure ?? "The agent did not answer.");
      if (!("reply" in happening)) continue;
      const { error, value, breaches } = happening.reply;
      if (error) throw new ErrandError(error.code, `${error.code}: ${error.message}`);
      if (value === undefined)
        throw new ErrandError("INVALID_AGENT_RESPONSE", `The response cannot be read. ${breaches.join(" ")}`);
      return { ...happening.reply, value: value as ResponseOf<M> };
    }
    throw new ErrandError("NO_ANSWER", `The agent did not answer within ${PATIENCE / 1000} seconds.`);
  }
}
