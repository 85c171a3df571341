/** A2A parts as MCP content. */
import { isUtf8 } from "node:buffer";
import type { ContentBlock } from "@modelcontextprotocol/server";
import { essence, mediaTypeOf } from "../../../protocol/media-types.ts";
import type { Artifact, Part } from "../../../protocol/types.ts";

const AUDIO_SINCE = "2025-03-26";
const LINKS_SINCE = "2025-06-18";
/** The image types that models read. A host may refuse a whole result for an image of another type. */
const IMAGE = /^image\/(png|jpeg|gif|webp)$/;
const TEXTUAL = /^text\/|[/+](json|xml|yaml)$/;

/** Converts an artifact's parts in order. Consecutive text parts are joined, because they are chunks of one text. */
export function blocksOf(artifact: Artifact, revision: string): ContentBlock[] {
  const blocks: ContentBlock[] = [];
  let run: { type: "text"; text: string } | undefined;
  for (const [index, part] of artifact.parts.entries()) {
    if (part.text === undefined) {
      run = undefined;
      blocks.push(blockOf(part, artifact, index, revision));
    } else if (run) {
      run.text += part.text;
    } else if (part.text) {
      run = { type: "text", text: part.text };
      blocks.push(run);
    }
  }
  return blocks;
}

function blockOf(part: Part, artifact: Artifact, index: number, revision: string): ContentBlock {
  if (part.data !== undefined) return { type: "text", text: JSON.stringify(part.data) };
  const name = part.filename || artifact.name || artifact.artifactId;
  const mimeType = essence(mediaTypeOf(part));
  if (part.url !== undefined) {
    if (revision < LINKS_SINCE || !URL.canParse(part.url)) return { type: "text", text: `${name}: ${part.url}` };
    return { type: "resource_link", uri: part.url, name, ...(part.mediaType && { mimeType }) };
  }
  // A2A also allows base64 that is URL-safe or unpadded, and MCP does not.
  const bytes = Buffer.from(part.raw ?? "", "base64");
  const data = bytes.toString("base64");
  if (IMAGE.test(mimeType)) return { type: "image", data, mimeType };
  if (mimeType.startsWith("audio/") && revision >= AUDIO_SINCE) return { type: "audio", data, mimeType };
  const uri = `a2a://artifacts/${segment(artifact.artifactId)}/${index}/${segment(name)}`;
  const body = TEXTUAL.test(mimeType) && isUtf8(bytes) ? { text: bytes.toString() } : { blob: data };
  return { type: "resource", resource: { uri, mimeType, ...body } };
}

/** Encodes a URI segment. The Buffer round trip replaces a lone surrogate, which cannot be encoded. */
function segment(text: string): string {
  return encodeURIComponent(Buffer.from(text).toString());
}
