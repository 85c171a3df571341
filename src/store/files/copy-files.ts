import { createHash } from "node:crypto";
import { type Blobs, MissingBlob } from "./blobs.ts";
import type { StoredFile } from "./file-rows.ts";

/** The records of the files that a copy of a store needs. */
export const WHOLE_FILES = "SELECT record FROM files WHERE state = 'whole'";

const MAX_NAMED = 20;

/** The bytes of a file are not there, or not what was stored. */
class LostFile extends Error {}

/** Copies each file's bytes, and checks their hash. Resolves to the ids of the files that are lost. */
export async function copyFiles(rows: Iterable<{ record: string }>, from: Blobs, to: Blobs): Promise<string[]> {
  const lost: string[] = [];
  for (const { record } of rows) {
    const file: StoredFile = JSON.parse(record);
    await to.write(file.id, verified(file, from)).catch((error: unknown) => {
      if (!(error instanceof LostFile || error instanceof MissingBlob)) throw error;
      lost.push(file.id);
      return to.delete(file.id);
    });
  }
  return lost;
}

async function* verified({ id, size, sha256 }: StoredFile, blobs: Blobs): AsyncGenerator<Buffer> {
  const digest = createHash("sha256");
  for await (const chunk of size > 0 ? blobs.read(id, 0, size) : []) {
    digest.update(chunk);
    yield chunk;
  }
  if (digest.digest("hex") !== sha256) throw new LostFile();
}

export function describeLost(ids: readonly string[], where: string): string {
  const some =
    ids.slice(0, MAX_NAMED).join(", ") + (ids.length > MAX_NAMED ? ` and ${ids.length - MAX_NAMED} more` : "");
  return `These files are missing or altered in ${where}: ${some}. Give --files if the server has that setting. Otherwise put them back, or erase their tasks.`;
}
