import type { ServerResponse } from "node:http";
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
const HEARTBEAT = ": keep-alive\n\n";

interface SseOptions {
  headers: Record<string, string>;
  heartbeat: number;
  /** The JSON of an event, and of the error that cuts a stream short. */
  data: (event: StreamEvent) => unknown;
  error: (error: unknown) => unknown;
}

export function sseResponse(events: EventStream, options: SseOptions): Reply {
  return { status: 200, headers: { ...HEADERS, ...options.headers }, body: new SseBody(events, options) };
}

/** Reads its events only as fast as the caller takes them, so a slow one just falls behind in the log. */
export class SseBody {
  readonly #events: EventStream;
  readonly #options: SseOptions;
  #timer: NodeJS.Timeout | undefined;
  #gone = false;

  constructor(events: EventStream, options: SseOptions) {
    this.#events = events;
    this.#options = options;
  }

  /** An idle stream takes far less memory this way than as a web stream. */
  writeTo(response: ServerResponse): void {
    const beat = (): void => void (response.writableNeedDrain || response.write(HEARTBEAT));
    const send = (text: string, last: boolean): void => {
      if (last) response.end(text);
      else if (response.write(text)) pull();
      else response.once("drain", pull);
    };
    const pull = (): void => void this.#next(beat, send).catch((error: Error) => response.destroy(error));
    if (response.destroyed) return;
    response.on("close", () => this.#cancel()).flushHeaders();
    pull();
  }

  toWebStream(): ReadableStream<Uint8Array> {
    return new ReadableStream<Uint8Array>({
      pull: (controller) => {
        const beat = (): void => void (controller.desiredSize && controller.enqueue(Buffer.from(HEARTBEAT)));
        return this.#next(beat, (text, last) => {
          if (text) controller.enqueue(Buffer.from(text));
          if (last) controller.close();
        });
      },
      cancel: () => this.#cancel(),
    });
  }

  /** Calls `beat` for as long as it waits, and then `send`, unless the caller has gone. */
  async #next(beat: () => void, send: (text: string, last: boolean) => void): Promise<void> {
    const { heartbeat, data, error } = this.#options;
    this.#timer = setInterval(beat, heartbeat);
    let text = "";
    let last = true;
    try {
      const page = await this.#events();
      text = page.map((event) => frame(event.seq, data(event))).join("");
      last = page.at(-1)?.final ?? true;
    } catch (thrown) {
      if (!this.#gone) text = `event: error\n${frame(undefined, error(thrown))}`;
    }
    clearInterval(this.#timer);
    if (!this.#gone) send(text, last);
  }

  #cancel(): void {
    this.#gone = true;
    clearInterval(this.#timer);
  }
}

function frame(id: number | undefined, data: unknown): string {
  return `${id === undefined ? "" : `id: ${id}\n`}data: ${JSON.stringify(data)}\n\n`;
}
