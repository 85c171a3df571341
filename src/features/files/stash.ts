import type { Stash } from "../../engine/environment.ts";
import { within } from "../../net/timeout.ts";
import type { FileStore } from "../../store/files/file-store.ts";

/** The step has had its effect, and would run again after a crash. So its result does not wait for long. */
const MAX_WAIT_MS = 30_000;

/** If the file store fails, it has logged why, and the text goes into the task's own rows. */
export function stashIn(files: FileStore): Stash {
  return async (text, caller) => {
    let id: string | undefined;
    const put = files.put([Buffer.from(text)], { caller, mediaType: "text/plain" }).then(
      (file) => (id = file.id),
      () => {},
    );
    await within(MAX_WAIT_MS, put);
    return id;
  };
}
