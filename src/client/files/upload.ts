/** Streams one file to the agent's upload route. */
import { A2AError } from "../../protocol/errors.ts";
import { factsOf, type Uploads, uploadsOf } from "../../protocol/files.ts";
import { compact, quote, tryParseJson } from "../../protocol/json.ts";
import { partSchema } from "../../protocol/schemas.ts";
import type { Part } from "../../protocol/types.ts";
import type { RequestAuth } from "../auth/request-auth.ts";
import { requestHeaders } from "../channel.ts";
import { ConnectionError } from "../errors.ts";
import type { Fetch, UploadOptions } from "../options.ts";
import { isTransient, withRetries } from "../retry.ts";
import { maskUrl } from "../tap.ts";
import { AbortScope, unlessAborted } from "../timing.ts";
import { send } from "../transports/http.ts";
import { invalidResponse } from "../transports/transport.ts";
import { damaged, errorOf } from "./errors.ts";
import type { FileLink } from "./link.ts";
import { chunksOf, type Source, sourceOf, type UploadSource } from "./source.ts";

/** After the last byte, the agent may still have to sync or scan the whole file. */
const STORE_TIMEOUT_MS = 5 * 60_000;

interface Upload extends UploadOptions {
  link: FileLink;
  route: Uploads;
  source: Source;
  signal: AbortSignal;
}

export async function upload(
  link: FileLink | undefined,
  given: UploadSource,
  options: UploadOptions & { signal: AbortSignal },
): Promise<Part> {
  const route = link && uploadsOf(link.card);
  if (!route) {
    const why = "The agent's card does not say that it takes uploads, so nothing was sent.";
    throw new A2AError("UNSUPPORTED_OPERATION", `${why} Send the file as a raw part, or give its URL.`);
  }
  const source = sourceOf(given);
  const { signal } = options;
  const { filename = given instanceof File ? given.name : undefined } = options;
  const { mediaType = (given instanceof Blob && given.type) || undefined } = options;
  const job: Upload = { ...options, filename, mediaType, link, route, source };
  checkSize(job, source.size ?? 0);
  const credentials = link.credentialsAt(new URL(route.url)) ?? ((attempt) => attempt({ headers: {} }));

  let failed: { stream: AsyncIterable<Uint8Array>; error: unknown } | undefined;
  async function* attempt(requestAuth: RequestAuth): AsyncGenerator<Part | { error: unknown }> {
    const stream = source.stream();
    // A stream that has been read cannot be sent again. The error is yielded, so that nothing retries it.
    if (stream === failed?.stream) return yield { error: failed.error };
    try {
      yield await post(job, stream, requestAuth);
    } catch (error) {
      failed = { stream, error };
      throw error instanceof A2AError ? job.link.tap.redactError(error) : error;
    }
  }
  const outcome = await withRetries(link.settings, signal, async () => {
    for await (const first of credentials(attempt, signal)) return first;
    return { error: failed?.error };
  });
  if (!("error" in outcome)) return outcome;
  throw outcome.error instanceof A2AError ? link.tap.redactError(outcome.error) : outcome.error;
}

function checkSize({ route, filename }: Upload, bytes: number): void {
  if (bytes <= route.maxBytes) return;
  const name = filename ? quote(filename) : "The file";
  const message = `${name} is over the agent's limit of ${route.maxBytes} bytes. Send a smaller file, or give its URL.`;
  throw new A2AError("REQUEST_TOO_LARGE", message);
}

async function post(job: Upload, stream: AsyncIterable<Uint8Array>, requestAuth: RequestAuth): Promise<Part> {
  const { link, route, source, onProgress } = job;
  const { settings, platform } = link;
  const url = new URL(route.url);
  const query = compact({ name: job.filename, mediaType: job.mediaType, sha256: job.sha256 });
  for (const [name, value] of Object.entries(query)) url.searchParams.set(name, value as string);
  const scope = new AbortScope(job.signal);
  const stalled = (after: string): Error =>
    new ConnectionError(`The upload to ${maskUrl(route.url)} made no progress for ${after}.`, { mayHaveArrived: true });
  const hash = await platform.createSha256?.();
  let sent = 0;

  /** The idle timeout runs only while waiting for the agent, not while the source is slow. */
  async function* counted(): AsyncGenerator<Uint8Array, void> {
    try {
      scope.pause();
      for await (const chunk of chunksOf(stream, source.size)) {
        checkSize(job, sent + chunk.byteLength);
        hash?.update(chunk);
        scope.signal.throwIfAborted();
        scope.expireIn(settings.idleTimeout, stalled);
        yield chunk;
        scope.pause();
        sent += chunk.byteLength;
        if (platform.streamsRequests) onProgress?.(sent, source.size);
      }
      if (platform.streamsRequests) scope.expireIn(settings.callTimeout ?? STORE_TIMEOUT_MS, stalled);
    } catch (error) {
      // `fetch` would report the source's own error as a broken connection.
      scope.abort(error);
      throw error;
    }
  }

  const chunks = counted();
  try {
    const headers = await unlessAborted(requestHeaders(settings, "1.0", requestAuth), scope.signal);
    headers["content-type"] = "application/octet-stream";
    if (platform.streamsRequests && source.size) headers["content-length"] = String(source.size);
    onProgress?.(0, source.size);
    const body = platform.streamsRequests ? toBody(chunks) : await toBlob(source, chunks);
    // With any other `redirect` or `window`, undici keeps a copy of the whole body in memory.
    const fetch: Fetch = (address, init) =>
      link.fetch(address, { ...init, body, duplex: "half", redirect: "error", window: null } as RequestInit);
    if (platform.streamsRequests) scope.expireIn(settings.idleTimeout, stalled);
    const attempt = { headers, query: requestAuth.query, signal: scope.signal };
    const response = await send(fetch, link.tap, { method: "POST", url: url.href }, attempt);
    if (response.status >= 300) throw await errorOf(response, "an uploaded file");
    const part = partSchema.safeParse(tryParseJson(await response.text(settings.maxResponseBytes))).data;
    const facts = part && factsOf(part);
    if (!facts) throw invalidResponse(`${maskUrl(route.url)} did not answer the upload with the part of a file.`);
    if (facts.size !== (source.size ?? sent) || (hash && hash.digest("hex") !== facts.sha256)) {
      throw damaged("The agent stored other bytes than were sent. Check any proxy on the way, and upload again.");
    }
    if (!platform.streamsRequests) onProgress?.(facts.size, source.size);
    return part;
  } catch (error) {
    scope.signal.throwIfAborted();
    if (!isTransient(error) || !/unexpected redirect/.test((error as Error).message)) throw error;
    throw invalidResponse(
      `${maskUrl(route.url)} redirects. Redirects are not followed: the card must give the final address.`,
    );
  } finally {
    scope.abort();
    chunks.return().catch(() => {});
  }
}

/** Reads a chunk only when the connection can take it. */
function toBody(chunks: AsyncGenerator<Uint8Array, void>): ReadableStream<Uint8Array> {
  return new ReadableStream(
    {
      async pull(controller) {
        const { done, value } = await chunks.next();
        if (done) controller.close();
        else controller.enqueue(value);
      },
    },
    { highWaterMark: 0 },
  );
}

/** A browser cannot stream a request over HTTP/1.1, but it sends a Blob from disk. */
async function toBlob(source: Source, chunks: AsyncGenerator<Uint8Array, void>): Promise<Blob> {
  return source instanceof Blob ? source : new Response(toBody(chunks)).blob();
}
