import { looksLikeCard, readCard } from "../card/read.ts";
import type { AgentInterface } from "../protocol/card-types.ts";
import { A2AError, TimeoutError } from "../protocol/errors.ts";
import { describeIssues } from "../protocol/fields.ts";
import { compact, findNonJson, isObject } from "../protocol/json.ts";
import { isStreaming, type Method, type RequestOf, type ResponseOf } from "../protocol/methods.ts";
import { RESPONSES } from "../protocol/responses.ts";
import { excerpt } from "./agent-words.ts";
import { purposeOf } from "./auth/purpose.ts";
import type { Credentials, RequestAuth } from "./auth/request-auth.ts";
import { ConnectionError } from "./errors.ts";
import type { FileLink } from "./files/link.ts";
import { currentAuth, type Settings } from "./settings.ts";
import { maskUrl, type Tap } from "./tap.ts";
import { AbortScope, unlessAborted } from "./timing.ts";
import { type Frame, invalidResponse, type Transport } from "./transports/transport.ts";

export const CALL_TIMEOUT_MS = 30_000;
/** Sends get longer: an agent may work for a while before it responds, and an aborted send may be lost. */
const SEND_TIMEOUT_MS = 5 * 60_000;
/** Deep enough for any real data, and shallow enough that recursive code does not overflow the stack. */
export const MAX_RESPONSE_DEPTH = 256;

export interface Received<Value> {
  value: Value;
  /** The SSE event's id. */
  id?: string;
  isNotFinal?: boolean;
}

/** The headers that carry the user's credentials. */
export async function credentialHeaders(settings: Settings): Promise<Record<string, string>> {
  const own = Object.entries(settings.headers ?? {}).map(([name, value]) => [name.toLowerCase(), value]);
  const authorization = await currentAuth(settings);
  return { ...Object.fromEntries(own), ...(authorization && { authorization }) };
}

export function extensionsHeader({ extensions = [] }: Settings, version: string): Record<string, string> {
  if (extensions.length === 0) return {};
  return { [version === "0.3" ? "x-a2a-extensions" : "a2a-extensions"]: extensions.join(",") };
}

export async function requestHeaders(
  settings: Settings,
  protocolVersion: string,
  requestAuth: RequestAuth | undefined,
): Promise<Record<string, string>> {
  const own = await credentialHeaders(settings);
  const headers = { ...own, ...requestAuth?.headers, ...extensionsHeader(settings, protocolVersion) };
  if (own.cookie && requestAuth?.headers.cookie) headers.cookie = `${own.cookie}; ${requestAuth.headers.cookie}`;
  // No header means 0.3 (§3.6.2), and a 0.3 server's CORS rules may not allow this header.
  if (protocolVersion !== "0.3") headers["a2a-version"] = protocolVersion;
  return headers;
}

/** Makes single attempts on one interface: adds headers, applies timeouts and validates responses. */
export class Channel {
  readonly settings: Settings;
  /** Absent if the agent is not reached over a network. */
  readonly files: FileLink | undefined;
  readonly #interface: AgentInterface;
  readonly #transport: Transport;
  readonly #tap: Tap;
  readonly #credentials: Credentials | undefined;

  constructor(
    chosen: AgentInterface,
    transport: Transport,
    settings: Settings,
    tap: Tap,
    credentials?: Credentials,
    files?: FileLink,
  ) {
    this.files = files;
    this.#interface = chosen;
    this.#transport = transport;
    this.settings = settings;
    this.#tap = tap;
    this.#credentials = credentials;
  }

  async call<M extends Method>(method: M, request: RequestOf<M>, signal: AbortSignal): Promise<ResponseOf<M>> {
    let response: Received<ResponseOf<M>> | undefined;
    for await (const received of this.open(method, request, signal)) response ??= received;
    return (response as Received<ResponseOf<M>>).value;
  }

