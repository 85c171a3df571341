import { type FSWatcher, watch } from "node:fs";
import { dirname, join } from "node:path";

/** An editor's save is several writes and renames, so wait for them all. */
const DEBOUNCE_MS = 80;

/** Watches the folders of files, because many editors save by replacing the file. */
export class Watcher {
  readonly #files = new Set<string>();
  readonly #folders = new Map<string, FSWatcher>();
  readonly #onChange: () => void;
  #timer: NodeJS.Timeout | undefined;
  /**
   * While the code does not load, the missing file is unknown, so any source file in a watched folder triggers a
   * reload.
   */
  anySource = false;

  constructor(onChange: () => void) {
    this.#onChange = onChange;
  }

  add(files: readonly string[]): void {
    for (const file of files) {
      this.#files.add(file);
      const folder = dirname(file);
      if (this.#folders.has(folder)) continue;
      try {
        const watcher = watch(folder, (_, name) => this.#onFileEvent(join(folder, name ?? "")));
        this.#folders.set(
          folder,
          watcher.on("error", () => this.#folders.delete(folder)),
        );
      } catch {
        // The folder of a file that an error named may not exist.
      }
    }
  }

  #onFileEvent(file: string): void {
    if (!this.#files.has(file) && !(this.anySource && /\.([cm]?[jt]sx?|json)$/.test(file))) return;
    clearTimeout(this.#timer);
    this.#timer = setTimeout(this.#onChange, DEBOUNCE_MS);
  }
}
