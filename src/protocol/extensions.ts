import type { AgentCard, AgentExtension } from "./card-types.ts";

/** The extension with this URI, if the card declares it. */
export function extensionOf({ capabilities }: AgentCard, uri: string): AgentExtension | undefined {
  return capabilities.extensions?.find((extension) => extension.uri === uri);
}
