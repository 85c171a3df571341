/** The SSRF guard: every request to a URL that a caller gave goes through here. */

import type { LookupAddress } from "node:dns";
import { lookup } from "node:dns/promises";
import type { LookupFunction } from "node:net";
import type { Dispatcher } from "undici";
import { ErrandError } from "../../protocol/errors.ts";
import { quote } from "../../protocol/json.ts";
import { essence, overlaps } from "../../protocol/media-types.ts";
import { isLoopback } from "../addresses.ts";
import { Exchange } from "./exchange.ts";
import type { OutboundPolicy } from "./policy.ts";

type Resolver = (hostname: string) => Promise<LookupAddress[]>;

interface OutboundRequest {
  /** With a body it is a POST. */
  body?: string;
  headers?: Record<string, string>;
  /** Milliseconds for the whole request: the DNS lookup, every redirect and the body. */
  timeout: number;
  /** How many redirects to follow. Headers are sent to each target, so a request with credentials must follow none. */
  redirects?: number;
  /** Without it, the response's body is not read. */
  maxBytes?: number;
  mediaTypes?: readonly string[];
  /** Closes the connection after the request. */
  reset?: boolean;
  signal?: AbortSignal;
}

export interface OutboundResponse {
  status: number;
  mediaType: string;
  retryAfter?: string;
  /** Empty unless the status is 2xx. */
  bytes: Buffer;
}

interface StreamedResponse extends Omit<OutboundResponse, "bytes"> {
  size?: number;
  body: AsyncGenerator<Buffer>;
}

const REDIRECTS = [301, 302, 303, 307, 308];

/** Errors show only a URL's origin, because the rest of it may be a secret. */
export class OutboundGuard {
  readonly policy: OutboundPolicy;
  readonly #resolve: Resolver;
  /**
   * One dispatcher for each scheme, because the lookup function is not told the scheme. Loopback has its own, because
   * it uses no proxy.
   */
  readonly #dispatchers = new Map<string, Dispatcher>();

  constructor(policy: OutboundPolicy, resolve: Resolver = (hostname) => lookup(hostname, { all: true })) {
    this.policy = policy;
    this.#resolve = resolve;
  }

  async request(address: string, request: OutboundRequest): Promise<OutboundResponse> {
    const exchange = new Exchange(address, request);
    const read = async (): Promise<OutboundResponse> => {
      const { body, size: _, ...response } = await this.#send(exchange.url, { ...request, signal: exchange.signal }, 0);
      const chunks: Buffer[] = [];
      for await (const chunk of body) chunks.push(chunk);
      return { ...response, bytes: Buffer.concat(chunks) };
    };
    return exchange.timed(read()).finally(() => exchange.end());
  }

  /** Like `request`, but the body is read as it is asked for. The timeout is for the headers, and then for each chunk. */
  async open(address: string, request: OutboundRequest): Promise<StreamedResponse> {
    const exchange = new Exchange(address, request);
    const sent = this.#send(exchange.url, { ...request, signal: exchange.signal }, 0);
    const { body, ...response } = await exchange.timed(sent).catch((error: unknown) => {
      exchange.end();
      throw error;
    });
    async function* chunks(): AsyncGenerator<Buffer> {
      try {
        for (let next = await exchange.timed(body.next()); !next.done; next = await exchange.timed(body.next()))
          yield next.value;
      } finally {
        void body.return(undefined).catch(() => {});
        exchange.end();
      }
    }
    return { ...response, body: chunks() };
  }

