/** Streams an agent's stored file to the browser, which may lack the workbench's TLS options and cannot check a hash. */
import contentDisposition from "content-disposition";
import { readCard } from "../card/read.ts";
import { type OpenedFile, open } from "../client/files/open.ts";
import { Tap } from "../client/tap.ts";
import { newSecret } from "./access.ts";
import type { DownloadRequest } from "./api.ts";
import type { Outbound } from "./outbound.ts";

const TICKET_MS = 60_000;

export class Downloads {
  readonly #outbound: Outbound;
  readonly #waiting = new Map<string, OpenedFile & { name: string; stop: AbortController }>();

  constructor(outbound: Outbound) {
    this.#outbound = outbound;
  }

  /**
   * Opens the file, so that the app can report an expired link, and resolves to a ticket that works once. A browser's
   * download cannot carry the app's token.
   */
  async prepare({ card, part }: DownloadRequest): Promise<string> {
    const { settings, platform, network } = this.#outbound;
    const link = { settings, platform, fetch: network.fetch, tap: new Tap(settings), credentialsAt: () => undefined };
    const stop = new AbortController();
    const file = await open({ ...link, card: readCard(card) }, part, 0, stop.signal);
    const ticket = newSecret();
    this.#waiting.set(ticket, { ...file, name: part.filename || "file", stop });
    setTimeout(() => this.#waiting.delete(ticket) && stop.abort(), TICKET_MS).unref();
    return ticket;
  }

  take(ticket: string): Response | undefined {
    const file = this.#waiting.get(ticket);
    if (!file) return undefined;
    this.#waiting.delete(ticket);
    const chunks = withLastChunkDelayed(file.stream);
    const body = new ReadableStream<Uint8Array>({
      async pull(controller) {
        const { done, value } = await chunks.next();
        if (done) controller.close();
        else controller.enqueue(value);
      },
      cancel: () => file.stop.abort(),
    });
    const headers = {
      "content-type": "application/octet-stream",
      "content-length": String(file.size),
      "content-disposition": contentDisposition(file.name),
      "cache-control": "no-store",
    };
    return new Response(body, { headers });
  }
}

/** Keeps the last chunk until the hash has been checked, so that the browser does not finish a wrong file. */
async function* withLastChunkDelayed(chunks: AsyncIterable<Uint8Array>): AsyncGenerator<Uint8Array, void> {
  let held: Uint8Array | undefined;
  for await (const chunk of chunks) {
    if (held) yield held;
    held = chunk;
  }
  if (held) yield held;
}
