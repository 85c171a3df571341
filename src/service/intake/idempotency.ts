import { hash } from "node:crypto";
import type { Owner } from "../../engine/records/task.ts";
import type { IdempotencyRecord } from "../../engine/storage.ts";
import { readLink } from "../../features/files/file-links.ts";
import { principalOf } from "../../protocol/caller.ts";
import { factsOf } from "../../protocol/files.ts";
import { sortKeys } from "../../protocol/json.ts";
import type { Message, Part } from "../../protocol/types.ts";

const WINDOW_MS = 24 * 3_600_000;

/** A stored file counts by the hash in its metadata, because each upload and each read gives it another link. */
function fieldsOf(part: Part): unknown[] {
  const { text, raw, url, data, filename, mediaType, metadata } = part;
  return [text, raw, url && factsOf(part) && readLink(url) ? "" : url, data, filename, mediaType, metadata];
}

/** Two messages with the same key are one request. The key's algorithm is part of the stored format. */
export function idempotencyRecordFor({ agent, caller }: Owner, message: Message, now: number): IdempotencyRecord {
  const { messageId, taskId, contextId, parts } = message;
  const request = [agent, caller.tenant, principalOf(caller), messageId, taskId, contextId, parts.map(fieldsOf)];
  // Bindings do not keep the order of keys. A replacer takes JSON off its fast path, and most messages hold no object.
  const identity = JSON.stringify(request, parts.some(({ data, metadata }) => data || metadata) ? sortKeys : undefined);
  return { key: hash("sha256", identity, "base64url"), now, expiresAt: now + WINDOW_MS };
}
