import sql from "sql-template-tag";
import { describeError, type Logger } from "../../telemetry/log.ts";
import { MissingBlob } from "./blobs.ts";
import type { StoredFile } from "./file-rows.ts";
import type { FileStore } from "./file-store.ts";

const PAGE_FILES = 100;

/** Logs at the start what would otherwise show at the first file: a store that cannot be reached, or is the wrong one. */
export async function probeFiles(files: FileStore, log: Logger): Promise<void> {
  const [known] = await files.whole(sql`size > 0 ORDER BY check_at DESC LIMIT 1`).catch(() => []);
  try {
    if (known || files.blobs.name.startsWith("s3:")) for await (const _ of files.blobs.read(known?.id ?? "none", 0, 1));
  } catch (error) {
    const fields = { files: files.blobs.name };
    if (!(error instanceof MissingBlob))
      log.error({ ...fields, error: describeError(error) }, "Cannot use the file store");
    else if (known)
      log.error(fields, "The store's files are not there. Move them there, or set --files to where they are");
  }
}

/** Yields the id of each file whose last byte is not there. It checks no hash, which would read them all. */
export async function* lostFiles(files: FileStore): AsyncGenerator<string> {
  for (let after: string | undefined = ""; after !== undefined; ) {
    const page: StoredFile[] = await files.whole(sql`id > ${after} AND size > 0 ORDER BY id LIMIT ${PAGE_FILES}`);
    for (const file of page) {
      try {
        for await (const _ of files.read(file, file.size - 1));
      } catch (error) {
        if (!((error as Error).cause instanceof MissingBlob)) throw error;
        if (await files.find(file.id)) yield file.id;
      }
    }
    after = page.at(-1)?.id;
  }
}
