import { randomBytes } from "node:crypto";
import { existsSync, rmSync, statfsSync, writeFileSync } from "node:fs";
import { dirname } from "node:path";

const MIB = 1024 * 1024;
const SIZE = 8 * MIB;
const LOW_DISK = 2048 * MIB;
const CHECK_MS = 10_000;

/** Deleting rows needs free disk space. So while the disk is low, a file beside the store reserves some for retention. */
export class DiskReserve {
  readonly #path: string;
  readonly #timer = setInterval(() => this.#keep(), CHECK_MS).unref();

  constructor(store: string) {
    this.#path = `${store}.reserve`;
    this.#keep();
  }

  /** Returns whether that has freed anything. */
  drop(): boolean {
    const existed = existsSync(this.#path);
    rmSync(this.#path, { force: true });
    return existed;
  }

  close(): void {
    clearInterval(this.#timer);
    this.drop();
  }

  #keep(): void {
    try {
      const { bavail, bsize } = statfsSync(dirname(this.#path));
      const free = bavail * bsize;
      // Random bytes, as a file system that compresses would keep nothing for zeros.
      if (free < LOW_DISK && free > 2 * SIZE && !existsSync(this.#path)) writeFileSync(this.#path, randomBytes(SIZE));
    } catch {
      // The store works without it, and the next check tries again.
    }
  }
}
