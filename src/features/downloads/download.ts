/** Reads a file part: from its own bytes, from the file store, or through the outbound guard. */

import { addAbortSignal } from "node:stream";
import { buffer } from "node:stream/consumers";
import { z } from "zod";
import type { Download, OpenedFile } from "../../agent/files.ts";
import { scanned } from "../../engine/scan.ts";
import { ErrandError } from "../../protocol/errors.ts";
import { must } from "../../protocol/fields.ts";
import { isObject, quote } from "../../protocol/json.ts";
import { overlaps } from "../../protocol/media-types.ts";
import * as option from "../../protocol/options.ts";
import type { Part } from "../../protocol/types.ts";
import type { FeatureEnvironment } from "../environment.ts";
import { type Reader, streamOf } from "../files/files.ts";
import { referenceTo } from "../files/references.ts";

const DEFAULT_DOWNLOAD_BYTES = 25 * 1024 * 1024;
const HOLD_AGAIN_MS = 60_000;

const optionsSchema = option
  .object({
    maxBytes: option.count(1).optional(),
    mediaTypes: z.array(option.name, must("an array of media types")).optional(),
    timeout: option.duration.default(30_000),
    redirects: option.count(0).default(5),
    signal: z.instanceof(AbortSignal, must("an AbortSignal")).optional(),
  })
  .prefault({});

export async function download(
  env: FeatureEnvironment,
  owner: Reader,
  source: unknown,
  given: unknown,
  ended: AbortSignal,
): Promise<Download> {
  const { signal = ended, maxBytes = DEFAULT_DOWNLOAD_BYTES, ...rest } = option.parse(optionsSchema, given, "download");
  const limits = { ...rest, maxBytes, signal: AbortSignal.any([signal, ended]) };
  const local = await env.files.openLocal(source, owner);
  if (local) return { bytes: await buffer(checked(local, limits).stream), mediaType: local.mediaType };
  const url = urlIn(source, "download");
  const { bytes, mediaType } = successful(url, await env.guard.request(url, limits));
  if (!env.scan) return { bytes, mediaType };
  const [part] = await scanned(env, "incoming", owner, [{ raw: bytes.toString("base64"), mediaType }]);
  if (part?.raw === undefined) throw new ErrandError("INVALID_CONTENT", "For a download, scan must return a raw part.");
  return { bytes: Buffer.from(part.raw, "base64"), mediaType: part.mediaType ?? mediaType };
}

export async function open(
  env: FeatureEnvironment,
  owner: Reader,
  source: unknown,
  given: unknown,
  ended: AbortSignal,
): Promise<OpenedFile> {
  const { signal = ended, maxBytes = env.limits.fileBytes, ...rest } = option.parse(optionsSchema, given, "open");
  const limits = { ...rest, maxBytes, signal: AbortSignal.any([signal, ended]) };
  const local = await env.files.openLocal(source, owner);
  if (local) return checked(local, limits);
  const url = urlIn(source, "open");
  const closed = new AbortController();
  const request = { ...limits, signal: AbortSignal.any([limits.signal, closed.signal]) };
  const { body, mediaType, size } = successful(url, await env.guard.open(url, request));
  if (!env.scan)
    return checked({ stream: streamOf(body).once("close", () => closed.abort()), mediaType, size }, limits);
  // The agent may read nothing before `scan` has seen all of it, so it goes through the file store.
  const file = await env.files.put(body, { caller: owner.caller, mediaType, size, signal: limits.signal });
  const [part] = await scanned(env, "incoming", owner, [referenceTo(file)]);
  const accepted = await env.files.openLocal(part);
  if (!accepted) throw new ErrandError("INVALID_CONTENT", "For a file, scan must return its part or a raw part.");
  const hold = setInterval(() => env.files.store.hold(file.id).catch(() => {}), HOLD_AGAIN_MS).unref();
  accepted.stream.once("close", () => {
    clearInterval(hold);
    env.files.store.release(file.id).catch(() => {});
  });
  return checked(accepted, limits);
}

function urlIn(source: unknown, method: string): string {
  const url = isObject(source) ? source.url : source;
  if (typeof url === "string" && URL.canParse(url)) return url;
  throw new ErrandError("INVALID_OPTIONS", `${method} takes an absolute URL, or a part that has a url or raw bytes.`);
}

function successful<Response extends { status: number }>(url: string, response: Response): Response {
  if (response.status < 300) return response;
  throw new ErrandError("OUTBOUND_FAILED", `${new URL(url).origin} answered the download with ${response.status}.`);
}

/** The options apply to a file that needs no request too. */
function checked(
  file: OpenedFile,
  { maxBytes, mediaTypes, signal }: { maxBytes: number; mediaTypes?: string[]; signal: AbortSignal },
): OpenedFile {
  addAbortSignal(signal, file.stream);
  if ((file.size ?? 0) > maxBytes) {
    throw new ErrandError("OUTBOUND_REFUSED", `The file is over the limit of ${maxBytes} bytes (maxBytes).`);
  }
  if (mediaTypes && !mediaTypes.some((type) => overlaps(type, file.mediaType))) {
    const message = `The file is of type ${quote(file.mediaType)}, and not one of ${mediaTypes.join(", ")}.`;
    throw new ErrandError("OUTBOUND_REFUSED", message);
  }
  return file;
}

export async function link(env: FeatureEnvironment, part: Part, requestOrigin: string | undefined): Promise<Part> {
  const { parts } = await env.files.links.linked({ parts: [part] }, () => env.siteUrl(requestOrigin));
  return parts[0] as Part;
}
