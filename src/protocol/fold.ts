import { DELEGATION_EXTENSION } from "./delegation.ts";
import { isInterrupted } from "./states.ts";
import type { Artifact, Message, Part, StreamResponse, Task, TaskArtifactUpdateEvent } from "./types.ts";

/** Whether a part has only text, so that it can be joined to its neighbour without losing a field. */
export function isPlainText(part: Part | undefined): part is Part & { text: string } {
  return (
    part?.text !== undefined &&
    part.metadata === undefined &&
    part.filename === undefined &&
    part.mediaType === undefined
  );
}

/**
 * Builds a Task from its events. The cost of an event does not grow with the number before it, and events are never
 * modified.
 */
export class TaskFold {
  #head: Omit<Task, "artifacts" | "history">;
  readonly #artifacts = new Map<string, Artifact>();
  readonly #history: Message[] = [];
  readonly #messageIds = new Set<string>();

  constructor({ artifacts = [], history = [], ...head }: Task) {
    this.#head = head;
    for (const artifact of artifacts) this.#put(artifact);
    for (const message of history) this.addMessage(message);
  }

  addMessage(message: Message): void {
    this.#history.push(message);
    this.#messageIds.add(message.messageId);
  }

  /** Applies an event. If `kept` is true, its status message is added to the history and its metadata to the task's. */
  apply({ statusUpdate, artifactUpdate }: StreamResponse, kept = false): void {
    const added = kept && (statusUpdate ?? artifactUpdate)?.metadata;
    if (added) this.#head.metadata = { ...this.#head.metadata, ...added };
    if (artifactUpdate) this.#applyChunk(artifactUpdate);
    if (!statusUpdate) return;
    const { status, metadata } = statusUpdate;
    this.#head = { ...this.#head, status };
    const report = metadata?.[DELEGATION_EXTENSION];
    if (report !== undefined) this.#head.metadata = { ...this.#head.metadata, [DELEGATION_EXTENSION]: report };
    // Questions are added to the history; progress messages are not (§3.7).
    if (status.message && (kept || isInterrupted(status.state)) && !this.#messageIds.has(status.message.messageId)) {
      this.addMessage(status.message);
    }
    // The protocol has no event that removes an artifact, so the final status lists the discarded ones.
    const discarded = metadata?.discardedArtifacts;
    if (Array.isArray(discarded)) for (const id of discarded) if (typeof id === "string") this.#artifacts.delete(id);
  }

  /** The task so far. Later events do not change what was returned. */
  get task(): Task {
    const task: Task = Object.assign({}, this.#head);
    if (this.#artifacts.size > 0) {
      task.artifacts = Array.from(this.#artifacts.values(), (artifact) => ({
        ...artifact,
        parts: [...artifact.parts],
      }));
    }
    if (this.#history.length > 0) task.history = [...this.#history];
    return task;
  }

  artifact(id: string): Readonly<Artifact> | undefined {
    return this.#artifacts.get(id);
  }

  #put(artifact: Artifact): void {
    this.#artifacts.set(artifact.artifactId, { ...artifact, parts: [...artifact.parts] });
  }

  /** §4.2.2: an append extends the artifact of that id, and anything else replaces it. */
  #applyChunk({ artifact, append }: TaskArtifactUpdateEvent): void {
    const current = append ? this.#artifacts.get(artifact.artifactId) : undefined;
    if (!current) {
      this.#put(artifact);
      return;
    }
    if (artifact.metadata) current.metadata = { ...current.metadata, ...artifact.metadata };
    for (const [index, part] of artifact.parts.entries()) {
      const last = current.parts.at(-1);
      const continues = index === 0 && isPlainText(part);
      // Skip an empty chunk. It is sent only to close the stream, because an artifact must have a part.
      if (continues && part.text === "") continue;
      if (continues && isPlainText(last)) current.parts[current.parts.length - 1] = { text: last.text + part.text };
      else current.parts.push(part);
    }
  }
}

/** Keeps all of the history, none of it, or its latest messages (§3.2.4). */
export function limitHistory(task: Task, historyLength: number | undefined): Task {
  if (historyLength === undefined || !task.history) return task;
  const { history, ...rest } = task;
  return historyLength === 0 ? rest : { ...rest, history: history.slice(-historyLength) };
}
