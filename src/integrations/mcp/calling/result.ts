/** Converts a tool's result to `Contents`, the shape of everything else that an agent reads. */
import type { CallToolResult, ContentBlock } from "@modelcontextprotocol/client";
import { type Contents, readParts } from "../../../protocol/content.ts";
import { compact, type Json } from "../../../protocol/json.ts";
import type { Part } from "../../../protocol/types.ts";

export function contentsOf({ content, structuredContent }: CallToolResult): Contents {
  return { ...readParts(content.map(partOf)), data: structuredContent as Json | undefined };
}

function partOf(block: ContentBlock): Part {
  switch (block.type) {
    case "text":
      return { text: block.text };
    case "image":
    case "audio":
      return { raw: block.data, mediaType: block.mimeType };
    case "resource_link":
      return compact({ url: block.uri, filename: block.name, mediaType: block.mimeType });
    case "resource": {
      const { resource } = block;
      const filename = /([^/:?#]+)([?#].*)?$/.exec(resource.uri)?.[1];
      const file =
        "text" in resource
          ? { raw: Buffer.from(resource.text).toString("base64"), mediaType: resource.mimeType ?? "text/plain" }
          : { raw: resource.blob, mediaType: resource.mimeType };
      return compact({ ...file, filename });
    }
  }
}
