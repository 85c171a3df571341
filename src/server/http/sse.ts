import type { EventStream, StreamEvent } from "../../runtime/reader.ts";
import type { Reply } from "./exchange.ts";

const HEADERS = {
  "content-type": "text/event-stream",
  // These keep proxies from compressing the stream or filling a buffer with it, and the Node adapter from
  // waiting to see whether it is short enough to be given a length.
  "transfer-encoding": "chunked",
  "cache-control": "no-cache, no-transform",
  "x-accel-buffering": "no",
};

export interface SseOptions {
  headers: Record<string, string>;
  heartbeat: number;
  /** The JSON of an event, and of the error that cuts a stream short. */
  data: (event: StreamEvent) => unknown;
  error: (error: unknown) => unknown;
}

/** Reads from `events` only as fast as the caller takes them, so a slow one just falls behind in the log. */
export function sseResponse(events: EventStream, { headers, heartbeat, data, error }: SseOptions): Reply {
  const encoder = new TextEncoder();
  const frame = (event: StreamEvent): string =>
    `${event.seq === undefined ? "" : `id: ${event.seq}\n`}data: ${JSON.stringify(data(event))}\n\n`;
  let timer: NodeJS.Timeout | undefined;
  let cancelled = false;

  const body = new ReadableStream<Uint8Array>({
    async pull(controller) {
      timer = setInterval(() => {
        if (controller.desiredSize) controller.enqueue(encoder.encode(": keep-alive\n\n"));
      }, heartbeat);
      let text: string;
      let last = true;
      try {
        const page = await events();
        text = page.map(frame).join("");
        last = page.at(-1)?.final ?? true;
      } catch (thrown) {
        text = cancelled ? "" : `event: error\ndata: ${JSON.stringify(error(thrown))}\n\n`;
      }
      clearInterval(timer);
      if (cancelled) return;
      if (text) controller.enqueue(encoder.encode(text));
      if (last) controller.close();
    },
    cancel() {
      cancelled = true;
      clearInterval(timer);
    },
  });
  return { status: 200, headers: { ...HEADERS, ...headers }, body };
}
