import type { ServerResponse } from "node:http";
import { pipeline } from "node:stream/promises";

/** A response's body that is read as the caller takes it. */
export class FileBody {
  readonly #chunks: AsyncGenerator<Buffer>;
  #first: IteratorResult<Buffer> | undefined;

  private constructor(chunks: AsyncGenerator<Buffer>, first: IteratorResult<Buffer>) {
    this.#chunks = chunks;
    this.#first = first;
  }

  /** Reads the first chunk, so that a store which fails gets an error status, and not a cut response. */
  static async begin(chunks: AsyncGenerator<Buffer>): Promise<FileBody> {
    return new FileBody(chunks, await chunks.next());
  }

  /** A later failure cuts the connection, which the caller notices by the length. */
  writeTo(response: ServerResponse): void {
    const chunks = { [Symbol.asyncIterator]: () => ({ next: () => this.#next() }) };
    pipeline(chunks, response)
      .finally(() => this.#chunks.return(undefined))
      .catch(() => {});
  }

  toWebStream(): ReadableStream<Uint8Array> {
    return new ReadableStream({
      pull: async (controller) => {
        const { done, value } = await this.#next();
        if (done) controller.close();
        else controller.enqueue(value);
      },
      cancel: async () => void (await this.#chunks.return(undefined)),
    });
  }

  async #next(): Promise<IteratorResult<Buffer>> {
    const first = this.#first;
    this.#first = undefined;
    return first ?? this.#chunks.next();
  }
}
