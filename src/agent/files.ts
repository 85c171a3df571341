import type { Readable } from "node:stream";
import type { Duration } from "../protocol/duration.ts";

/**
 * @example { maxBytes: 1_000_000, mediaTypes: ["image/*"], timeout: "10s", redirects: 0, signal: controller.signal }
 */
export interface DownloadOptions {
  /** Default 25 MiB for `download`, and `limits.fileBytes` for `open`. */
  maxBytes?: number;
  /** The media types to accept. Default any. */
  mediaTypes?: readonly string[];
  /** For the whole of a `download`. For `open`, how long a server may be silent. Default 30 s. */
  timeout?: Duration;
  /** How many redirects to follow. Default 5. */
  redirects?: number;
  signal?: AbortSignal;
}

export interface Download {
  bytes: Buffer;
  mediaType: string;
}

export interface OpenedFile {
  stream: Readable;
  mediaType: string;
  /** In bytes. Absent if the server at a URL does not say. */
  size?: number;
}

/** Bytes, or chunks of bytes or text: a Node stream, a web stream or a generator. */
export type FileSource =
  | Uint8Array
  | ArrayBuffer
  | Blob
  | AsyncIterable<Uint8Array | string>
  | Generator<Uint8Array | string>
  | readonly (Uint8Array | string)[];
