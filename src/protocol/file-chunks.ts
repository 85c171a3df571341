/** Finds the parts of an artifact that are chunks of one text or one file. */
import { essence, mediaTypeOf } from "./media-types.ts";
import type { Part } from "./types.ts";

/** The first bytes of PDF, PNG, JPEG, GIF, WebP or WAV, and MP3, in base64. A part that starts with them starts a file. */
const FILE_START = /^(JVBERi0|iVBORw0KGg|\/9j\/|R0lGOD|UklGR|SUQz[AB])/;

export type Chunks = [first: Part, ...rest: Part[]];

/**
 * The chunks of each file. A part goes on with the file of its name, or else with the latest one of its kind. A data
 * part and a link are each a file of their own. With `forReading`, a text with no name ends where another part comes.
 */
export function chunksByFile(parts: readonly Part[], { forReading = false } = {}): Chunks[] {
  const files: Chunks[] = [];
  const named = new Map<string, Chunks>();
  const latest: Record<string, Chunks | undefined> = {};
  for (const part of parts) {
    if (part.text === "" && !part.filename && parts.length > 1) continue;
    const kind = part.text !== undefined ? "text" : part.raw !== undefined ? "raw" : undefined;
    // The chunks of several named files may take turns.
    const key = `${kind} ${part.filename}`;
    let file = kind && (part.filename ? named.get(key) : latest[kind]);
    if (file && continues(file[0], part)) file.push(part);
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

/** Whether `next` can be more of the file that `first` began. */
export function continues(first: Part, next: Part): boolean {
  if (next.mediaType && essence(next.mediaType) !== essence(mediaTypeOf(first))) return false;
  return !FILE_START.test(next.raw ?? "") && !repeatsHeader(first, next);
}

/** Two tables with the same first line are two files. */
function repeatsHeader(first: Part, next: Part): boolean {
  if (essence(next.mediaType ?? "") !== "text/csv") return false;
  const headerOf = ({ text, raw = "" }: Part): string | undefined => /^.+(?=\r?\n)/.exec(text ?? atob(raw))?.[0];
  const header = headerOf(first);
  return header !== undefined && header === headerOf(next);
}
