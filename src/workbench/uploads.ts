/** Streams an attachment from the app to the agent's upload route. */

import { readCard } from "../card/read.ts";
import type { FileLink } from "../client/files/link.ts";
import { upload } from "../client/files/upload.ts";
import { sameHost, sameOrigin } from "../net/origins.ts";
import { A2AError, invalidOptions } from "../protocol/errors.ts";
import { uploadsOf } from "../protocol/files.ts";
import { tryParseJson } from "../protocol/json.ts";
import * as option from "../protocol/options.ts";
import type { Part } from "../protocol/types.ts";
import { LIMITS, type UploadRequest, uploadSchema } from "./api.ts";
import type { Callers } from "./callers.ts";
import { type Outbound, tapFor } from "./outbound.ts";

/** `body` is one line of JSON, an `UploadRequest`, and then the file. */
export async function forwardUpload(
  outbound: Outbound,
  callers: Callers,
  body: AsyncIterable<Buffer>,
  signal: AbortSignal,
): Promise<Part> {
  const chunks = body[Symbol.asyncIterator]();
  // Without `return`, so that a failed upload does not close the app's connection before the error is sent.
  const rest: AsyncIterable<Buffer> = { [Symbol.asyncIterator]: () => ({ next: () => chunks.next() }) };
  try {
    const { request, start } = await readHead(rest);
    const stream = (async function* (): AsyncGenerator<Buffer> {
      yield start;
      yield* rest;
    })();
    return await send(outbound, callers, request, stream, signal);
  } catch (error) {
    // A browser shows no response until it has sent its whole request.
    for await (const _ of rest);
    throw error;
  }
}

async function readHead(chunks: AsyncIterable<Buffer>): Promise<{ request: UploadRequest; start: Buffer }> {
  let head = Buffer.alloc(0);
  for await (const chunk of chunks) {
    head = Buffer.concat([head, chunk]);
    const end = head.indexOf("\n", head.length - chunk.length);
    if (end >= 0) {
      const request = option.parse(uploadSchema, tryParseJson(head.toString("utf8", 0, end)), "The request");
      return { request, start: head.subarray(end + 1) };
    }
    if (head.length > LIMITS.requestBytes) break;
  }
  throw invalidOptions("The request must start with a line of JSON.");
}

async function send(
  outbound: Outbound,
  callers: Callers,
  { card: json, endpoint, binding, caller, filename, mediaType, size }: UploadRequest,
  stream: AsyncIterable<Uint8Array>,
  signal: AbortSignal,
): Promise<Part> {
  const card = readCard(json);
  const route = uploadsOf(card);
  if (!route) throw invalidOptions("The Agent Card does not say that the agent takes uploads.");
  const [url, named] = [new URL(route.url), new URL(endpoint)];
  // gRPC has a port of its own.
  const isSameHostAsGrpc = binding === "GRPC" && sameHost(named, url) && url.protocol === named.protocol;
  if (!isSameHostAsGrpc && !sameOrigin(named, url)) {
    const problem = `The Agent Card takes uploads at ${url.origin}, and this tab calls ${named.origin}`;
    throw invalidOptions(`${problem}, so nothing was sent. Use one of the card's interfaces.`);
  }
  const tap = tapFor(outbound, caller);
  const requestAuth = await callers.authFor(caller, { url, binding: "HTTP+JSON", link: { ...outbound, tap }, signal });
  const credentialsAt: FileLink["credentialsAt"] = () => (attempt) => attempt(requestAuth);
  const link = { ...outbound, card, tap, fetch: outbound.network.fetch, credentialsAt };
  try {
    return await upload(link, { size, stream: () => stream }, { filename, mediaType, signal });
  } catch (error) {
    if (error instanceof A2AError && error.code === "UNAUTHENTICATED") requestAuth.refuse?.();
    throw error;
  }
}
