/** Splits a body into JSON values by what it holds, whatever its Content-Type says. */
import { tryParseJson } from "../../protocol/json.ts";
import type { HttpResponse } from "../transports/http.ts";
import { parseEvents } from "../transports/sse.ts";
import { tooLarge } from "../transports/transport.ts";

/** One event of a stream, or a whole body. */
export interface Payload {
  text: string;
  /** `undefined` if the text is not JSON. */
  json: unknown;
  /** The id and the name of an SSE event. */
  id?: string;
  event?: string;
  isEvent: boolean;
}

const RECORD_SEPARATOR = "\u001e";
const SSE_START = /^\s*(data|event|id|retry)?:/;
const SNIFF_LENGTH = "retry:".length;

export async function* payloadsOf(response: HttpResponse, streams: boolean, maxBytes: number): AsyncGenerator<Payload> {
  const oversize = tooLarge(`The response from ${response.url}`, maxBytes);
  const isLabelledSse = response.type === "text/event-stream";
  const isEndless = isLabelledSse || (streams && response.type !== "application/json");
  const source = isEndless ? response.pieces(Infinity) : response.pieces(maxBytes, oversize);
  try {
    let start = "";
    while (start.length < SNIFF_LENGTH) {
      const { value, done } = await source.next();
      if (done) break;
      start = (start + value).trimStart();
    }
    const pieces = (async function* (): AsyncGenerator<string> {
      yield start;
      yield* source;
    })();
    const isJson = start.startsWith("{") || start.startsWith("[") || start.startsWith(RECORD_SEPARATOR);
    if (SSE_START.test(start) || (isLabelledSse && !isJson && response.status < 300))
      yield* events(pieces, response.url, maxBytes);
    else yield* records(pieces, maxBytes, oversize);
  } finally {
    await source.return(undefined);
  }
}

/** Server-sent events, also if the blank line after an event is missing. */
async function* events(pieces: AsyncIterable<string>, url: string, maxBytes: number): AsyncGenerator<Payload> {
  let closed = false;
  const terminated = (async function* (): AsyncGenerator<string> {
    yield* pieces;
    closed = true;
    yield "\n\n";
  })();
  for await (const { id, event, data } of parseEvents(terminated, url, maxBytes)) {
    const whole = payloadOf(data, true);
    const lines = whole.json === undefined ? data.split("\n").map((line) => payloadOf(line, true)) : [];
    const payloads = lines[0]?.json === undefined ? [whole] : lines;
    // The close may have cut the last event short.
    if (closed && event !== "error" && payloads.at(-1)?.json === undefined) payloads.pop();
    for (const payload of payloads) yield { ...payload, event, id: (payloads.length === 1 && id) || undefined };
  }
}

/** One value on each line or between record separators (RFC 7464), or else the whole body as one. */
async function* records(pieces: AsyncIterable<string>, maxBytes: number, oversize: Error): AsyncGenerator<Payload> {
  let pending = "";
  let count = 0;
  let isOneValue = false;
  for await (const piece of pieces) {
    const [first = "", ...rest] = isOneValue ? [piece] : piece.replaceAll(RECORD_SEPARATOR, "\n").split("\n");
    pending += first;
    for (const next of rest) {
      if (!isOneValue && pending.trim() !== "") {
        const payload = payloadOf(pending, count > 0);
        isOneValue = count === 0 && payload.json === undefined;
        if (!isOneValue) {
          count++;
          yield payload;
        }
      }
      pending = isOneValue ? `${pending}\n${next}` : next;
    }
    if (pending.length > maxBytes) throw oversize;
  }
  if (count === 0 || pending.trim() !== "") yield payloadOf(pending, count > 0);
}

/** Some servers format an event themselves, and their framework adds `data:` or encodes the JSON again. */
function payloadOf(text: string, isEvent: boolean): Payload {
  const json = tryParseJson(text.replace(/^data: ?/, ""));
  return { text, json: typeof json === "string" ? (tryParseJson(json) ?? json) : json, isEvent };
}
