import { DELEGATION_EXTENSION } from "../../protocol/delegation.ts";
import { factsOf, mapUrlParts, withoutFileLinks } from "../../protocol/files.ts";
import { compact, isObject } from "../../protocol/json.ts";
import { isTerminal } from "../../protocol/states.ts";
import type { Artifact, Part, StreamResponse, Task, TaskStatus } from "../../protocol/types.ts";

export function equalJson(a: unknown, b: unknown): boolean {
  if (Array.isArray(a) && Array.isArray(b))
    return a.length === b.length && a.every((item, at) => equalJson(item, b[at]));
  if (!isObject(a) || !isObject(b)) return a === b;
  return Object.keys({ ...a, ...b }).every((key) => equalJson(a[key], b[key]));
}

/**
 * Compares two statuses. Timestamps count only if both have one, because some servers add it only when they store the
 * status.
 */
export function sameStatus(a: TaskStatus, b: TaskStatus): boolean {
  const sameTime =
    !a.timestamp || !b.timestamp || Date.parse(a.timestamp) === Date.parse(b.timestamp) || a.timestamp === b.timestamp;
  return (
    sameTime &&
    a.state === b.state &&
    a.message?.messageId === b.message?.messageId &&
    equalJson(withoutFileLinks(a.message)?.parts, withoutFileLinks(b.message)?.parts)
  );
}

/** Each read of a task gives its stored files new links. */
function samePart(a: Part, b: Part | undefined): boolean {
  return b && factsOf(a) && factsOf(b) ? equalJson({ ...a, url: "" }, { ...b, url: "" }) : equalJson(a, b);
}

/** What has been `seen` of a task, with the links that the `snapshot` gives for the same stored files. */
export function withNewLinks<Seen>(seen: Seen, snapshot: Task): Seen {
  const keyOf = (part: Part): string => JSON.stringify([factsOf(part), part.filename, part.mediaType]);
  const links = new Map<string, string>();
  mapUrlParts(snapshot, (part) => {
    if (factsOf(part)) links.set(keyOf(part), part.url);
    return part;
  });
  if (links.size === 0) return seen;
  return mapUrlParts(seen, (part) => (factsOf(part) ? { ...part, url: links.get(keyOf(part)) ?? part.url } : part));
}

/** The events that update what the caller has `seen` to the agent's `snapshot`, without repeating any chunk. */
export function reconcile(seen: Task, snapshot: Task): StreamResponse[] {
  const { id: taskId, contextId, status } = snapshot;
  const ended = isTerminal(status.state);
  const left = new Map(seen.artifacts?.map((artifact) => [artifact.artifactId, artifact]));
  const events: StreamResponse[] = [];
  for (const artifact of snapshot.artifacts ?? []) {
    const change = difference(left.get(artifact.artifactId), artifact);
    left.delete(artifact.artifactId);
    if (change) events.push({ artifactUpdate: { taskId, contextId, ...change, lastChunk: ended } });
  }
  // An agent need not store its artifacts, so a missing one counts as discarded only if the task ended without
  // completing.
  const discarded = ended && status.state !== "TASK_STATE_COMPLETED" ? [...left.keys()] : [];
  if (!sameStatus(seen.status, status)) {
    const report = snapshot.metadata?.[DELEGATION_EXTENSION];
    const changes = {
      ...(discarded.length > 0 && { discardedArtifacts: discarded }),
      ...(report !== undefined && { [DELEGATION_EXTENSION]: report }),
    };
    const metadata = Object.keys(changes).length > 0 ? changes : undefined;
    events.push({ statusUpdate: compact({ taskId, contextId, status, metadata }) });
  }
  return events;
}

/** The chunk that updates the artifact `seen` to `now`, if they differ. */
export function difference(
  seen: Artifact | undefined,
  now: Artifact,
): { artifact: Artifact; append: boolean } | undefined {
  const rest = seen && remainder(seen.parts, now.parts);
  if (!seen || !rest) return { artifact: now, append: false };
  if (rest.length > 0) return { artifact: { ...now, parts: rest }, append: true };
  // An append can add to the metadata, but cannot take a key away.
  const sameMetadata = equalJson(seen.metadata ?? {}, { ...seen.metadata, ...now.metadata });
  return sameMetadata ? undefined : { artifact: { ...now, parts: [{ text: "" }] }, append: true };
}

/**
 * The parts of `now` that follow `seen`, if `now` starts with `seen`. Text is compared across parts, because servers
 * may join chunks.
 */
function remainder(seen: readonly Part[], now: readonly Part[]): Part[] | undefined {
  const parts = now.filter(({ text }) => text !== "");
  let index = 0;
  let offset = 0;
  for (const part of seen) {
    if (part.text === undefined) {
      if (offset > 0 || !samePart(part, parts[index++])) return undefined;
      continue;
    }
    for (let matched = 0; matched < part.text.length; ) {
      const text = parts[index]?.text;
      if (text === undefined) return undefined;
      const length = Math.min(part.text.length - matched, text.length - offset);
      if (!text.startsWith(part.text.slice(matched, matched + length), offset)) return undefined;
      matched += length;
      offset += length;
      if (offset === text.length) [index, offset] = [index + 1, 0];
    }
  }
  return parts
    .slice(index)
    .map((part, at) => (at === 0 && offset > 0 ? { ...part, text: part.text?.slice(offset) } : part));
}
