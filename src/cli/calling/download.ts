/** Downloads one of the agent's stored files into a partial file, which a later run can continue. */
import { createHash } from "node:crypto";
import { constants, type FileHandle, open, rm } from "node:fs/promises";
import { join } from "node:path";
import type { Client } from "../../client/client.ts";
import { damaged, isDamaged } from "../../client/files/errors.ts";
import { withNewLinks } from "../../client/following/reconcile.ts";
import { Retries } from "../../client/retry.ts";
import { parseSettings } from "../../client/settings.ts";
import { A2AError, ErrandError } from "../../protocol/errors.ts";
import { type FileFacts, factsOf } from "../../protocol/files.ts";
import { quote } from "../../protocol/json.ts";
import type { Part } from "../../protocol/types.ts";
import { describeTransfer } from "./progress.ts";
import type { Screen } from "./screen.ts";

export interface Downloader {
  client: Client;
  /** The task to read again when a link has expired. A direct reply has none. */
  taskId: string | undefined;
  screen: Screen;
  signal: AbortSignal;
}

/** Resolves to the path of the partial file, once that is whole and has the right hash. */
export async function download(downloader: Downloader, dir: string, part: Part): Promise<string> {
  const { size, sha256 } = factsOf(part) as FileFacts;
  const path = join(dir, `.errand-${sha256}.part`);
  let file: FileHandle | undefined;
  try {
    file = await open(path, constants.O_RDWR | constants.O_CREAT | constants.O_NOFOLLOW);
    const { size: kept } = await file.stat();
    if (kept > size) await file.truncate();
    let isRight = await complete(downloader, file, part);
    if (!isRight && kept > 0) {
      // The fault may be in what an earlier run left.
      await file.truncate();
      isRight = await complete(downloader, file, part);
    }
    if (!isRight) {
      await file.truncate();
      const problem = `The file ${quote(part.filename ?? "")} does not have the size and SHA-256 that its part states`;
      throw damaged(`${problem}, so it was not saved. Check any proxy on the way, and save it again.`);
    }
    await file.sync();
    return path;
  } catch (cause) {
    if ((await file?.stat())?.size === 0) await rm(path, { force: true });
    if (cause instanceof ErrandError || downloader.signal.aborted) throw cause;
    throw new ErrandError("CANNOT_SAVE", `Cannot save ${path}: ${(cause as Error).message}.`, { cause });
  } finally {
    await file?.close();
  }
}

/** Adds the bytes that the file lacks. Resolves to whether the whole is what the part states. */
async function complete(
  { client, taskId, screen, signal }: Downloader,
  file: FileHandle,
  given: Part,
): Promise<boolean> {
  const { size, sha256 } = factsOf(given) as FileFacts;
  const retries = new Retries(parseSettings({}), signal);
  let { size: position } = await file.stat();
  for (let part = given, isExpired = false, isRenewed = false; ; ) {
    const from = position;
    try {
      if (isExpired && taskId !== undefined) {
        [part = given] = withNewLinks({ parts: [given] }, await client.getTask({ id: taskId }, { signal })).parts;
        [isExpired, isRenewed] = [false, true];
      }
      for await (const chunk of (await client.open(part, { from, signal })).stream) {
        for (let at = 0; at < chunk.length; ) {
          const { bytesWritten } = await file.write(chunk, at, chunk.length - at, position);
          [at, position] = [at + bytesWritten, position + bytesWritten];
        }
        retries.reset();
        isRenewed = false;
        screen.status(describeTransfer("downloading", part.filename ?? "", position, size));
      }
      // The client has checked the hash of a download in one piece.
      return from === 0 || (await hashOf(file, signal)) === sha256;
    } catch (error) {
      if (isDamaged(error)) return false;
      const isRefused = error instanceof A2AError && error.code === "PERMISSION_DENIED";
      if (isRefused && !isExpired && !isRenewed && taskId !== undefined) isExpired = true;
      else await retries.after(error);
    }
  }
}

async function hashOf(file: FileHandle, signal: AbortSignal): Promise<string> {
  const hash = createHash("sha256");
  const buffer = Buffer.alloc(2 ** 20);
  for (let position = 0; ; ) {
    signal.throwIfAborted();
    const { bytesRead } = await file.read(buffer, 0, buffer.length, position);
    if (bytesRead === 0) return hash.digest("hex");
    hash.update(buffer.subarray(0, bytesRead));
    position += bytesRead;
  }
}
