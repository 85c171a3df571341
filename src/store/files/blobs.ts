/** Where the bytes of files are: a folder, PostgreSQL or S3. The table `files` says which of them are whole and in use. */

export interface Blobs {
  /** For the log. */
  readonly name: string;
  /** Resolves once all of it is on disk. After a failure, `delete` removes what is left. */
  write(id: string, chunks: AsyncIterable<Buffer>): Promise<void>;
  /** The bytes from `start` up to `end`, which is greater. Throws `MissingBlob` if there is no such blob. */
  read(id: string, start: number, end: number): AsyncIterable<Buffer>;
  /** Also removes a write that was cut off. A missing blob is no error. */
  delete(id: string): Promise<void>;
  close?(): void;
}

export class MissingBlob extends Error {
  constructor() {
    super("its bytes are missing");
  }
}

/** For a store that is in memory itself. */
export class MemoryBlobs implements Blobs {
  readonly name = "memory";
  readonly #blobs = new Map<string, Buffer>();

  async write(id: string, chunks: AsyncIterable<Buffer>): Promise<void> {
    const all: Buffer[] = [];
    for await (const chunk of chunks) all.push(chunk);
    this.#blobs.set(id, Buffer.concat(all));
  }

  async *read(id: string, start: number, end: number): AsyncGenerator<Buffer> {
    const blob = this.#blobs.get(id);
    if (!blob) throw new MissingBlob();
    yield Buffer.from(blob.subarray(start, end));
  }

  async delete(id: string): Promise<void> {
    this.#blobs.delete(id);
  }
}
