/** Converts the events that an executor publishes to wire-shaped JSON. */
import { StreamResponse as Codec, type Task, type TaskArtifactUpdateEvent } from "@a2a-js/sdk";
import type { AgentExecutionEvent } from "@a2a-js/sdk/server";
import type { TurnStatus } from "../../index.ts";
import { describeViolations, ErrandError } from "../../protocol/errors.ts";
import { violationsOf } from "../../protocol/fields.ts";
import { compact, isObject, type JsonObject, quote } from "../../protocol/json.ts";
import { RESPONSES } from "../../protocol/responses.ts";
import type { Artifact, Message, StreamResponse, TaskStatus } from "../../protocol/types.ts";
import { describeError } from "../../telemetry/log.ts";

const KINDS = ["message", "task", "statusUpdate", "artifactUpdate"];
/** The fields that hold a part's content in JSON and in 0.3. */
const PART_FIELDS = ["text", "data", "raw", "url", "file"];

export function executorError(what: string): ErrandError {
  return new ErrandError("INVALID_AGENT_RESPONSE", `The agent's executor ${what}`);
}

/**
 * Converts an event to a copy, so that the executor may change or reuse its object. A missing task id defaults to
 * `taskId`.
 */
export function readEvent(event: AgentExecutionEvent, taskId: string): StreamResponse {
  if (!KINDS.includes(event?.kind) || !event.data) {
    const fix = "Make each with AgentEvent of @a2a-js/sdk 1.x: message, task, statusUpdate or artifactUpdate.";
    throw executorError(`published something that is no event. ${fix}`);
  }
  checkParts(event);
  const json = toJson(event);
  const idField = event.kind === "task" ? "id" : "taskId";
  const id = json[idField] || taskId;
  if (id !== taskId && event.kind !== "message") {
    const fix = "Use requestContext.taskId in every event.";
    throw executorError(`published a ${event.kind} event for ${quote(String(id))}, which is not its task. ${fix}`);
  }
  const read = RESPONSES.SendStreamingMessage.safeParse({ [event.kind]: { ...json, [idField]: taskId } });
  if (read.success) return read.data;
  throw executorError(`published an event that is not valid: ${describeViolations(violationsOf(read.error))}.`);
}

/** Rejects parts in JSON form. The SDK's codec would write them as empty parts, and silently lose their content. */
function checkParts({ data }: AgentExecutionEvent): void {
  const { status, artifact, artifacts } = data as Partial<Task & TaskArtifactUpdateEvent>;
  const holders: unknown[] = [data, status?.message, artifact, artifacts].flat();
  for (const part of holders.flatMap((holder) => (isObject(holder) ? holder.parts : []))) {
    const jsonField = isObject(part) && !part.content && PART_FIELDS.find((field) => field in part);
    if (!jsonField) continue;
    const fix = 'Write it as { content: { $case: "text", value } }, or make it with Part.fromJSON.';
    throw executorError(`published a part with ${quote(jsonField)} and no content. ${fix}`);
  }
}

function toJson({ kind, data }: AgentExecutionEvent): JsonObject {
  try {
    const json = JSON.parse(JSON.stringify(Codec.toJSON({ payload: { $case: kind, value: data } } as Codec)))[kind];
    // Errand keeps the history itself, and every other message is the agent's, whatever role it has or lacks.
    delete json.history;
    delete (kind === "message" ? json : json.status?.message)?.role;
    return json;
  } catch (error) {
    throw executorError(`published a ${kind} event that cannot be written as JSON: ${describeError(error).message}`);
  }
}

export function statusOf({ state, message }: TaskStatus, metadata?: JsonObject): TurnStatus {
  return { state, message: message && messageOf(message), metadata: nonEmpty(metadata) };
}

export function messageOf({
  messageId,
  parts,
  metadata,
  extensions,
  referenceTaskIds,
}: Message): TurnStatus["message"] {
  if (parts.length === 0) return undefined;
  return compact({ messageId: messageId || undefined, parts, metadata, extensions, referenceTaskIds });
}

/** The protocol requires an id and at least one part, but the SDK does not. */
export function artifactOf({ artifactId, parts, ...rest }: Artifact): Artifact {
  return { ...rest, artifactId: artifactId || "result", parts: parts.length > 0 ? parts : [{ text: "" }] };
}

export function nonEmpty(metadata: JsonObject | undefined): JsonObject | undefined {
  return metadata && Object.keys(metadata).length > 0 ? metadata : undefined;
}
