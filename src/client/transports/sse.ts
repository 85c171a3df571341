/** Parses server-sent events within a size limit. */
import { createParser, type EventSourceMessage } from "eventsource-parser";
import { tooLarge } from "./transport.ts";

/** An event that the connection's end cuts short is dropped, as SSE prescribes. */
export async function* parseEvents(
  pieces: AsyncIterable<string>,
  url: string,
  maxBytes: number,
): AsyncGenerator<EventSourceMessage> {
  const ready: EventSourceMessage[] = [];
  let oversize = false;
  const parser = createParser({
    maxBufferSize: maxBytes,
    onEvent: (event) => ready.push(event),
    onError: ({ type }) => {
      oversize ||= type === "max-buffer-size-exceeded";
    },
  });
  for await (const piece of pieces) {
    parser.feed(piece);
    for (const event of ready.splice(0)) {
      oversize ||= event.data.length > maxBytes;
      if (event.data.length <= maxBytes) yield event;
      else break;
    }
    if (oversize) throw tooLarge(`An event from ${url}`, maxBytes);
  }
}
