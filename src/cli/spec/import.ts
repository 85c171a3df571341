import { BINDINGS } from "../../client/discovery/selection.ts";
import { formatSpec } from "../../openapi/edit.ts";
import { saveSpec } from "../../openapi/file.ts";
import { documentFromCard } from "../../openapi/import.ts";
import { findPrivateMetadata } from "../../openapi/private-metadata.ts";
import { counted } from "../../protocol/plain-text.ts";
import { printable } from "../../protocol/printable.ts";
import { groupBy, page } from "../card/text.ts";
import { withCard } from "../card/with-card.ts";
import { EXIT } from "../exit-codes.ts";
import { jsonOutput, print } from "../stdout.ts";
import type { ImportFlags } from "./flags.ts";

export function importCard(agent: string, flags: ImportFlags): Promise<number> {
  return withCard(agent, flags, async ({ json, card, fetched, settings }) => {
    // If a signature is required, use only the fields that it covers.
    const document = documentFromCard(settings.verifyCard ? JSON.parse(JSON.stringify(card)) : json, {
      cardUrl: fetched?.url.href,
      secure: settings.tls !== undefined || fetched?.url.protocol === "https:",
      binding: settings.transport && BINDINGS[settings.transport],
      version: settings.a2aVersion,
    });
    // `printable` does not change the meaning, because YAML and JSON read its escapes as the same characters.
    const text =
      flags.out === undefined && flags.output !== "text"
        ? jsonOutput(document, flags.output)
        : printable(formatSpec(document, flags.out ?? ".yaml"));
    const notes = groupBy(findPrivateMetadata(json), ({ message }) => message).map(
      ([{ where, message }]) => `warning: The card's ${where}: ${message}`,
    );
    if (flags.out === undefined) print(text);
    else {
      await saveSpec(flags.out, text, undefined);
      notes.push(`Wrote ${counted(Object.keys(document.paths ?? {}).length, "operation")} to ${flags.out}.`);
    }
    process.stderr.write(page(notes));
    return EXIT.ok;
  });
}
