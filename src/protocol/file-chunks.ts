/** Finds the parts of an artifact that are chunks of one text or one file. */
import { endsZip, startsFile, startsZip } from "./file-signatures.ts";
import { essence, mediaTypeOf } from "./media-types.ts";
import type { Part } from "./types.ts";

export type Chunks = [first: Part, ...rest: Part[]];

/**
 * The chunks of each file. A part goes on with the file of its name, or else with the latest one of its kind. A data
 * part and a link are each a file of their own. With `forReading`, a text with no name ends where another part comes.
 */
export function chunksByFile(parts: readonly Part[], { forReading = false } = {}): Chunks[] {
  const files: Chunks[] = [];
  const named = new Map<string, Chunks>();
  const latest: Record<string, Chunks | undefined> = {};
  const lastZipEnd = parts.findLastIndex(endsZip);
  for (const [at, part] of parts.entries()) {
    if (part.text === "" && !part.filename && parts.length > 1) continue;
    const kind = part.text !== undefined ? "text" : part.raw !== undefined ? "raw" : undefined;
    // The chunks of several named files may take turns.
    const key = `${kind} ${part.filename}`;
    let file = kind && (part.filename ? named.get(key) : latest[kind]);
    if (file && continues(file, part, at <= lastZipEnd)) file.push(part);
    else {
      file = [part];
      files.push(file);
    }
    if (part.filename) named.set(key, file);
    if (forReading) latest.text = undefined;
    if (kind) latest[kind] = file;
  }
  return files;
}

/** Whether `next` can be more of this file. `hasZipEndAhead` says that it or a later part ends a ZIP archive. */
export function continues(file: Chunks, next: Part, hasZipEndAhead = false): boolean {
  const [first] = file;
  if (next.mediaType && essence(next.mediaType) !== essence(mediaTypeOf(first))) return false;
  if (startsZip(first)) {
    if (endsZip(file.at(-1) ?? first)) return false;
    // Each entry starts as the archive does, and may hold any file.
    if (hasZipEndAhead) return true;
  }
  return !startsFile(next, first) && !repeatsHeader(first, next);
}

/** Two tables with the same first line are two files. */
function repeatsHeader(first: Part, next: Part): boolean {
  if (essence(next.mediaType ?? "") !== "text/csv") return false;
  const headerOf = ({ text, raw = "" }: Part): string | undefined => /^.+(?=\r?\n)/.exec(text ?? atob(raw))?.[0];
  const header = headerOf(first);
  return header !== undefined && header === headerOf(next);
}