  /** Yields at least once, or throws. Leaving the loop closes the connection. */
  open<M extends Method>(
    method: M,
    request: RequestOf<M>,
    signal: AbortSignal,
    lastEventId?: string,
  ): AsyncGenerator<Received<ResponseOf<M>>> {
    // The timeout starts after the credentials are obtained, because a person may take minutes to sign in.
    const attempt = (requestAuth?: RequestAuth): AsyncGenerator<Received<ResponseOf<M>>> =>
      this.#attempt(method, request, signal, lastEventId, requestAuth);
    if (!this.#credentials) return attempt();
    const purpose = purposeOf(method, request, (read) => this.call("GetTask", read, signal));
    return this.#credentials(attempt, signal, purpose);
  }

  async *#attempt<M extends Method>(
    method: M,
    request: RequestOf<M>,
    signal: AbortSignal,
    lastEventId: string | undefined,
    requestAuth: RequestAuth | undefined,
  ): AsyncGenerator<Received<ResponseOf<M>>> {
    const { callTimeout = method.startsWith("Send") ? SEND_TIMEOUT_MS : CALL_TIMEOUT_MS, idleTimeout } = this.settings;
    const url = maskUrl(this.#interface.url);
    const timeoutError = (after: string): Error => new TimeoutError(`${url} did not answer ${method} within ${after}.`);
    const idleError = (after: string): Error =>
      new ConnectionError(`The stream from ${url} was silent for ${after}.`, { mayHaveArrived: true });
    const abortScope = new AbortScope(signal).expireIn(callTimeout, timeoutError);
    let begun = false;
    // The idle timeout runs only while waiting for the agent, not while the consumer is busy.
    let listening = false;
    const alive = (): void => void (listening && abortScope.expireIn(idleTimeout, idleError));
    try {
      const headers = await unlessAborted(this.#headers(lastEventId, requestAuth), abortScope.signal);
      const addressed = compact({ ...request, tenant: request.tenant ?? this.#interface.tenant });
      for await (const frame of this.#transport.exchange(method, addressed, {
        headers,
        query: requestAuth?.query,
        signal: abortScope.signal,
        alive,
      })) {
        abortScope.pause();
        listening = false;
        begun = true;
        yield { value: this.#check(method, frame), id: frame.id, isNotFinal: frame.isNotFinal };
        abortScope.signal.throwIfAborted();
        listening = true;
        alive();
      }
      if (!begun) {
        const what = isStreaming(method) ? "stream closed before its first event" : "call ended with no response";
        throw new ConnectionError(`At ${url}, the ${what}.`, { mayHaveArrived: true });
      }
    } catch (error) {
      abortScope.signal.throwIfAborted();
      throw this.#explain(error, method);
    } finally {
      abortScope.abort();
    }
  }

  /**
   * A channel with the same connections and credentials that adds these headers and extensions to each request. The
   * headers are not treated as secrets.
   */
  with(headers: Record<string, string>, extensions: readonly string[] = []): Channel {
    const adding =
      (inner: Credentials = (attempt) => attempt({ headers: {} })): Credentials =>
      (attempt, signal, purpose) =>
        inner(
          (requestAuth) => attempt({ ...requestAuth, headers: { ...headers, ...requestAuth.headers } }),
          signal,
          purpose,
        );
    const settings = {
      ...this.settings,
      extensions: [...new Set([...(this.settings.extensions ?? []), ...extensions])],
    };
    const link = this.files;
    const files = link && { ...link, settings, credentialsAt: (address: URL) => adding(link.credentialsAt(address)) };
    return new Channel(this.#interface, this.#transport, settings, this.#tap, adding(this.#credentials), files);
  }

  close(): void {
    this.#transport.close?.();
  }

  async #headers(
    lastEventId: string | undefined,
    requestAuth: RequestAuth | undefined,
  ): Promise<Record<string, string>> {
    const headers = await requestHeaders(this.settings, this.#interface.protocolVersion, requestAuth);
    if (lastEventId !== undefined) headers["last-event-id"] = lastEventId;
    return headers;
  }

  #check<M extends Method>(method: M, { json, sent = json }: Frame): ResponseOf<M> {
    const refuse = (problem: string): never => {
      const older = this.#interface.protocolVersion === "1.0" && json === sent && isObject(json) && "kind" in json;
      const hint = older ? " It has the shape of A2A 0.3: ask for that version." : "";
      throw invalidResponse(
        `The agent's response to ${method} is not valid: ${problem}.${hint} It sent: ${excerpt(sent)}`,
      );
    };
    if (findNonJson(json ?? null, MAX_RESPONSE_DEPTH)?.description.startsWith("nests")) {
      refuse(`it nests deeper than ${MAX_RESPONSE_DEPTH} levels`);
    }
    if (method === "GetExtendedAgentCard") {
      return looksLikeCard(json) ? (readCard(json) as ResponseOf<M>) : refuse("it is not an Agent Card");
    }
    const checked = RESPONSES[method as Exclude<M, "GetExtendedAgentCard">].safeParse(json);
    if (checked.success) return checked.data as ResponseOf<M>;
    return refuse(describeIssues(checked.error));
  }

  #explain(error: unknown, method: Method): unknown {
    if (!(error instanceof A2AError)) return error;
    const { code } = error;
    const { protocolBinding, protocolVersion } = this.#interface;
    // Every agent has these methods, so one that does not know them speaks another version.
    const basic = method === "SendMessage" || method === "SendStreamingMessage" || method === "GetTask";
    const mismatch =
      protocolBinding === "JSONRPC" && (code === "VERSION_NOT_SUPPORTED" || (code === "METHOD_NOT_FOUND" && basic));
    const other = protocolVersion === "1.0" ? "0.3" : "1.0";
    const hint = ` (The endpoint does not seem to speak A2A ${protocolVersion}. To try ${other} there, ask for that version.)`;
    return this.#tap.redactError(error, mismatch ? hint : "");
  }
}
