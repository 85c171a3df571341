/** Large step results and `raw` parts are kept in the file store. The store puts them back when they are read. */
import type { Part } from "../../protocol/types.ts";
import type { Run } from "./run.ts";

const MIN_LENGTH = 1024 * 1024;

/** Resolves to the id of the file that holds the value. For a small value it returns no promise. */
export function stashResult(run: Run, json = ""): Promise<string | undefined> | undefined {
  if (json.length < MIN_LENGTH || run.draining) return undefined;
  return run.env.stash?.(run.redactor.withoutLinks(json), run.task.caller);
}

/** Likewise for each part. */
export function stashParts(run: Run, parts: readonly Part[]): Promise<(string | null)[]> | undefined {
  const isLarge = ({ raw = "" }: Part): boolean => raw.length >= MIN_LENGTH;
  if (!parts.some(isLarge)) return undefined;
  const stash = async (part: Part): Promise<string | null> =>
    (isLarge(part) && (await run.env.stash?.(part.raw ?? "", run.task.caller))) || null;
  return Promise.all(parts.map(stash));
}
