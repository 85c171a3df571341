import { essence, mediaTypeOf } from "../../protocol/media-types.ts";
import type { Part } from "../../protocol/types.ts";

/** The first bytes of PDF, PNG, JPEG and GIF, in base64. A part that starts with them starts a file. */
const FILE_START = /^(JVBERi0|iVBORw0KGg|\/9j\/|R0lGOD)/;

/** The whole files in an artifact, each as one part. A data part and a link are each a file of their own. */
export function filesIn(parts: readonly Part[]): Part[] {
  const files: Part[][] = [];
  const named = new Map<string, Part[]>();
  const latest: Record<string, Part[] | undefined> = {};
  for (const part of parts) {
    if (part.text === "" && !part.filename && parts.length > 1) continue;
    const kind = part.text !== undefined ? "text" : part.raw !== undefined ? "raw" : undefined;
    // The chunks of several named files may take turns.
    const key = `${kind} ${part.filename}`;
    let file = kind && (part.filename ? named.get(key) : latest[kind]);
    if (file && continues(file[0] as Part, part)) file.push(part);
    else {
      file = [part];
      files.push(file);
    }
    if (part.filename) named.set(key, file);
    if (kind) latest[kind] = file;
  }
  return files.map(joined);
}

function continues(first: Part, next: Part): boolean {
  if (next.mediaType !== undefined && essence(next.mediaType) !== essence(mediaTypeOf(first))) return false;
  return !FILE_START.test(next.raw ?? "") && !repeatsHeader(first, next);
}

/** Two tables with the same first line are two files. */
function repeatsHeader(first: Part, next: Part): boolean {
  if (next.mediaType !== "text/csv") return false;
  const headerOf = ({ text, raw = "" }: Part): string | undefined =>
    /^.+(?=\r?\n)/.exec(text ?? Buffer.from(raw, "base64").toString())?.[0];
  const header = headerOf(first);
  return header !== undefined && header === headerOf(next);
}

function joined(chunks: Part[]): Part {
  const first = chunks[0] as Part;
  if (chunks.length === 1) return first;
  if (first.text !== undefined) return { ...first, text: chunks.map(({ text }) => text).join("") };
  // Each chunk has its own padding, so the bytes are joined and not their base64.
  return { ...first, raw: Buffer.concat(chunks.map(({ raw = "" }) => Buffer.from(raw, "base64"))).toString("base64") };
}
