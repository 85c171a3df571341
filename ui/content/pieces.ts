/** Joins the parts that are chunks of one text or one file. */
import type { Part } from "../../src/protocol/types.ts";

/** The first bytes of a PDF, PNG, JPEG and GIF file, in base64. */
const FILE_START = /^(JVBERi0|iVBORw0KGg|\/9j\/|R0lGOD)/;

/** One text, file, link or value. A file's `chunks` are each base64 on their own, so their text cannot be joined. */
export interface Piece extends Part {
  chunks?: string[];
  /** Its first part. */
  part: Part;
}

/** A table that repeats the first line of the one before it is another file. */
function headerOf({ text, raw = "" }: Part): string | undefined {
  return /^.+(?=\r?\n)/.exec(text ?? atob(raw))?.[0];
}

function continues(piece: Piece | undefined, { text, raw, filename, mediaType }: Part): piece is Piece {
  if (!piece || (mediaType && mediaType !== piece.mediaType) || (filename && filename !== piece.filename)) return false;
  if (mediaType === "text/csv" && headerOf(piece) && headerOf(piece) === headerOf({ text, raw })) return false;
  if (text !== undefined) return piece.text !== undefined;
  return raw !== undefined && piece.raw !== undefined && !FILE_START.test(raw);
}

/**
 * In an artifact, a part goes on with the file of its name, or else with the part before it. A message has no chunks:
 * there, only texts with no name are joined, as paragraphs.
 */
export function piecesOf(parts: readonly Part[], isArtifact: boolean): Piece[] {
  const pieces: Piece[] = [];
  const named = new Map<string, Piece>();
  let last: Piece | undefined;
  for (const part of parts) {
    const { text, raw, filename } = part;
    const earlier = filename ? named.get(filename) : last;
    if ((isArtifact || (text !== undefined && !filename && !last?.filename)) && continues(earlier, part)) {
      if (raw === undefined) earlier.text += isArtifact ? `${text}` : `\n\n${text}`;
      else earlier.chunks?.push(raw);
      last = earlier;
    } else if (text !== "" || filename || parts.length === 1) {
      last = { ...part, part, chunks: raw === undefined ? undefined : [raw] };
      pieces.push(last);
      if (filename) named.set(filename, last);
    }
  }
  return pieces;
}

export function bytesOf(chunks: readonly string[]): Uint8Array<ArrayBuffer> {
  const binary = chunks.map((chunk) => atob(chunk)).join("");
  return new Uint8Array(binary.length).map((_, at) => binary.charCodeAt(at));
}

export function sizeOf(chunks: readonly string[]): number {
  return chunks.reduce(
    (sum, chunk) => sum + Math.floor((chunk.length - (/=*$/.exec(chunk.slice(-2))?.[0].length ?? 0)) * 0.75),
    0,
  );
}
