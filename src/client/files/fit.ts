/** Makes a message fit into one request, by uploading its `raw` parts. */
import { uploadsOf } from "../../protocol/files.ts";
import { compact } from "../../protocol/json.ts";
import type { Message, Part } from "../../protocol/types.ts";
import type { UploadProgress } from "../options.ts";
import type { FileLink } from "./link.ts";
import { fromBase64 } from "./source.ts";
import { upload } from "./upload.ts";

/** Room for the rest of a request: the binding's envelope, the ids and the configuration. */
const ENVELOPE_BYTES = 4096;

/** The indexes of the files to upload, the largest first, so that what stays inline fits into a request. */
export function chooseUploads(base64Lengths: readonly number[], otherBytes: number, requestBytes: number): number[] {
  let total = base64Lengths.reduce((sum, length) => sum + length, otherBytes + ENVELOPE_BYTES);
  const chosen: number[] = [];
  for (const [at, length] of [...base64Lengths.entries()].sort((a, b) => b[1] - a[1])) {
    if (total <= requestBytes || length === 0) break;
    chosen.push(at);
    // A link takes some room too.
    total -= length - 512;
  }
  return chosen;
}

export function jsonBytes(value: unknown): number {
  return new TextEncoder().encode(JSON.stringify(value)).length;
}

/** Returns the message itself if it fits, or if the agent takes no uploads. */
export async function fitMessage(
  link: FileLink | undefined,
  message: Message,
  signal: AbortSignal,
  onUpload?: (progress: UploadProgress) => void,
): Promise<Message> {
  const route = link && uploadsOf(link.card);
  if (!route || !message.parts.some(({ raw }) => raw)) return message;
  const parts = [...message.parts];
  const otherBytes = jsonBytes({ ...message, parts: parts.map(({ raw: _, ...rest }) => rest) });
  const lengths = parts.map(({ raw = "" }) => raw.length);
  for (const at of chooseUploads(lengths, otherBytes, route.requestBytes)) {
    const { raw = "", filename, mediaType, metadata } = parts[at] as Part;
    const bytes = fromBase64(raw);
    const onProgress = (sent: number): void => onUpload?.(compact({ filename, sent, total: bytes.length }));
    const stored = await upload(link, bytes, { filename, mediaType, onProgress, signal });
    parts[at] = { ...stored, metadata: { ...metadata, ...stored.metadata } };
  }
  return { ...message, parts };
}
