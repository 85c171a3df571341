/**
 * Rewrites a task, a message or an update of any version or spelling as 1.0. What it does not recognise passes
 * unchanged, so that validation names it.
 */
import { compact, isObject, type JsonObject } from "../../protocol/json.ts";
import { TASK_STATES } from "../../protocol/states.ts";
import { hasThoughtMark, THOUGHT_MARK } from "../../protocol/thoughts.ts";
import { decodeData } from "../../protocol/v03/decode.ts";

type Fields = Record<string, unknown>;

const STATES = new Map<string, string>([
  ...TASK_STATES.map((state) => [letters(state), state] as const),
  ...Object.entries({
    UNSPECIFIED: ["", "unspecified", "unknown"],
    SUBMITTED: ["pending", "queued"],
    WORKING: ["running", "inprogress"],
    COMPLETED: ["complete", "done", "success", "succeeded"],
    FAILED: ["error", "failure"],
    CANCELED: ["cancelled"],
  }).flatMap(([state, words]) => words.map((word) => [word, `TASK_STATE_${state}`] as const)),
]);
const WRAPPERS = ["task", "message", "msg", "statusUpdate", "status_update", "artifactUpdate", "artifact_update"];
const PART_FIELDS = ["text", "raw", "url", "data"];
const PART_LABELS = ["kind", "type", "metadata", "filename", "mediaType", "media_type"];

function letters(name: string): string {
  return name
    .toLowerCase()
    .replace(/[-_ ]/g, "")
    .replace(/^(taskstate|role)/, "");
}

function each(value: unknown, map: (item: unknown) => unknown): unknown {
  return Array.isArray(value) ? value.map(map) : isObject(value) ? [map(value)] : value;
}

function idOf(value: unknown): unknown {
  return typeof value === "number" ? String(value) : value || undefined;
}

/** The kind of event is read from its fields, because `kind` and the wrapper of 1.0 may be missing or wrong. */
export function eventOf(given: unknown): unknown {
  if (!isObject(given)) return given;
  const isBare = given.status != null || given.artifact != null || given.parts != null;
  const wrappers = isBare ? [] : WRAPPERS.filter((name) => isObject(given[name]));
  if (wrappers.length > 1) return given;
  const [wrapper] = wrappers;
  const event = wrapper ? (given[wrapper] as Fields) : given;
  const kind = letters(wrapper ?? String(event.kind));
  const taskId = idOf(event.taskId ?? event.task_id);
  const update = { ...event, taskId: taskId ?? idOf(event.id), contextId: contextOf(event) };
  if (event.artifact != null) {
    const artifact = messageOrArtifactOf(event.artifact, event.metadata);
    // Before 0.2, these two flags were fields of the artifact.
    const { append, lastChunk } = isObject(artifact) ? artifact : ({} as Fields);
    return { artifactUpdate: { ...compact({ append, lastChunk }), ...update, artifact } };
  }
  if (event.status == null) {
    if (kind === "message" || kind === "msg" || "parts" in event) return { message: messageOrArtifactOf(event) };
    if (kind !== "task" && kind !== "statusupdate") return given;
  }
  const isUpdate = kind === "statusupdate" || "final" in event || (taskId !== undefined && event.id == null);
  return kind === "task" || event.artifacts != null || !isUpdate
    ? { task: taskOf(event) }
    : { statusUpdate: { ...update, status: statusOf(event.status, event.metadata) } };
}

export function taskOf(given: unknown): unknown {
  if (!isObject(given)) return given;
  const task = isObject(given.task) ? given.task : given;
  return {
    ...task,
    id: idOf(task.id ?? task.taskId ?? task.task_id),
    contextId: contextOf(task),
    status: statusOf(task.status),
    artifacts: each(task.artifacts, (artifact) => messageOrArtifactOf(artifact)),
    history: each(task.history, (message) => messageOrArtifactOf(message)),
  };
}

function contextOf(fields: Fields): unknown {
  return idOf(fields.contextId ?? fields.context_id ?? fields.sessionId);
}

function statusOf(given: unknown, eventMetadata?: unknown): unknown {
  const status = typeof given === "string" ? { state: given } : given;
  if (!isObject(status)) return status;
  const { state, message, timestamp } = status as Fields;
  return {
    state: typeof state === "string" ? (STATES.get(letters(state)) ?? state) : state,
    message: typeof message === "string" ? { parts: [{ text: message }] } : messageOrArtifactOf(message, eventMetadata),
    timestamp: typeof timestamp === "string" ? timestamp : undefined,
  };
}

/** A thought's mark on the message or the artifact, or on its event, is copied to its parts. */
function messageOrArtifactOf(holder: unknown, eventMetadata?: unknown): unknown {
  if (!isObject(holder)) return holder;
  const { role, parts: listed, content } = holder as Fields;
  const given = listed ?? content;
  let parts = each(typeof given === "string" ? [given] : given, partOf);
  const isMarked = hasThoughtMark(holder.metadata) || hasThoughtMark(eventMetadata);
  if (isMarked && Array.isArray(parts) && parts.every((part) => isObject(part) && !hasThoughtMark(part.metadata)))
    parts = parts.map((part) => ({ ...part, metadata: { ...part.metadata, [THOUGHT_MARK]: true } }));
  return {
    ...holder,
    messageId: idOf(holder.messageId ?? holder.message_id),
    artifactId: idOf(holder.artifactId ?? holder.artifact_id ?? holder.id),
    taskId: idOf(holder.taskId ?? holder.task_id),
    contextId: contextOf(holder),
    role: typeof role === "string" ? (/^(user|human)$/.test(letters(role)) ? "ROLE_USER" : "ROLE_AGENT") : role,
    parts,
  };
}

function partOf(given: unknown): unknown {
  if (typeof given === "string") return { text: given };
  if (!isObject(given)) return given;
  // `root` is Pydantic's wrapper, and `$case` that of the JavaScript SDK's own types.
  const part: Fields = isObject(given.root) ? given.root : given;
  const { file, data, content, metadata } = part;
  if (isObject(content) && typeof content.$case === "string") return { ...part, [content.$case]: content.value };
  if (isObject(file)) {
    const [raw, url] = [file.bytes ?? file.fileWithBytes, file.uri ?? file.fileWithUri];
    if (raw == null && url == null) return { data: part };
    return { raw, url, filename: file.name, mediaType: file.mimeType ?? file.mime_type, metadata };
  }
  if (isObject(data) && isObject(metadata))
    return { ...part, ...decodeData(data as JsonObject, metadata as JsonObject) };
  if (PART_FIELDS.some((name) => part[name] != null)) return part;
  if (typeof content === "string") return { ...part, text: content };
  // A part of an unknown kind is kept as data, so that nothing is lost.
  const isEmpty = Object.entries(part).every(([name, value]) => value === null || PART_LABELS.includes(name));
  return isEmpty ? part : { data: part };
}
