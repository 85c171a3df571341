import { invalidOptions } from "../../protocol/errors.ts";
import { isObject } from "../../protocol/json.ts";

/**
 * The bytes of an upload. `stream` is called for each attempt, and must start from the first byte. For a stream that
 * can be read only once, return the same object each time: the upload is then not retried.
 *
 * @example
 * ```ts
 * const source: UploadSource = { stream: () => createReadStream("video.mp4") };
 * ```
 */
export type UploadSource = Blob | Uint8Array | { size?: number; stream(): AsyncIterable<Uint8Array> };

export interface Source {
  size?: number;
  stream(): AsyncIterable<Uint8Array>;
}

/** Progress, and with it the idle timeout, advances in steps of at most this size. */
const MAX_CHUNK_BYTES = 256 * 1024;

export function sourceOf(given: UploadSource): Source {
  if (given instanceof Uint8Array) return { size: given.byteLength, stream: () => once(given) };
  if (isObject(given as unknown) && typeof given.stream === "function") return given as Source;
  throw invalidOptions("The upload needs a Blob, a Uint8Array, or an object with a stream() method.");
}

export async function* once(bytes: Uint8Array): AsyncGenerator<Uint8Array> {
  yield bytes;
}

/** Reads a source's stream in small chunks. Throws if it is not of the stated size. */
export async function* chunksOf(stream: AsyncIterable<Uint8Array>, size?: number): AsyncGenerator<Uint8Array, void> {
  const changed = (): Error =>
    invalidOptions(`The file to upload is not ${size} bytes long, as stated. Do not change it during the upload.`);
  let bytes = 0;
  for await (const chunk of stream) {
    if (!(chunk instanceof Uint8Array)) throw invalidOptions("The stream to upload must give bytes, not text.");
    bytes += chunk.byteLength;
    if (size !== undefined && bytes > size) throw changed();
    for (let at = 0; at < chunk.byteLength; at += MAX_CHUNK_BYTES) yield chunk.subarray(at, at + MAX_CHUNK_BYTES);
  }
  if (size !== undefined && bytes < size) throw changed();
}

export function fromBase64(raw: string): Uint8Array {
  const binary = atob(raw.replaceAll("-", "+").replaceAll("_", "/"));
  const bytes = new Uint8Array(binary.length);
  for (let at = 0; at < binary.length; at++) bytes[at] = binary.charCodeAt(at);
  return bytes;
}
