/** The files of `--file`. Each goes into the message, or is streamed to the agent's upload route if it is too large. */
import { createReadStream } from "node:fs";
import { stat } from "node:fs/promises";
import { addAbortSignal } from "node:stream";
import type { Client } from "../../client/client.ts";
import { chooseUploads, jsonBytes } from "../../client/files/fit.ts";
import type { UploadSource } from "../../client/files/source.ts";
import { invalidOptions } from "../../protocol/errors.ts";
import { uploadsOf } from "../../protocol/files.ts";
import { compact, quote } from "../../protocol/json.ts";
import type { Part } from "../../protocol/types.ts";
import { describeTransfer } from "./progress.ts";
import type { Screen } from "./screen.ts";

export const STDIN = "-";
/** A request is one string in memory, and base64 makes it a third longer. */
const MAX_INLINE_BYTES = 256 * 2 ** 20;

export function nameOf(path: string): string {
  return path === STDIN ? "stdin" : quote(path);
}

/** A file, a pipe or stdin. It is read lazily, so a large one is never whole in memory. */
export class Attachment {
  readonly fields: Pick<Part, "filename" | "mediaType">;
  readonly #path: string;
  readonly #signal: AbortSignal;
  readonly #rest: AsyncGenerator<Buffer, void>;
  readonly #head: Buffer[] = [];
  #headBytes = 0;
  #isWhole = false;
  /** Known for a file on disk, which can also be read again. */
  #diskBytes: number | undefined;

  constructor(path: string, signal: AbortSignal, fields: Attachment["fields"] = {}) {
    this.fields = fields;
    this.#path = path;
    this.#signal = signal;
    this.#rest = this.#read();
  }

  /** Reads the start, so that a file that cannot be read is reported before the agent is called. */
  async begin(): Promise<this> {
    await this.#readPast(2 ** 16);
    const stats = this.#path === STDIN ? undefined : await stat(this.#path).catch(() => undefined);
    // The files in /proc state a size of 0.
    if (stats?.isFile() && stats.size >= this.#headBytes) this.#diskBytes = stats.size;
    return this;
  }

  /** The size. For a pipe that is longer than `limit`, any number above that. */
  async measure(limit: number): Promise<number> {
    if (this.#diskBytes === undefined) await this.#readPast(limit);
    return this.#diskBytes ?? this.#headBytes;
  }

  async bytes(): Promise<Buffer> {
    if ((await this.measure(MAX_INLINE_BYTES)) <= MAX_INLINE_BYTES) await this.#readPast(MAX_INLINE_BYTES);
    if (this.#isWhole) return Buffer.concat(this.#head);
    const why = `it is over ${MAX_INLINE_BYTES / 2 ** 20} MiB. Give --file its URL instead`;
    throw invalidOptions(`Cannot read ${nameOf(this.#path)}: ${why}.`);
  }

  source(): UploadSource {
    if (this.#isWhole) return Buffer.concat(this.#head);
    if (this.#diskBytes !== undefined) return { size: this.#diskBytes, stream: () => this.#read() };
    const stream = this.#headAndRest();
    return { stream: () => stream };
  }

  close(): void {
    this.#rest.return().catch(() => {});
  }

  async *#headAndRest(): AsyncGenerator<Buffer> {
    yield* this.#head.splice(0);
    yield* this.#rest;
  }

  async #readPast(limit: number): Promise<void> {
    while (!this.#isWhole && this.#headBytes <= limit) {
      const { done, value } = await this.#rest.next();
      this.#isWhole = done === true;
      if (done) return;
      this.#head.push(value);
      this.#headBytes += value.length;
    }
  }

  async *#read(): AsyncGenerator<Buffer, void> {
    try {
      yield* addAbortSignal(this.#signal, this.#path === STDIN ? process.stdin : createReadStream(this.#path));
    } catch (error) {
      throw invalidOptions(`Cannot read ${nameOf(this.#path)}: ${(error as Error).message}.`);
    }
  }
}

/** Turns each attachment into a `raw` part, or uploads it. */
export async function attach(
  items: readonly (Part | Attachment)[],
  client: Client,
  screen: Screen,
  signal: AbortSignal,
): Promise<Part[]> {
  const route = uploadsOf(client.card);
  let uploads: number[] = [];
  if (route) {
    const requestBytes = Math.min(route.requestBytes, MAX_INLINE_BYTES);
    const lengths: number[] = [];
    for (const item of items) {
      lengths.push(item instanceof Attachment ? Math.ceil((await item.measure(requestBytes)) / 3) * 4 : 0);
    }
    const otherBytes = jsonBytes(items.map((item) => (item instanceof Attachment ? item.fields : item)));
    uploads = chooseUploads(lengths, otherBytes, requestBytes);
  }
  const parts: Part[] = [];
  for (const [at, item] of items.entries()) {
    if (!(item instanceof Attachment)) {
      parts.push(item);
    } else if (uploads.includes(at)) {
      const onProgress = (sent: number, total?: number): void =>
        screen.status(describeTransfer("uploading", item.fields.filename ?? "stdin", sent, total));
      parts.push(await client.upload(item.source(), { ...item.fields, onProgress, signal }));
      screen.status("waiting");
    } else {
      parts.push(compact({ raw: (await item.bytes()).toString("base64"), ...item.fields }));
    }
  }
  return parts;
}
