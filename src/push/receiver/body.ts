import { describeIssues } from "../../protocol/fields.ts";
import { findNonJson, isObject } from "../../protocol/json.ts";
import { RESPONSES } from "../../protocol/responses.ts";
import type { StreamResponse } from "../../protocol/types.ts";
import { fromV03Result } from "../../protocol/v03/calls.ts";
import type { Incoming } from "./http.ts";
import { Refusal } from "./refusal.ts";

const MAX_DEPTH = 256;
const MAX_DISCARDED_BYTES = 4 * 1024 * 1024;
const utf8 = new TextDecoder("utf-8", { fatal: true });

/**
 * Reads the body. Bytes over the limit are read and discarded: some hosts close a connection whose request was not
 * read, and the sender retries on that connection without the content.
 */
export async function readBody(request: Incoming, maxBytes: number): Promise<Uint8Array> {
  const chunks: Uint8Array[] = [];
  let length = 0;
  try {
    for await (const chunk of request.body()) {
      length += chunk.byteLength;
      if (length <= maxBytes) chunks.push(chunk);
      else if (length > maxBytes + MAX_DISCARDED_BYTES) break;
    }
  } catch (cause) {
    throw new Refusal("malformed", "The body was cut off, or had been read before the receiver got it.", { cause });
  }
  if (length > maxBytes) throw new Refusal("too-large", `The body is over ${maxBytes} bytes (maxBodyBytes).`);
  return Buffer.concat(chunks);
}

export function parseEvent(body: Uint8Array): StreamResponse {
  const json = parseJson(body);
  if (findNonJson(json, MAX_DEPTH)?.description.startsWith("nests")) {
    throw new Refusal("too-large", `The body nests deeper than ${MAX_DEPTH} levels.`);
  }
  // 1.0 wraps its event in a field that names the kind, and 0.3 sends it bare.
  const isBare = isObject(json) && ("kind" in json || "status" in json);
  const checked = RESPONSES.SubscribeToTask.safeParse(isBare ? fromV03Result("SubscribeToTask", json) : json);
  if (checked.success) return checked.data;
  throw new Refusal("malformed", `The body is not an A2A event: ${describeIssues(checked.error)}.`);
}

function parseJson(body: Uint8Array): unknown {
  try {
    return JSON.parse(utf8.decode(body));
  } catch {
    throw new Refusal("malformed", "The body is not JSON in UTF-8.");
  }
}

export function taskIdOf({ task, statusUpdate, artifactUpdate, message }: StreamResponse): string | undefined {
  return task?.id ?? (statusUpdate ?? artifactUpdate ?? message)?.taskId;
}