  async close(): Promise<void> {
    await Promise.all(Array.from(this.#dispatchers.values(), (dispatcher) => dispatcher.destroy()));
  }

  async #send(url: URL, request: OutboundRequest, followed: number): Promise<StreamedResponse> {
    const { redirects = 0, maxBytes, mediaTypes, signal } = request;
    // The lookup is skipped for an address literal, so this is the only check that one gets.
    const fault = this.policy.fault(url);
    if (fault) throw refusal(`${followed > 0 ? "A redirect's" : "The"} URL ${fault}.`);
    const { statusCode, headers, body } = await (await this.#dispatcherFor(url)).request({
      origin: url.origin,
      path: url.pathname + url.search,
      method: request.body === undefined ? "GET" : "POST",
      headers: { "user-agent": "Errand", "accept-encoding": "identity", ...request.headers },
      body: request.body,
      reset: request.reset,
      signal,
    });
    const header = (name: string): string | undefined => [headers[name]].flat()[0];
    const mediaType = essence(header("content-type") ?? "") || "application/octet-stream";
    const response = { status: statusCode, mediaType, retryAfter: header("retry-after") };
    let isWanted = false;
    body.on("error", () => {});
    try {
      const location = header("location");
      if (redirects > 0 && REDIRECTS.includes(statusCode) && location !== undefined) {
        if (followed === redirects)
          throw refusal(`${url.origin} redirects past the limit of ${redirects} (redirects).`);
        return this.#send(new URL(location, url), request, followed + 1);
      }
      if (maxBytes === undefined || statusCode >= 300) return { ...response, body: upTo(0, []) };
      if (mediaTypes && (mediaType.includes("*") || !mediaTypes.some((wanted) => overlaps(wanted, mediaType)))) {
        throw refusal(`${url.origin} sends ${quote(mediaType)}, which is not one of ${mediaTypes.join(", ")}.`);
      }
      const tooLarge = refusal(`What ${url.origin} sends is over the limit of ${maxBytes} bytes (maxBytes).`);
      const size = header("content-length") === undefined ? undefined : Number(header("content-length"));
      if ((size ?? 0) > maxBytes) throw tooLarge;
      isWanted = true;
      return { ...response, size, body: upTo(maxBytes, body, tooLarge) };
    } finally {
      // If the whole body has arrived, this keeps the connection open for reuse. Otherwise it closes the connection.
      if (!isWanted) body.destroy();
    }
  }

  async #dispatcherFor(url: URL): Promise<Dispatcher> {
    const { dispatcherFor } = await import("../proxy.ts");
    const urlOf = (hostname: string): URL => new URL(`${url.protocol}//${hostname}`);
    // Connect only to the addresses that were checked, which prevents DNS rebinding.
    const checked: LookupFunction = (hostname, _options, done) =>
      void this.#allowedAddresses(urlOf(hostname)).then(
        (addresses) => done(null, addresses),
        (error: Error) => done(error, []),
      );
    const options = { connect: { lookup: checked, autoSelectFamily: true }, headersTimeout: 0, bodyTimeout: 0 };
    const key = `${url.protocol} ${isLoopback(url.hostname)}`;
    const dispatcher = this.#dispatchers.get(key) ?? dispatcherFor(url, options, (name) => this.#pin(urlOf(name)));
    this.#dispatchers.set(key, dispatcher);
    return dispatcher;
  }

  /**
   * The checked addresses to give a proxy, which would otherwise resolve the name again. `undefined` if the host needs
   * no check.
   */
  async #pin(url: URL): Promise<string[] | undefined> {
    if (!this.policy.needsLookup(url)) return undefined;
    // Many proxies have no IPv6.
    return (await this.#allowedAddresses(url)).toSorted((a, b) => a.family - b.family).map(({ address }) => address);
  }

  async #allowedAddresses(url: URL): Promise<LookupAddress[]> {
    const found = await this.#resolve(url.hostname).catch(() => []);
    const allowed = found.filter(({ address }) => this.policy.admits(url, address));
    if (allowed.length > 0) return allowed;
    // Use the same message for "no address" and "only private addresses", so that a caller cannot discover internal
    // host names.
    throw refusal(
      `${url.hostname} has no address that may be called over ${url.protocol.slice(0, -1)}. Check the name; the server's operator can admit it with --allow-outbound.`,
    );
  }
}

async function* upTo(max: number, chunks: AsyncIterable<Buffer> | Buffer[], tooLarge?: Error): AsyncGenerator<Buffer> {
  let length = 0;
  for await (const chunk of chunks) {
    length += chunk.length;
    if (length > max) throw tooLarge;
    yield chunk;
  }
}

function refusal(message: string): ErrandError {
  return new ErrandError("OUTBOUND_REFUSED", message);
}
