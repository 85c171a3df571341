import { Readable } from "node:stream";
import type { OpenedFile } from "../../agent/files.ts";
import type { Owner } from "../../engine/records/task.ts";
import type { Caller } from "../../protocol/caller.ts";
import { ErrandError } from "../../protocol/errors.ts";
import { isObject } from "../../protocol/json.ts";
import { describeLimit, formatBytes, type Limits } from "../../protocol/limits.ts";
import type { ByteSource } from "../../store/files/byte-source.ts";
import { isFileOfUser, type StoredFile } from "../../store/files/file-rows.ts";
import type { FileStore, NewFile } from "../../store/files/file-store.ts";
import type { FileLinks } from "./file-links.ts";
import { referredId } from "./references.ts";
import { RefusedFile } from "./refused-file.ts";

export const ANY_BYTES = "application/octet-stream";
export const DEFAULT_LINK_LIFETIME_MS = 3_600_000;

export interface FileRequest extends Omit<NewFile, "onSize"> {
  /** The hash that the file must have, in hex. */
  sha256?: string;
}

/** Who opens a file, and in which task. */
export type Reader = Owner & { taskId?: string };

/** The file store with the server's limits and links. */
export class Files {
  readonly store: FileStore;
  readonly links: FileLinks;
  readonly #limits: Limits;
  readonly #quota: number;

  /** `quota` is the most bytes that one user's files may have together. */
  constructor(store: FileStore, links: FileLinks, limits: Limits, quota = Infinity) {
    this.store = store;
    this.links = links;
    this.#limits = limits;
    this.#quota = quota;
  }

  /** Throws `RefusedFile`, the source's own error, or `UNAVAILABLE`. */
  async put(source: ByteSource, request: FileRequest): Promise<StoredFile> {
    const { caller, size, sha256 } = request;
    const room = await this.#room(caller);
    const onSize = (bytes: number): void => {
      if (bytes > this.#limits.fileBytes)
        throw new RefusedFile("REQUEST_TOO_LARGE", `The file is over ${describeLimit(this.#limits, "fileBytes")}.`);
      if (bytes > room) throw this.#overQuota();
    };
    const onWhole = async (file: StoredFile): Promise<void> => {
      if (size !== undefined && file.size !== size) throw mismatch(`${file.size} bytes`, size);
      if (sha256 !== undefined && file.sha256 !== sha256) throw mismatch(`the SHA-256 ${file.sha256}`, sha256);
      // Other files may have been written meanwhile.
      if ((await this.#room(caller)) < 0) throw this.#overQuota();
      await request.onWhole?.(file);
    };
    onSize(size ?? 0);
    return this.store.put(source, { ...request, onSize, onWhole });
  }

  async get(id: string, reader?: Reader): Promise<StoredFile> {
    const file = await this.store.find(id);
    if (file && (!reader || (await this.#mayRead(reader, file)))) return file;
    throw new ErrandError(
      "FILE_NOT_FOUND",
      "The file is not in the store. It is another caller's, or was deleted with the last task that had it.",
    );
  }

  /**
   * Opens a part that has its bytes or refers to a stored file. Resolves to `undefined` for any other. A `reader` gets
   * only the files of its user and of its task, because a caller may have chosen the reference.
   */
  async openLocal(source: unknown, reader?: Reader): Promise<OpenedFile | undefined> {
    const { url, raw, mediaType: given } = isObject(source) ? source : { url: source };
    const mediaType = typeof given === "string" ? given : undefined;
    if (typeof raw === "string") {
      const bytes = Buffer.from(raw, "base64");
      return { stream: streamOf([bytes]), mediaType: mediaType ?? ANY_BYTES, size: bytes.length };
    }
    const id = typeof url === "string" ? referredId(url) : undefined;
    const file = id === undefined ? undefined : await this.get(id, reader);
    return file && { stream: streamOf(this.store.read(file)), mediaType: mediaType ?? file.mediaType, size: file.size };
  }

  async #mayRead({ caller, taskId }: Reader, file: StoredFile): Promise<boolean> {
    if (isFileOfUser(file, caller)) return true;
    return taskId !== undefined && (await this.store.ofHolder(taskId, file.sha256)).some(({ id }) => id === file.id);
  }

  async #room(caller: Caller): Promise<number> {
    return this.#quota === Infinity ? Infinity : this.#quota - (await this.store.usage(caller));
  }

  #overQuota(): RefusedFile {
    const why = `Your files would be over the limit of ${formatBytes(this.#quota)} (quotas.fileBytes).`;
    return new RefusedFile(
      "RATE_LIMITED",
      `${why} They are deleted with their tasks, and an unused upload after a day.`,
    );
  }
}

/** A stream that nobody reads must not end the process with its error. Whoever reads it still gets that. */
export function streamOf(chunks: AsyncIterable<Buffer> | Iterable<Buffer>): Readable {
  return Readable.from(chunks, { objectMode: false }).on("error", () => {});
}

function mismatch(found: string, declared: string | number): RefusedFile {
  return new RefusedFile(
    "INVALID_REQUEST",
    `What arrived has ${found}, and not ${declared}. It was not kept. Send it again.`,
  );
}
