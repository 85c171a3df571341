import { type Chunks, chunksByFile } from "../../protocol/file-chunks.ts";
import type { Part } from "../../protocol/types.ts";

/** The whole files in an artifact, each as one part. */
export function filesIn(parts: readonly Part[]): Part[] {
  return chunksByFile(parts).map(joined);
}

function joined(chunks: Chunks): Part {
  const [first] = chunks;
  if (chunks.length === 1) return first;
  if (first.text !== undefined) return { ...first, text: chunks.map(({ text }) => text).join("") };
  // Each chunk has its own padding, so the bytes are joined and not their base64.
  return { ...first, raw: Buffer.concat(chunks.map(({ raw = "" }) => Buffer.from(raw, "base64"))).toString("base64") };
}
