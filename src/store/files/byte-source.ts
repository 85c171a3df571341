export type ByteSource = AsyncIterable<Uint8Array> | Iterable<Uint8Array>;

const CHUNK_BYTES = 512 * 1024;

/** Copies the source into chunks of one size, because it may reuse its buffer or give a byte at a time. */
export async function* inChunks(source: ByteSource): AsyncGenerator<Buffer> {
  let chunk: Buffer | undefined;
  let filled = 0;
  for await (const piece of source) {
    for (let at = 0; at < piece.length; ) {
      chunk ??= Buffer.allocUnsafe(CHUNK_BYTES);
      const some = piece.subarray(at, at + CHUNK_BYTES - filled);
      chunk.set(some, filled);
      at += some.length;
      filled += some.length;
      if (filled < CHUNK_BYTES) continue;
      yield chunk;
      [chunk, filled] = [undefined, 0];
    }
  }
  if (chunk) yield chunk.subarray(0, filled);
}

/** Throws at the abort, even if the source has stalled and ignores the signal. */
export async function* untilAborted(source: ByteSource, signal: AbortSignal): AsyncGenerator<Uint8Array> {
  const pieces = (async function* () {
    yield* source;
  })();
  let interrupt = (_reason: unknown): void => {};
  const onAbort = (): void => interrupt(signal.reason);
  signal.addEventListener("abort", onAbort);
  try {
    for (;;) {
      signal.throwIfAborted();
      const { done, value } = await new Promise<IteratorResult<Uint8Array>>((resolve, reject) => {
        interrupt = reject;
        pieces.next().then(resolve, reject);
      });
      if (done) return;
      yield value;
    }
  } finally {
    signal.removeEventListener("abort", onAbort);
    pieces.return().catch(() => {});
  }
}
