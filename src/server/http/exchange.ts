/** What the two HTTP bindings share. */

import type { X509Certificate } from "node:crypto";
import type { IncomingMessage } from "node:http";
import { maxMemoryFor, memoryFor } from "../../engine/memory/estimates.ts";
import { A2AError } from "../../protocol/errors.ts";
import { quote } from "../../protocol/json.ts";
import { describeLimit, type Limits } from "../../protocol/limits.ts";
import { essence } from "../../protocol/media-types.ts";
import { holdsMoreValues, tooManyValues } from "../../protocol/value-count.ts";
import { Unauthenticated } from "../auth/authenticator.ts";
import type { Address } from "../directory.ts";
import type { Settings } from "../options-schema.ts";
import type { RequestMemory } from "../request-memory.ts";
import type { Service } from "../service.ts";
import type { FileBody } from "./file-body.ts";
import type { SseBody } from "./sse.ts";

export interface HttpContext {
  service: Service;
  settings: Settings;
}

export interface Exchange {
  request: Request;
  url: URL;
  address: Address;
  headers: Headers;
  certificate?: X509Certificate;
  /** The same request, if it came through `node:http`. */
  incoming?: IncomingMessage;
  memory: RequestMemory;
}

/** A response as plain data. Creating a `Response` is expensive on Node, and most replies never need one. */
export interface Reply {
  status: number;
  headers: Record<string, string>;
  body: string | SseBody | FileBody | null;
}

type RequestBody = Pick<Exchange, "request"> & Partial<Pick<Exchange, "memory">>;

/** When a body with no Content-Length grows past this, memory is reserved for the largest allowed body. */
const SHORT_BODY_BYTES = 4096;

const utf8 = new TextDecoder("utf-8", { fatal: true });

/** A service parameter: a header, or for clients that cannot set one, a query parameter (§3.6.1). */
export function serviceParameter({ request, url }: Exchange, name: string): string | undefined {
  return request.headers.get(name) ?? (url.search ? url.searchParams.get(name) : null) ?? undefined;
}

/** The body's JSON, or `undefined` for an empty one. */
export async function readJson(sent: RequestBody, limits: Limits): Promise<unknown> {
  const { request, memory } = sent;
  const bytes = await readBytes(sent, limits);
  if (bytes.byteLength === 0) return undefined;
  // A page on another origin can send a form or plain text without asking, but not JSON.
  const type = essence(request.headers.get("content-type") ?? "");
  if (type !== "application/json" && type !== "application/a2a+json") {
    const message = `The body is sent as ${type ? quote(type) : "no type"}. Send "Content-Type: application/json".`;
    throw new A2AError("CONTENT_TYPE_NOT_SUPPORTED", message);
  }
  const encoding = request.headers.get("content-encoding") ?? "identity";
  if (encoding !== "identity") {
    throw new A2AError(
      "CONTENT_TYPE_NOT_SUPPORTED",
      `The body is encoded as ${quote(encoding)}. Send it uncompressed.`,
    );
  }
  try {
    const text = utf8.decode(bytes);
    memory?.body.shrinkTo(memoryFor(text));
    if (!holdsMoreValues(text, limits.requestValues)) return JSON.parse(text);
  } catch (error) {
    const problem = error instanceof SyntaxError ? `JSON: ${error.message}` : "UTF-8";
    throw new A2AError("PARSE_ERROR", `The body is not valid ${problem}.`);
  }
  throw tooManyValues(limits);
}

/** The body stays in the socket until there is memory for it. */
export async function readBytes({ request, memory }: RequestBody, limits: Limits): Promise<ArrayBuffer | Uint8Array> {
  const makeRoom = (length: number): Promise<void> | undefined => {
    const bytes = maxMemoryFor(length, limits.requestValues);
    return memory?.body.tryAdd(bytes) === false ? memory.body.waitFor(bytes) : undefined;
  };
  const check = (length: number): void => {
    if (length <= limits.requestBytes) return;
    const message = `The request is over ${describeLimit(limits, "requestBytes")}. Upload large files, or send them as url parts.`;
    throw new A2AError("REQUEST_TOO_LARGE", message);
  };
  try {
    const declared = request.headers.get("content-length");
    if (declared !== null) {
      check(Number(declared));
      await makeRoom(Number(declared));
      return await request.arrayBuffer();
    }
    const chunks: Uint8Array[] = [];
    let length = 0;
    // Leaving the loop does not cancel the stream, which would close the socket before the refusal is sent.
    for await (const chunk of request.body?.values({ preventCancel: true }) ?? []) {
      const wasShort = length <= SHORT_BODY_BYTES;
      length += chunk.byteLength;
      check(length);
      if (wasShort && length > SHORT_BODY_BYTES) await makeRoom(limits.requestBytes);
      chunks.push(chunk);
    }
    return Buffer.concat(chunks);
  } catch (error) {
    throw error instanceof A2AError ? error : new A2AError("INVALID_REQUEST", "The body was cut off before its end.");
  }
}

export function jsonResponse(body: unknown, status: number, headers: Record<string, string>): Reply {
  return { status, headers: { "content-type": "application/json", ...headers }, body: JSON.stringify(body) };
}

export function toResponse({ body, status, headers }: Reply): Response {
  return new Response(body === null || typeof body === "string" ? body : body.toWebStream(), { status, headers });
}

export function errorHeaders(error: A2AError): Record<string, string> {
  const { code, retryAfter, metadata } = error;
  if (code === "UNAUTHENTICATED")
    return { "www-authenticate": error instanceof Unauthenticated ? error.challenge : "Bearer" };
  if (code === "PERMISSION_DENIED" && /^[ !#-[\]-~]+$/.test(metadata.scope ?? "")) {
    return { "www-authenticate": `Bearer error="insufficient_scope", scope="${metadata.scope}"` };
  }
  return retryAfter === undefined ? {} : { "retry-after": String(Math.ceil(retryAfter / 1000)) };
}
