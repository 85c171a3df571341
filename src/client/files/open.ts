/** Streams a file from the agent's store, and checks it. */
import { A2AError, invalidOptions } from "../../protocol/errors.ts";
import { type FileFacts, factsOf, isFileOf } from "../../protocol/files.ts";
import { isObject, quote } from "../../protocol/json.ts";
import { mediaTypeOf } from "../../protocol/media-types.ts";
import type { Part } from "../../protocol/types.ts";
import { ConnectionError } from "../errors.ts";
import type { Fetch } from "../options.ts";
import { withRetries } from "../retry.ts";
import { AbortScope } from "../timing.ts";
import { type HttpResponse, send } from "../transports/http.ts";
import { invalidResponse } from "../transports/transport.ts";
import { damaged, errorOf } from "./errors.ts";
import type { FileLink } from "./link.ts";
import { fromBase64, once } from "./source.ts";

/** A file that is being read. */
export interface OpenedFile {
  /** Read it to its end, or leave the loop, so that the connection is freed. */
  stream: AsyncIterable<Uint8Array>;
  /** The size of the whole file, whatever `from` is. */
  size?: number;
  mediaType: string;
}

interface Download extends FileFacts {
  link: FileLink;
  url: string;
  /** For errors. */
  name: string;
  from: number;
}

/** `signals` stop both the request and the stream. */
export async function open(
  link: FileLink | undefined,
  part: Part,
  from: number,
  ...signals: (AbortSignal | undefined)[]
): Promise<OpenedFile> {
  for (const signal of signals) signal?.throwIfAborted();
  if (!isObject(part as unknown)) throw invalidOptions("The call of open needs a part, such as result.files[0].");
  const mediaType = mediaTypeOf(part);
  const name = part.filename ? `The file ${quote(part.filename)}` : "The file";
  const checkFrom = (size: number): void => {
    if (from > size) throw invalidOptions(`${name} has ${size} bytes, so it cannot be read from byte ${from}.`);
  };
  if (part.raw !== undefined) {
    const bytes = fromBase64(part.raw);
    checkFrom(bytes.length);
    return { stream: once(bytes.subarray(from)), size: bytes.length, mediaType };
  }
  const facts = factsOf(part);
  if (!link || !facts || !isFileOf(link.card, part)) {
    throw invalidOptions("The part is not a file in this agent's store. If you trust its URL, fetch it yourself.");
  }
  const { size } = facts;
  checkFrom(size);
  if (from > 0 && from === size) return { stream: once(new Uint8Array()), size, mediaType };
  const download = { ...facts, link, url: part.url as string, name, from };
  // A client certificate is a credential too, and goes with every connection.
  if (link.settings.tls?.cert) link.credentialsAt(new URL(download.url));
  const whole = new AbortScope(...signals);
  try {
    const { response, scope } = await withRetries(link.settings, whole.signal, () => request(download, whole.signal));
    const chunks = checked(download, response, scope);
    const close = async (): Promise<IteratorResult<Uint8Array>> => {
      whole.abort();
      return chunks.return();
    };
    // A generator that has not started would ignore `return`, and leave the connection open.
    const next = (): Promise<IteratorResult<Uint8Array>> => chunks.next();
    scope.signal.addEventListener("abort", () => whole.release());
    return { stream: { [Symbol.asyncIterator]: () => ({ next, return: close }) }, size, mediaType };
  } catch (error) {
    whole.abort();
    throw error;
  }
}

async function request(
  download: Download,
  signal: AbortSignal,
): Promise<{ response: HttpResponse; scope: AbortScope }> {
  const { link, url, name, from, size } = download;
  const scope = new AbortScope(signal).expireIn(link.settings.idleTimeout, stalled(download));
  // Errors and the wire log get the address without its query, which is the secret.
  const fetch: Fetch = (_, init) => link.fetch(url, init);
  const headers: Record<string, string> = from > 0 ? { range: `bytes=${from}-` } : {};
  try {
    const shown = { method: "GET", url: url.replace(/[?#].*/s, "") };
    const response = await send(fetch, link.tap, shown, { headers, signal: scope.signal });
    if (response.status >= 300) throw explain(await errorOf(response, "a file"), response.status, download);
    const isRemainder = response.headers.get("content-range") === `bytes ${from}-${size - 1}/${size}`;
    // A browser hides Content-Range unless CORS exposes it. The size is checked at the end in any case.
    if (
      response.status !== 200 &&
      (response.status !== 206 || (response.headers.has("content-range") && !isRemainder))
    ) {
      throw invalidResponse(`${name} was answered with HTTP ${response.status}, and not with the bytes asked for.`);
    }
    scope.pause();
    return { response, scope };
  } catch (error) {
    scope.abort();
    throw error;
  }
}

function explain(error: A2AError, status: number, { name, url }: Download): A2AError {
  const { retryAfter } = error;
  const metadata = { httpStatus: String(status) };
  if (status === 403) {
    const message = `${name} has a link that has expired or was altered. Read the task again for a new link.`;
    return new A2AError("PERMISSION_DENIED", message, { metadata });
  }
  if (status === 404) return new A2AError("INVALID_PARAMS", `${name} is no longer stored by the agent.`, { metadata });
  // An error page may repeat the address, whole or cut short.
  const path = new URL(url).pathname;
  const message = error.message.replace(/\?\S+/g, (query, at: number) =>
    error.message.endsWith(path, at) ? "" : query,
  );
  return new A2AError(error.code, message, { metadata, retryAfter });
}

function stalled({ name }: Download): (after: string) => Error {
  return (after) => new ConnectionError(`${name} did not arrive: nothing came for ${after}.`, { mayHaveArrived: true });
}

async function* checked(
  download: Download,
  response: HttpResponse,
  scope: AbortScope,
): AsyncGenerator<Uint8Array, void> {
  const { link, name, from, size, sha256 } = download;
  const wrong = (what: string): Error => damaged(`${name} does not have the ${what} that its part states. Discard it.`);
  const restartIdleTimer = (): void => void scope.expireIn(link.settings.idleTimeout, stalled(download));
  try {
    const hash = from === 0 ? await link.platform.createSha256?.() : undefined;
    // A proxy may ignore Range, and send the whole file.
    let position = response.status === 206 ? from : 0;
    restartIdleTimer();
    for await (const chunk of response.bytes()) {
      scope.pause();
      const wanted = chunk.subarray(Math.max(0, from - position));
      position += chunk.byteLength;
      if (position > size) throw wrong("size");
      hash?.update(chunk);
      if (wanted.byteLength > 0) yield wanted;
      scope.signal.throwIfAborted();
      restartIdleTimer();
    }
    if (position < size) throw wrong("size");
    if (hash && hash.digest("hex") !== sha256) throw wrong("SHA-256");
  } finally {
    scope.abort();
  }
}
