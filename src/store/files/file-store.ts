import { createHash, hash, randomBytes } from "node:crypto";
import type { Sql } from "sql-template-tag";
import sql from "sql-template-tag";
import type { Caller } from "../../protocol/caller.ts";
import { A2AError, ErrandError } from "../../protocol/errors.ts";
import type { Database } from "../database.ts";
import { type Blobs, MissingBlob } from "./blobs.ts";
import { type ByteSource, inChunks, untilAborted } from "./byte-source.ts";
import { type StoredFile, userOf } from "./file-rows.ts";

/** A write renews its hold four times in this period. One that does not counts as abandoned. */
const LEASE_MS = 60_000;
/** How long a whole file waits for the commit that names it. */
const DEFAULT_HOLD_MS = 10 * 60_000;

export interface NewFile {
  caller: Caller;
  filename?: string;
  mediaType: string;
  /** The size that is expected. It counts towards the user's total meanwhile. */
  size?: number;
  /** How long the file is kept if nothing refers to it. */
  holdFor?: number;
  /** Called with the size so far. It throws to end the write. */
  onSize?(size: number): void;
  /** Runs when the file can be read. It throws to have the file deleted. */
  onWhole?(file: StoredFile): Promise<void>;
  signal?: AbortSignal;
}

/** The blobs have failed. `cause` is for the log, and the message may be shown to a caller. */
class FileStoreError extends A2AError {
  constructor(cause: unknown) {
    const isFull = ["ENOSPC", "EDQUOT"].includes((cause as NodeJS.ErrnoException).code ?? "");
    const problem = isFull ? "is full" : cause instanceof MissingBlob ? "has lost the file" : "cannot be used";
    super("UNAVAILABLE", `The server's file store ${problem}. Try again later, or tell its operator.`, {
      retryAfter: 5000,
      cause,
    });
  }
}

export function fileIdOf(token: string): string {
  return hash("sha256", token).slice(0, 32);
}

/** Writes and reads files: their bytes in the blobs, and their rows in the database. */
export class FileStore {
  readonly blobs: Blobs;
  readonly #db: Database;
  readonly #now: () => number;
  /** Called for every failure of the blobs. */
  onFailure: (cause: unknown) => void = () => {};

  constructor(db: Database, blobs: Blobs, now: () => number) {
    this.blobs = blobs;
    this.#db = db;
    this.#now = now;
  }

