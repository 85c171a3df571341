/** A parsed document. All of it is plain JSON. */
import type { Severity } from "../card/finding.ts";
import type { Call } from "../protocol/calls/call.ts";
import type { Json, JsonObject } from "../protocol/json.ts";
import type { Binding, Version } from "../protocol/methods.ts";
import type { Path } from "./text/source.ts";

export interface Spec {
  title: string;
  description: string;
  /** The version of the API, not of OpenAPI. */
  version: string;
  /**
   * The whole document, with its aliases expanded. Absent if the text is not an OpenAPI 3 document; a finding says why.
   */
  document?: JsonObject;
  /** In the order of their lines. */
  findings: SpecFinding[];
  operations: Operation[];
}

export interface SpecFinding {
  severity: Severity;
  /** A stable id, such as `bad-endpoint`. */
  rule: string;
  line: number;
  message: string;
  /** The id of the A2A operation that it is about. */
  operation?: string;
}

export type Report = (severity: Severity, rule: string, path: Path, message: string) => void;

export type Operation = A2AOperation | ForeignOperation;

export interface OperationHead {
  /** The verb and the path, as in `POST /ask`. A webhook's is `POST webhook:name`. */
  id: string;
  path: string;
  /** In upper case. */
  verb: string;
  line: number;
  /** Where the operation is written, once a `$ref` to its path item has been followed. */
  at: Path;
  operationId?: string;
  summary: string;
  description: string;
  tags: string[];
  deprecated: boolean;
}

/** An operation that is not A2A. It is listed, but never edited or sent. */
export interface ForeignOperation extends OperationHead {
  kind: "http" | "mcp" | "other";
  /** As `x-protocol` names it, in lower case. */
  protocol: string;
}

export interface A2AOperation extends OperationHead {
  kind: "a2a";
  settings: A2ASettings;
  example?: Json;
  agentCard?: JsonObject;
  requestSchema?: Json;
  responseSchema?: Json;
  /** Where `x-a2a` is written, once a `$ref` to it has been followed. */
  extensionAt: Path;
  /** The example, ready to send. Absent if there is none, or if it or a setting has an error. */
  call?: Call;
}

/** The settings, in their standard spelling. An invalid one holds a default, or what was written. */
export interface A2ASettings {
  version: Version;
  binding: Binding;
  endpoint: string;
  /** The method that is sent. On JSON-RPC, that is the example's. */
  method: string;
  agentCardUrl?: string;
}

export function isA2A(operation: Operation): operation is A2AOperation {
  return operation.kind === "a2a";
}
