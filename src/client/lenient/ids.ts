/** Fills in the ids that an agent leaves out. Without them, one artifact would replace another. */
import { isObject } from "../../protocol/json.ts";

type Fields = Record<string, unknown>;

/** The ids of one response. */
export class Ids {
  #taskId: unknown;
  #contextId: unknown;
  #artifactId: unknown;
  #artifacts = 0;

  /** `taskId` is used until the agent names its task. */
  constructor(taskId: unknown) {
    this.#taskId = taskId;
  }

  /** Changes the event, which has the shape of 1.0 and is not yet validated. */
  fill({ task, statusUpdate, artifactUpdate }: Fields): void {
    const update = statusUpdate ?? artifactUpdate;
    if (isObject(task)) this.#fillTask(task);
    if (isObject(update)) this.#fillUpdate(update);
  }

  #fillTask(task: Fields): void {
    this.#taskId = task.id ??= this.#taskId;
    this.#contextId = task.contextId ??= this.#contextId;
    if (!Array.isArray(task.artifacts) || !task.artifacts.every(isObject)) return;
    const byId = new Map<unknown, Fields>();
    for (const artifact of task.artifacts as Fields[]) {
      this.#artifactId = artifact.artifactId ??= `artifact-${byId.size + 1}`;
      const earlier = byId.get(artifact.artifactId);
      if (earlier && continues(earlier.parts, artifact.parts)) (earlier.parts as unknown[]).push(...artifact.parts);
      else byId.set(artifact.artifactId, artifact);
    }
    this.#artifacts = Math.max(this.#artifacts, byId.size);
    task.artifacts = [...byId.values()];
  }

  #fillUpdate(update: Fields): void {
    this.#taskId = update.taskId ??= this.#taskId;
    this.#contextId = update.contextId ??= this.#contextId;
    const artifact: Fields | undefined = isObject(update.artifact) ? update.artifact : undefined;
    if (!artifact) return;
    artifact.artifactId ??= (update.append && this.#artifactId) || `artifact-${++this.#artifacts}`;
    this.#artifactId = artifact.artifactId;
  }
}

/** Some agents store each chunk as an artifact, all under one id. A later version of the whole starts the same way. */
function continues(earlier: unknown, later: unknown): later is unknown[] {
  if (!Array.isArray(earlier) || !Array.isArray(later)) return false;
  const [before, after] = [earlier[0]?.text, later[0]?.text];
  if (typeof before !== "string" || typeof after !== "string") return JSON.stringify(earlier) !== JSON.stringify(later);
  return earlier.length > later.length || !after.startsWith(before);
}