  /** Resolves once the file is whole and synced. After an error nothing of it is left, or the sweep removes it. */
  async put(source: ByteSource, given: NewFile): Promise<StoredFile> {
    const { caller, filename, mediaType, size: expected = 0, holdFor = DEFAULT_HOLD_MS } = given;
    const token = randomBytes(18).toString("base64url");
    const [id, { tenant, user }] = [fileIdOf(token), userOf(caller)];
    const file: StoredFile = { id, token, tenant, user, size: 0, sha256: "", filename, mediaType };
    const until = this.#now() + LEASE_MS;
    await this.#db.transaction(
      sql`INSERT INTO files VALUES (${id}, ${tenant}, ${user}, 'writing', ${expected}, '', ${until}, ${until}, '{}')`,
    );
    const renewal = setInterval(() => this.hold(id, LEASE_MS).catch(() => {}), LEASE_MS / 4).unref();
    try {
      await this.#write(file, source, given);
      const [[stored] = []] = await this.#db.transaction(sql`UPDATE files
        SET state = 'whole', size = ${file.size}, sha256 = ${file.sha256}, held_until = ${this.#now() + holdFor}, record = ${JSON.stringify(file)}
        WHERE id = ${id} AND state = 'writing' RETURNING 1`);
      if (!stored) throw new FileStoreError(new Error("The write was taken for dead, and swept."));
      await given.onWhole?.(file);
      return file;
    } catch (error) {
      await this.delete(id).catch(() => {});
      throw error;
    } finally {
      clearInterval(renewal);
    }
  }

  async find(id: string): Promise<StoredFile | undefined> {
    return (await this.whole(sql`id = ${id}`))[0];
  }

  /** The files with this hash that the task refers to. */
  ofHolder(holderId: string, sha256: string): Promise<StoredFile[]> {
    return this.whole(sql`sha256 = ${sha256} AND id IN (SELECT file_id FROM file_refs WHERE holder_id = ${holderId})`);
  }

  /** `rest` is a condition, which may be followed by an order and a limit. */
  async whole(rest: Sql): Promise<StoredFile[]> {
    const rows = await this.#db.all<{ record: string }>(
      sql`SELECT record FROM files WHERE state = 'whole' AND ${rest}`,
    );
    return rows.map(({ record }) => JSON.parse(record));
  }

  /** The bytes from `start` up to `end`. Nothing is opened before the first is asked for. */
  async *read({ id, size }: StoredFile, start = 0, end = size): AsyncGenerator<Buffer> {
    let left = end - start;
    let isReading = true;
    try {
      for await (const chunk of left > 0 ? this.blobs.read(id, start, end) : []) {
        left -= chunk.length;
        isReading = false;
        yield chunk;
        isReading = true;
      }
      if (left !== 0) throw new MissingBlob();
    } catch (error) {
      // A stream that is destroyed throws its reason in here.
      throw isReading ? this.#failed(error) : error;
    }
  }

  /** Keeps the file for at least this long. Resolves to `false` if it is gone. */
  async hold(id: string, ms = DEFAULT_HOLD_MS): Promise<boolean> {
    const until = this.#now() + ms;
    const [rows = []] = await this.#db.transaction(sql`UPDATE files
      SET held_until = CASE WHEN held_until > ${until} THEN held_until ELSE ${until} END WHERE id = ${id} AND state <> 'deleting' RETURNING 1`);
    return rows.length > 0;
  }

  /** Ends its hold, so that the next sweep deletes it unless something refers to it. */
  async release(id: string): Promise<void> {
    await this.#db.transaction(sql`UPDATE files SET held_until = 0, check_at = 0 WHERE id = ${id}`);
  }

  /** The bytes of all the files of the caller's user. */
  async usage(caller: Caller): Promise<number> {
    const { tenant, user } = userOf(caller);
    const [row] = await this.#db.all<{ bytes: number }>(sql`SELECT CAST(coalesce(sum(size), 0) AS bigint) AS bytes
      FROM files WHERE user_key = ${user} AND tenant_key = ${tenant} AND state <> 'deleting'`);
    return row?.bytes ?? 0;
  }

  async delete(id: string): Promise<void> {
    // If the disk is full, this needs the space that the blob frees.
    await this.#db
      .transaction(sql`UPDATE files SET state = 'deleting', held_until = 0, check_at = 0 WHERE id = ${id}`)
      .catch(() => {});
    await this.blobs.delete(id).catch((error: unknown) => {
      throw this.#failed(error);
    });
    await this.#db.deleteAndShrink(sql`DELETE FROM files WHERE id = ${id}`);
  }

  /** Sets the file's size and hash. */
  async #write(file: StoredFile, source: ByteSource, { onSize, signal }: NewFile): Promise<void> {
    const digest = createHash("sha256");
    let refusal: { error: unknown } | undefined;
    async function* measured(): AsyncGenerator<Buffer> {
      try {
        for await (const chunk of inChunks(signal ? untilAborted(source, signal) : source)) {
          file.size += chunk.length;
          onSize?.(file.size);
          digest.update(chunk);
          yield chunk;
        }
        signal?.throwIfAborted();
      } catch (error) {
        refusal = { error };
        throw error;
      }
    }
    await this.blobs.write(file.id, measured()).catch((error: unknown) => {
      throw refusal ? refusal.error : this.#failed(error);
    });
    file.sha256 = digest.digest("hex");
  }

  #failed(cause: unknown): ErrandError {
    // PostgreSQL has logged its own failure.
    if (cause instanceof ErrandError) return cause;
    this.onFailure(cause);
    return new FileStoreError(cause);
  }
}
