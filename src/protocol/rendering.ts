/** Parts, statuses and results as plain text, for a terminal or a model. */

import { readParts } from "./content.ts";
import { printableJson } from "./printable.ts";
import { type Result, replyIn } from "./result.ts";
import { stateName } from "./states.ts";
import { answersIn, withoutThoughts } from "./thoughts.ts";
import type { Artifact, Message, Part, TaskStatus } from "./types.ts";

/** Text parts as they are, and each data part as JSON on lines of its own. Files are left out. */
export function renderParts(parts: readonly Part[], midLine = false): string {
  let rendered = "";
  let breakFirst = midLine;
  for (const { text, data } of parts) {
    const piece = data === undefined ? text : `${breakFirst ? "\n" : ""}${printableJson(data, 2)}\n`;
    if (!piece) continue;
    rendered += piece;
    breakFirst = !piece.endsWith("\n");
  }
  return rendered;
}

/** Starts each part on a new line: a message's text parts are paragraphs, unlike an artifact's chunks. */
export function renderMessage(parts: readonly Part[]): string {
  return parts
    .map((part) => renderParts([part]))
    .filter(Boolean)
    .reduce((all, piece) => (all === "" || all.endsWith("\n") ? all + piece : `${all}\n${piece}`), "");
}

export function describeStatus({ state, message }: TaskStatus): string {
  const { text } = readParts(message?.parts ?? []);
  return text ? `${stateName(state)}: ${text}` : stateName(state);
}

export const ENDINGS: Partial<Record<Result["state"], string>> = {
  failed: "failed",
  rejected: "was rejected",
  canceled: "was canceled",
};

/** The direct reply, or the final status message of a task that completed with no artifact. */
export function replyOf({ task, message }: Result): Message | undefined {
  return task ? replyIn(task, message) : message && withoutThoughts(message);
}

/** The task's artifacts, followed by its reply as one more artifact. */
export function outputsOf(result: Result): Artifact[] {
  const reply = replyOf(result);
  const artifacts = answersIn(result.task?.artifacts ?? []);
  if (!reply) return artifacts;
  const files = reply.parts.filter(({ raw, url }) => raw !== undefined || url !== undefined);
  const isDataAlone = reply.parts.every(({ text }) => text === undefined);
  const parts = isDataAlone ? reply.parts : [{ text: renderMessage(reply.parts) }, ...files];
  return [...artifacts, { artifactId: `reply ${reply.messageId}`, name: "reply", parts }];
}
