/** Sends one HTTP request, and reads its body within a size limit. */

import type { EventSourceMessage } from "eventsource-parser";
import type { HttpRequest } from "../../protocol/calls/call.ts";
import { ErrandError } from "../../protocol/errors.ts";
import { essence } from "../../protocol/media-types.ts";
import { ConnectionError } from "../errors.ts";
import type { Fetch } from "../options.ts";
import { MASK, maskUrl, type Tap } from "../tap.ts";
import type { WireDetail } from "../wire-event.ts";
import { parseEvents } from "./sse.ts";
import { type Attempt, invalidResponse, tooLarge } from "./transport.ts";
import { unreachable } from "./unreachable.ts";

export class HttpResponse {
  readonly url: string;
  readonly status: number;
  readonly headers: Headers;
  readonly #response: Response;
  readonly #attempt: Attempt;
  readonly #report: ((detail: WireDetail) => void) | undefined;

  constructor(url: string, response: Response, attempt: Attempt, report: ((detail: WireDetail) => void) | undefined) {
    this.url = maskUrl(url);
    this.status = response.status;
    this.headers = response.headers;
    this.#response = response;
    this.#attempt = attempt;
    this.#report = report;
  }

  get type(): string {
    return essence(this.headers.get("content-type") ?? "");
  }

  /** The redirect's target, if the response is a redirect. A browser hides both the target and the status. */
  get redirect(): string | undefined {
    if (this.#response.type === "opaqueredirect") return "another address";
    const location = this.status >= 300 && this.status < 400 ? this.headers.get("location") : null;
    return location === null
      ? undefined
      : maskUrl(URL.canParse(location, this.url) ? new URL(location, this.url).href : location);
  }

  async text(
    maxBytes: number,
    oversize = tooLarge(`The response from ${this.url}`, maxBytes) as Error,
  ): Promise<string> {
    const pieces: string[] = [];
    for await (const piece of this.pieces(maxBytes, oversize)) pieces.push(piece);
    return pieces.join("");
  }

  events(maxBytes: number): AsyncGenerator<EventSourceMessage> {
    return parseEvents(this.pieces(Infinity), this.url, maxBytes);
  }

  /** The body of a file, which is not reported to the tap. */
  async *bytes(): AsyncGenerator<Uint8Array, void> {
    const reader = this.#response.body?.getReader();
    let error: string | undefined;
    try {
      for (;;) {
        const chunk = await this.#read(reader);
        if (!chunk) return;
        yield chunk;
      }
    } catch (thrown) {
      error = thrown instanceof Error ? thrown.message : String(thrown);
      throw thrown;
    } finally {
      reader?.cancel().catch(() => {});
      this.#report?.({ kind: "end", error });
    }
  }

  /** The body as text, as it arrives. */
  async *pieces(maxBytes: number, oversize?: Error): AsyncGenerator<string> {
    const reader = this.#response.body?.getReader();
    // An error page may be in any encoding, and its status still counts.
    const decoder = new TextDecoder("utf-8", { fatal: this.status < 300 });
    // Report whole lines of a stream, or a whole body, so that a secret split across chunks is still masked.
    let unreported = "";
    let error: string | undefined;
    let bytes = 0;
    try {
      if (Number(this.headers.get("content-length")) > maxBytes) throw oversize;
      for (;;) {
        const chunk = await this.#read(reader);
        if (!chunk) return;
        this.#attempt.alive?.();
        bytes += chunk.byteLength;
        if (bytes > maxBytes) throw oversize;
        const piece = this.#decode(decoder, chunk);
        if (this.#report) {
          const lines = oversize ? 0 : piece.lastIndexOf("\n") + 1;
          if (lines > 0) this.#report({ kind: "data", text: unreported + piece.slice(0, lines) });
          unreported = (lines > 0 ? "" : unreported) + piece.slice(lines);
        }
        yield piece;
      }
    } catch (thrown) {
      error = thrown instanceof Error ? thrown.message : String(thrown);
      throw thrown;
    } finally {
      reader?.cancel().catch(() => {});
      if (unreported) this.#report?.({ kind: "data", text: unreported });
      this.#report?.({ kind: "end", error });
    }
  }

  #decode(decoder: InstanceType<typeof TextDecoder>, chunk: Uint8Array): string {
    try {
      return decoder.decode(chunk, { stream: true });
    } catch {
      throw invalidResponse(`The response from ${this.url} (HTTP ${this.status}) is not text in UTF-8.`);
    }
  }

  /** The next chunk of the body, or `undefined` at its end. */
  async #read(reader: { read(): Promise<{ value?: Uint8Array }> } | undefined): Promise<Uint8Array | undefined> {
    try {
      return (await reader?.read())?.value;
    } catch (cause) {
      this.#attempt.signal.throwIfAborted();
      throw new ConnectionError(`The response from ${this.url} was cut off before its end.`, {
        mayHaveArrived: true,
        cause,
      });
    }
  }
}

/** It follows no redirect, so that neither a credential nor a message goes where the user did not send it. */
export async function send(fetch: Fetch, tap: Tap, request: HttpRequest, attempt: Attempt): Promise<HttpResponse> {
  const { method, body } = request;
  const { headers, query, signal } = attempt;
  const url = withQuery(request.url, query, MASK);
  const report = tap.open({ kind: "request", ...request, url, headers });
  let response: Response;
  try {
    response = await fetch(withQuery(request.url, query), {
      method,
      body,
      headers,
      signal,
      redirect: "manual",
      credentials: "omit",
    });
  } catch (cause) {
    const error = signal.aborted
      ? signal.reason
      : cause instanceof ErrandError
        ? cause
        : unreachable(maskUrl(url), cause);
    report?.({ kind: "end", error: error instanceof Error ? error.message : String(error) });
    throw error;
  }
  report?.({ kind: "response", status: response.status, headers: Object.fromEntries(response.headers) });
  return new HttpResponse(url, response, attempt, report);
}

function withQuery(url: string, query: Attempt["query"], mask?: string): string {
  if (!query) return url;
  const full = new URL(url);
  for (const [name, value] of Object.entries(query)) full.searchParams.set(name, mask ?? value);
  return full.href;
}
