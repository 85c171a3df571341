/** Makes what was written survive a power cut. */
import { open } from "node:fs/promises";

/** Windows cannot sync a folder, and neither can some network and container file systems. */
const CANNOT_SYNC_FOLDERS = ["EINVAL", "ENOTSUP", "EPERM", "EISDIR"];

export function syncFile(path: string): Promise<void> {
  return sync(path, "r+");
}

/** For a new name in the folder. It does nothing where the system cannot sync a folder. */
export async function syncFolder(path: string): Promise<void> {
  await sync(path, "r").catch((error: NodeJS.ErrnoException) => {
    if (!CANNOT_SYNC_FOLDERS.includes(error.code ?? "")) throw error;
  });
}

async function sync(path: string, flags: string): Promise<void> {
  const file = await open(path, flags);
  await file.sync().finally(() => file.close());
}
