import { open } from "node:fs/promises";
import { Readable } from "node:stream";
import { text } from "node:stream/consumers";
import { expect, test, vi } from "vitest";
import { tempDir } from "../../../test/support/process.ts";
import { FolderBlobs } from "./folder-blobs.ts";

async function writeWhereFoldersFail(code) {
  const folder = tempDir();
  const handle = await open(folder);
  await handle.close();
  vi.spyOn(Object.getPrototypeOf(handle), "sync").mockImplementation(async function () {
    if ((await this.stat()).isDirectory()) throw Object.assign(new Error(code), { code });
  });
  const blobs = new FolderBlobs(folder);
  await blobs.write("a", Readable.from([Buffer.from("bytes")]));
  return text(blobs.read("a", 0, 5));
}

test("a file is stored on a file system that cannot sync a folder", async () => {
  expect(await writeWhereFoldersFail("EINVAL")).toBe("bytes");
});

test("a folder's sync that fails for another reason fails the write", async () => {
  await expect(writeWhereFoldersFail("EIO")).rejects.toThrow("EIO");
});
