import { jsonLanguage } from "@codemirror/lang-json";
import type { SyntaxNode } from "@lezer/common";
import { v4 as randomId } from "uuid";

/** Gives a body a new JSON-RPC id and `messageId`. Every other character stays. */
export function withFreshIdsIn(text: string): string {
  const field = (object: SyntaxNode | null | undefined, name: string): SyntaxNode | null | undefined =>
    object
      ?.getChildren("Property")
      .findLast(({ firstChild: key }) => key && text.slice(key.from, key.to) === `"${name}"`)?.lastChild;
  const body = jsonLanguage.parser.parse(text).topNode.firstChild;
  const isEnvelope = Boolean(field(body, "jsonrpc"));
  const messageId = field(field(isEnvelope ? field(body, "params") : body, "message"), "messageId");
  return [isEnvelope ? field(body, "id") : undefined, messageId]
    .flatMap((node) => node ?? [])
    .sort((a, b) => b.from - a.from)
    .reduce((rest, { from, to }) => `${rest.slice(0, from)}"${randomId()}"${rest.slice(to)}`, text);
}
