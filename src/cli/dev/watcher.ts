import { type FSWatcher, watch } from "node:fs";
import { dirname, join } from "node:path";

/** An editor's save is several writes and renames. */
const SETTLING = 80;

/** Watches files through their folders, as many editors save by putting a new file in the old one's place. */
export class Watcher {
  readonly #files = new Set<string>();
  readonly #folders = new Map<string, FSWatcher>();
  readonly #onChange: () => void;
  #timer: NodeJS.Timeout | undefined;
  /** While the code does not load, the file that it lacks is unknown, so any source file beside the others counts. */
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
        const watcher = watch(folder, (_, name) => this.#hear(join(folder, name ?? "")));
        this.#folders.set(
          folder,
          watcher.on("error", () => this.#folders.delete(folder)),
        );
      } catch {
        // The folder of a file that an error named need not exist.
      }
    }
  }

  #hear(file: string): void {
    if (!this.#files.has(file) && !(this.anySource && /\.([cm]?[jt]sx?|json)$/.test(file))) return;
    clearTimeout(this.#timer);
    this.#timer = setTimeout(this.#onChange, SETTLING);
  }
}
