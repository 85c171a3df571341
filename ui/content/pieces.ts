/** Joins the parts that are chunks of one text or one file. */
import { type Chunks, chunksByFile, continues } from "../../src/protocol/file-chunks.ts";
import type { Part } from "../../src/protocol/types.ts";

/** One text, file, link or value. A file's `chunks` are each base64 on their own, so their text cannot be joined. */
export interface Piece extends Part {
  chunks?: string[];
  /** Its first part. */
  part: Part;
}

/** A message has no chunks: there, only texts with no name are joined, as paragraphs. */
function paragraphsIn(parts: readonly Part[]): Chunks[] {
  const groups: Chunks[] = [];
  const isProse = ({ text, filename }: Part): boolean => text !== undefined && !filename;
  for (const part of parts) {
    if (isProse(part) && part.text === "" && parts.length > 1) continue;
    const last = groups.at(-1);
    if (last && isProse(last[0]) && isProse(part) && continues(last, part)) last.push(part);
    else groups.push([part]);
  }
  return groups;
}

export function piecesOf(parts: readonly Part[], isArtifact: boolean): Piece[] {
  return (isArtifact ? chunksByFile(parts, { forReading: true }) : paragraphsIn(parts)).map((group) => {
    const [part] = group;
    if (part.raw !== undefined) return { ...part, part, chunks: group.map(({ raw = "" }) => raw) };
    if (part.text === undefined) return { ...part, part };
    return { ...part, part, text: group.map(({ text }) => text).join(isArtifact ? "" : "\n\n") };
  });
}

/** The bytes of all the chunks, one to a character. */
export function binaryOf(chunks: readonly string[]): string {
  return chunks.map((chunk) => atob(chunk)).join("");
}

export function bytesOf(chunks: readonly string[]): Uint8Array<ArrayBuffer> {
  const binary = binaryOf(chunks);
  return new Uint8Array(binary.length).map((_, at) => binary.charCodeAt(at));
}

export function sizeOf(chunks: readonly string[]): number {
  return chunks.reduce(
    (sum, chunk) => sum + Math.floor((chunk.length - (/=*$/.exec(chunk.slice(-2))?.[0].length ?? 0)) * 0.75),
    0,
  );
}
