/** A stored file, for whoever has its link. */
import contentDisposition from "content-disposition";
import parseRange from "range-parser";
import { hasExpired, readLink } from "../../features/files/file-links.ts";
import type { Files } from "../../features/files/files.ts";
import { A2AError } from "../../protocol/errors.ts";
import { type Exchange, type HttpContext, jsonResponse, type Reply } from "./exchange.ts";
import { FileBody } from "./file-body.ts";

/** Whatever its type, a browser saves it, and never runs it as a page of this origin. */
const HEADERS = {
  "accept-ranges": "bytes",
  "cache-control": "private, no-cache, no-transform",
  "content-security-policy": "default-src 'none'; sandbox",
  "referrer-policy": "no-referrer",
  "x-content-type-options": "nosniff",
};

export async function handleDownload(
  { service, files, now }: HttpContext & { files: Files; now: () => number },
  exchange: Exchange,
): Promise<Reply> {
  const { request, url, headers } = exchange;
  const link = readLink(url.href);
  const caller = link?.isUpload ? await service.admit(exchange) : undefined;
  if (!link || !(await files.links.isSigned(link, caller))) {
    const whose = link?.isUpload ? ", or is another caller's upload" : "";
    throw new A2AError(
      "PERMISSION_DENIED",
      `The link was altered or cut short${whose}. Use it exactly as it was given.`,
    );
  }
  if (hasExpired(link, now())) {
    const fix = link.isUpload ? "Upload the file again" : "Read the task again for a new one";
    throw new A2AError("PERMISSION_DENIED", `The link has expired. ${fix}.`);
  }
  const file = await files.store.find(link.id);
  if (!file) throw new A2AError("TASK_NOT_FOUND", "The file has been deleted, with the last task that had it.");

  const etag = `"${file.sha256}"`;
  const common = { ...HEADERS, etag };
  const unless = headers.get("if-none-match");
  if (unless === "*" || unless?.includes(etag)) return { status: 304, headers: common, body: null };
  const asked = (headers.get("if-range") ?? etag) === etag ? headers.get("range") : null;
  const ranges = asked?.startsWith("bytes=") ? parseRange(file.size, asked, { combine: true }) : undefined;
  if (ranges === -1) {
    const error = { code: 416, status: "OUT_OF_RANGE", message: `The range is outside the file's ${file.size} bytes.` };
    return jsonResponse({ error }, 416, { ...common, "content-range": `bytes */${file.size}` });
  }
  // Several ranges get the whole file, as HTTP allows.
  const [range] = Array.isArray(ranges) && ranges.length === 1 ? ranges : [];
  const [start, end] = range ? [range.start, range.end + 1] : [0, file.size];
  return {
    status: range ? 206 : 200,
    headers: {
      ...common,
      ...(range && { "content-range": `bytes ${start}-${end - 1}/${file.size}` }),
      "content-disposition": contentDisposition(file.filename, { fallback: file.filename?.replace(/[^ -~]/g, "_") }),
      "content-length": String(end - start),
      "content-type": file.mediaType,
    },
    body: request.method === "HEAD" ? null : await FileBody.begin(files.store.read(file, start, end)),
  };
}
