/** Applies one of the app's edits to a document's text. */
import { isDeepStrictEqual } from "node:util";
import { structuredPatch } from "diff";
import { credentialsIn } from "../../openapi/credentials.ts";
import { addOperation, cleanDocumentation, storeCard, updateCall, updateDocumentation } from "../../openapi/edit.ts";
import { findPrivateMetadata } from "../../openapi/private-metadata.ts";
import type { Edit } from "./api.ts";

export function applyEdit(text: string, edit: Edit): { text: string; id: string } {
  if (edit.kind === "add") return addOperation(text, edit.call, edit.documentation);
  const { id } = edit;
  if (edit.kind === "update") return { id, text: updateCall(text, id, edit.call) };
  if (edit.kind === "card") return { id, text: storeCard(text, id, edit.card) };
  return { id, text: updateDocumentation(text, id, edit.documentation) };
}

export function warningsOf(edit: Edit): string[] {
  if (edit.kind === "card") {
    return findPrivateMetadata(edit.card, edit.publicCard).map(({ where, message }) => `${where}: ${message}`);
  }
  const documentation: Record<string, unknown> = edit.kind === "update" ? {} : edit.documentation;
  const masked = Object.entries(cleanDocumentation(documentation)).flatMap(([name, value]) =>
    isDeepStrictEqual(value, documentation[name]) ? [] : name,
  );
  const fields = [...masked, ...(edit.kind === "document" ? [] : credentialsIn(edit.call))];
  return fields.map((field) => `The credential in ${field} is left out.`);
}

export function differenceOf(before: string, after: string): string[] {
  const { hunks } = structuredPatch("", "", before, after, undefined, undefined, { context: 2 });
  return hunks.flatMap(({ newStart, lines }) => [
    `@ line ${newStart}`,
    ...lines.map((line) => line.replace(/\r$/, "")),
  ]);
}
