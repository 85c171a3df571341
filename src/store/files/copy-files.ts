import { createHash } from "node:crypto";
import { ErrandError } from "../../protocol/errors.ts";
import type { Blobs } from "./blobs.ts";
import type { StoredFile } from "./file-rows.ts";

/** The records of the files that a copy of a store needs. */
export const WHOLE_FILES = "SELECT record FROM files WHERE state = 'whole'";

/** Copies each file's bytes, and checks their hash. Resolves to the number of files. */
export async function copyFiles(rows: Iterable<{ record: string }>, from: Blobs, to: Blobs): Promise<number> {
  let count = 0;
  for (const { record } of rows) {
    const file: StoredFile = JSON.parse(record);
    await to.write(file.id, verified(file, from));
    count++;
  }
  return count;
}

/** Throws at its end if the bytes are not the file's. */
export async function* verified({ id, size, sha256 }: StoredFile, blobs: Blobs): AsyncGenerator<Buffer> {
  const digest = createHash("sha256");
  try {
    for await (const chunk of size > 0 ? blobs.read(id, 0, size) : []) {
      digest.update(chunk);
      yield chunk;
    }
    if (digest.digest("hex") !== sha256) throw new Error("its bytes have changed");
  } catch (cause) {
    const fix = "Give --files if the server has that setting. If the file was deleted just now, run it again.";
    throw new ErrandError(
      "FILE_UNREADABLE",
      `Cannot read the file ${id} in ${blobs.name}: ${(cause as Error).message}. ${fix}`,
    );
  }
}
