import { createReadStream } from "node:fs";
import { mkdir, open, rm, statfs } from "node:fs/promises";
import { dirname, join, resolve } from "node:path";
import { syncFolder } from "../sync.ts";
import { type Blobs, MissingBlob } from "./blobs.ts";

const READ_BYTES = 512 * 1024;
/** Files leave this much of the disk free, or a twentieth of a small one, because a SQLite store needs it to go on. */
const RESERVE_BYTES = 256 * 1024 * 1024;

/** The folder that holds the files of a SQLite store, unless the server is told otherwise. */
export function folderBeside(store: string): FolderBlobs {
  return new FolderBlobs(`${store}.files`);
}

/** One file for each blob. The folder is made on first use. */
export class FolderBlobs implements Blobs {
  readonly name: string;

  constructor(folder: string) {
    this.name = resolve(folder);
  }

  async write(id: string, chunks: AsyncIterable<Buffer>): Promise<void> {
    const made = await mkdir(this.name, { recursive: true, mode: 0o700 });
    const file = await open(join(this.name, id), "wx", 0o600);
    try {
      for await (const chunk of chunks) {
        await this.#checkRoom(chunk.length);
        await file.writeFile(chunk);
      }
      await file.sync();
    } finally {
      await file.close();
    }
    await syncFolder(this.name);
    if (made) await syncFolder(dirname(this.name));
  }

  async *read(id: string, start: number, end: number): AsyncGenerator<Buffer> {
    try {
      yield* createReadStream(join(this.name, id), { start, end: end - 1, highWaterMark: READ_BYTES });
    } catch (error) {
      throw (error as NodeJS.ErrnoException).code === "ENOENT" ? new MissingBlob() : error;
    }
  }

  delete(id: string): Promise<void> {
    return rm(join(this.name, id), { force: true });
  }

  async #checkRoom(bytes: number): Promise<void> {
    const { bavail, blocks, bsize } = await statfs(this.name);
    // Some network file systems report no size.
    if (blocks === 0 || bavail * bsize - bytes >= Math.min(RESERVE_BYTES, (blocks * bsize) / 20)) return;
    throw Object.assign(new Error("The disk is nearly full."), { code: "ENOSPC" });
  }
}
