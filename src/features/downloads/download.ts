/** Gets the bytes of a file part, whether they are inline or at a URL. */

import { z } from "zod";
import type { Download } from "../../agent/task-context.ts";
import type { Owner } from "../../engine/records/task.ts";
import { scanned } from "../../engine/scan.ts";
import { ErrandError } from "../../protocol/errors.ts";
import { must } from "../../protocol/fields.ts";
import { isObject, quote } from "../../protocol/json.ts";
import { overlaps } from "../../protocol/media-types.ts";
import * as option from "../../protocol/options.ts";
import type { FeatureEnvironment } from "../environment.ts";

const ANY_BYTES = "application/octet-stream";

const optionsSchema = option
  .object({
    maxBytes: option.count(1).default(25 * 1024 * 1024),
    mediaTypes: z.array(option.name, must("an array of media types")).optional(),
    timeout: option.duration.default(30_000),
    redirects: option.count(0).default(5),
    signal: z.instanceof(AbortSignal, must("an AbortSignal")).optional(),
  })
  .prefault({});

export async function download(
  env: FeatureEnvironment,
  owner: Owner & { taskId?: string },
  source: unknown,
  given: unknown,
  ended: AbortSignal,
): Promise<Download> {
  const { signal = ended, ...limits } = option.parse(optionsSchema, given, "download");
  const { url, raw, mediaType: declared } = isObject(source) ? source : { url: source };
  if (typeof raw === "string") {
    const file = { bytes: Buffer.from(raw, "base64"), mediaType: typeof declared === "string" ? declared : ANY_BYTES };
    return checkInline(file, limits);
  }
  if (typeof url !== "string" || !URL.canParse(url)) {
    throw new ErrandError("INVALID_OPTIONS", "download takes an absolute URL, or a part that has a url or raw bytes.");
  }
  const response = await env.guard.request(url, { ...limits, signal: AbortSignal.any([signal, ended]) });
  if (response.status >= 300) {
    throw new ErrandError("OUTBOUND_FAILED", `${new URL(url).origin} answered the download with ${response.status}.`);
  }
  const { bytes, mediaType } = response;
  if (!env.scan) return { bytes, mediaType };
  const [part] = await scanned(env, "incoming", owner, [{ raw: bytes.toString("base64"), mediaType }]);
  if (part?.raw === undefined) throw new ErrandError("INVALID_CONTENT", "For a download, scan must return a raw part.");
  return { bytes: Buffer.from(part.raw, "base64"), mediaType: part.mediaType ?? mediaType };
}

/** The limits apply to inline bytes too. */
function checkInline(file: Download, { maxBytes, mediaTypes }: { maxBytes: number; mediaTypes?: string[] }): Download {
  if (file.bytes.length > maxBytes) {
    throw new ErrandError("OUTBOUND_REFUSED", `The file is over the limit of ${maxBytes} bytes (maxBytes).`);
  }
  if (mediaTypes && !mediaTypes.some((type) => overlaps(type, file.mediaType))) {
    const message = `The file is of type ${quote(file.mediaType)}, and not one of ${mediaTypes.join(", ")}.`;
    throw new ErrandError("OUTBOUND_REFUSED", message);
  }
  return file;
}
