/** What a call asks for, in a form that is the same in every run of its task, and of a task that resumes it. */
import { hash } from "node:crypto";
import { sortKeys } from "../../protocol/json.ts";
import type { OperationContent } from "./content.ts";
import type { Request } from "./key-claims.ts";
import type { Plan } from "./operation.ts";
import type { Run } from "./run.ts";

export function requestOf(run: Run, kind: string, name: string, { input, content }: Plan): Request {
  return {
    kind,
    name: asInFirstTask(run, name),
    input: input === undefined ? undefined : digestOf(run, input),
    digest: content && digestOfContent(run, content),
  };
}

export function digestOfContent(run: Run, { parts, details }: OperationContent): string {
  return digestOf(run, [parts, details]);
}

/** The algorithm is part of the stored format. */
function digestOf(run: Run, value: unknown): string {
  const json = JSON.stringify(run.redactor.mask(value), sortKeys);
  return hash("sha256", asInFirstTask(run, json), "base64url").slice(0, 22);
}

/** Replaces the ids of resumed tasks with the first task's, so that a new id does not count as changed content. */
function asInFirstTask({ task, history: { resumptions }, start }: Run, text: string): string {
  if (resumptions.length === 0 && !start.rerun) return text;
  const { idInDigests = start.firstTaskId, earlierIds = [] } = start.rerun ?? {};
  const ids = [task.id, start.firstTaskId, ...earlierIds, ...resumptions.map(({ from }) => from)];
  return ids.reduce((rest, id) => rest.replaceAll(id, idInDigests), text);
}
