/** Takes one file as a request's body, and answers with its part. */
import type { Uploads } from "../../features/files/uploads.ts";
import type { Caller } from "../../protocol/caller.ts";
import { A2AError } from "../../protocol/errors.ts";
import { essence } from "../../protocol/media-types.ts";
import { type Exchange, jsonResponse, type Reply } from "./exchange.ts";
import { allowSlowRequest } from "./slow-requests.ts";

/** Clients send these when they do not know the type, so the name decides. */
const UNKNOWN_TYPES = ["", "application/octet-stream", "application/x-www-form-urlencoded"];

export async function handleUpload(uploads: Uploads, caller: Caller, exchange: Exchange, site: string): Promise<Reply> {
  const { url, headers, incoming } = exchange;
  const type = headers.get("content-type") ?? "";
  // A page on another origin can post a body without asking, but not with this header.
  if (headers.has("origin") && !headers.has("a2a-version"))
    throw new A2AError("INVALID_REQUEST", 'An upload from a browser needs the header "A2A-Version: 1.0".');
  if (essence(type) === "multipart/form-data" || (headers.get("content-encoding") ?? "identity") !== "identity") {
    const message = "Send the file's own bytes as the body, with no form and no encoding, as curl --data-binary does.";
    throw new A2AError("CONTENT_TYPE_NOT_SUPPORTED", message);
  }
  if (incoming?.readableDidRead) {
    const message = "A body parser in front of Errand has read the file. Send it as application/octet-stream.";
    throw new A2AError("CONTENT_TYPE_NOT_SUPPORTED", message);
  }
  const length = headers.get("content-length");
  const digest = /\bsha-256=:([^:]*):/i.exec(headers.get("content-digest") ?? headers.get("repr-digest") ?? "")?.[1];
  const query = Object.fromEntries(url.searchParams);
  const upload = {
    filename: query.name ?? query.filename,
    mediaType: query.mediaType ?? (UNKNOWN_TYPES.includes(essence(type)) ? undefined : type),
    size: length === null ? undefined : Number(length),
    sha256: query.sha256?.toLowerCase() ?? (digest && Buffer.from(digest, "base64").toString("hex")),
  };
  const part = await uploads.take(caller, bodyOf(exchange), upload, site);
  return jsonResponse(part, 201, { "cache-control": "no-store" });
}

/** Leaving the loop early does not destroy the request, which would close the socket before a refusal is sent. */
async function* bodyOf({ request, incoming }: Exchange): AsyncGenerator<Uint8Array> {
  if (incoming) allowSlowRequest(incoming);
  try {
    yield* incoming?.iterator({ destroyOnReturn: false }) ?? request.body?.values({ preventCancel: true }) ?? [];
  } catch {
    throw new A2AError("INVALID_REQUEST", "The upload was cut off before its end, and was not kept. Send it again.");
  }
}
