import { randomUUID } from "node:crypto";
import type { ServerResponse } from "node:http";
import type { EventStream, StreamEvent } from "../../engine/read/follow.ts";
import { appendedText } from "../../engine/records/event.ts";
import type { RequestMemory } from "../request-memory.ts";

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
  /** It is closed when the last event has been sent, or the caller has gone. */
  memory?: RequestMemory;
}

export function sseResponse(
  events: EventStream,
  options: SseOptions,
): { status: number; headers: Record<string, string>; body: SseBody } {
  return { status: 200, headers: { ...HEADERS, ...options.headers }, body: new SseBody(events, options) };
}

/** Reads events only as fast as the caller takes them, so a slow caller falls behind and uses no more memory. */
export class SseBody {
  readonly #events: EventStream;
  readonly #options: SseOptions;
  #timer: NodeJS.Timeout | undefined;
  /** Set while it waits for events. */
  #beat: (() => void) | undefined;
  #gone = false;
  /** The JSON before and after the text, in the chunks of the artifact that is streaming. */
  #template: { artifactId: string; around: string[] } | undefined;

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
          if (!last) return;
          controller.close();
          this.#cancel();
        });
      },
      cancel: () => this.#cancel(),
    });
  }

  /** Waits for the next page, calling `beat` for heartbeats, and then calls `send` unless the caller has gone. */
  async #next(beat: () => void, send: (text: string, last: boolean) => void): Promise<void> {
    const { heartbeat, error } = this.#options;
    this.#beat = beat;
    this.#timer = this.#timer?.refresh() ?? setInterval(() => this.#beat?.(), heartbeat);
    let text = "";
    let last = true;
    try {
      const page = await this.#events();
      text = page.map((event) => frame(event.seq, this.#json(event))).join("");
      last = page.at(-1)?.final ?? true;
    } catch (thrown) {
      if (!this.#gone) text = `event: error\n${frame(undefined, JSON.stringify(error(thrown)))}`;
    }
    this.#options.memory?.sending(text.length);
    this.#beat = undefined;
    if (last || this.#gone) clearInterval(this.#timer);
    if (!this.#gone) send(text, last);
  }

  /** The tokens of a stream differ only in their text, so the rest is serialised once. */
  #json(event: StreamEvent): string {
    const { data } = this.#options;
    const chunk = event.update.artifactUpdate;
    const text = appendedText(event.update);
    if (!chunk || text === undefined) return JSON.stringify(data(event));
    const { artifactId } = chunk.artifact;
    if (this.#template?.artifactId !== artifactId) {
      const marker = randomUUID();
      const update = { artifactUpdate: { ...chunk, artifact: { artifactId, parts: [{ text: marker }] } } };
      this.#template = { artifactId, around: JSON.stringify(data({ ...event, update })).split(`"${marker}"`) };
    }
    const { around } = this.#template;
    return around[0] + JSON.stringify(text) + around[1];
  }

  #cancel(): void {
    this.#gone = true;
    this.#options.memory?.close();
    clearInterval(this.#timer);
  }
}

function frame(id: number | undefined, json: string): string {
  return `${id === undefined ? "" : `id: ${id}\n`}data: ${json}\n\n`;
}
