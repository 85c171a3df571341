import { mkdirSync, mkdtempSync, rmSync } from "node:fs";
import { join } from "node:path";

/** In the checkout, because the system's temporary folder is often in memory, where a sync costs nothing. */
const PARENT = join(import.meta.dirname, ".errand");

/** A new folder on disk, and the function that removes it. */
export function scratchFolder() {
  mkdirSync(PARENT, { recursive: true });
  const path = mkdtempSync(join(PARENT, "run-"));
  return { path, remove: () => rmSync(path, { recursive: true, force: true, maxRetries: 3 }) };
}
