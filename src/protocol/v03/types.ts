/** A2A 0.3 on JSON-RPC, where it differs from 1.0. */
import type { JsonObject } from "../json.ts";
import type * as v1 from "../types.ts";

export type Part = { metadata?: JsonObject } & (
  | { kind: "text"; text: string }
  | { kind: "file"; file: { bytes?: string; uri?: string; name?: string; mimeType?: string } }
  | { kind: "data"; data: JsonObject }
);

export interface Message extends Omit<v1.Message, "role" | "parts"> {
  kind: "message";
  role: "user" | "agent";
  parts: Part[];
}

export interface Artifact extends Omit<v1.Artifact, "parts"> {
  parts: Part[];
}

export interface TaskStatus {
  state: string;
  message?: Message;
  timestamp?: string;
}

export interface Task extends Omit<v1.Task, "status" | "artifacts" | "history"> {
  kind: "task";
  status: TaskStatus;
  artifacts?: Artifact[];
  history?: Message[];
}

interface StatusUpdate extends Omit<v1.TaskStatusUpdateEvent, "status"> {
  kind: "status-update";
  status: TaskStatus;
  /** The stream closes after this event. */
  final: boolean;
}

interface ArtifactUpdate extends Omit<v1.TaskArtifactUpdateEvent, "artifact"> {
  kind: "artifact-update";
  artifact: Artifact;
}

export type Event = Task | Message | StatusUpdate | ArtifactUpdate;

/** 0.3 data is always an object. The official SDKs wrap any other value as `{ value }`, and set this in the metadata. */
export const WRAPPED_DATA = "data_part_compat";
