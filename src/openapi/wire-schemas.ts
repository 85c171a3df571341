/** The specification's shapes as JSON Schemas. Those that recur get a name. */
import { z } from "zod";
import { type Dialect, nameIn } from "../protocol/calls/call.ts";
import { envelopeShape, requestShape, resultShape } from "../protocol/calls/shapes.ts";
import { isObject, type Json, type JsonObject } from "../protocol/json.ts";
import type { Method } from "../protocol/methods.ts";
import { objectAt } from "./text/source.ts";

/** Each shape is recognised by a set of fields that no earlier shape has. */
const NAMES: [name: string, fields: string[]][] = [
  ["Message", ["messageId", "role"]],
  ["Artifact", ["artifactId"]],
  ["Part", ["text", "raw"]],
  ["TaskStatus", ["state"]],
  ["Task", ["status", "history"]],
  ["TaskStatusUpdateEvent", ["taskId", "status"]],
  ["TaskArtifactUpdateEvent", ["taskId", "artifact"]],
  ["SendMessageConfiguration", ["acceptedOutputModes"]],
  ["SendMessageRequest", ["message", "configuration"]],
  ["StreamResponse", ["task", "statusUpdate"]],
  ["SendMessageResponse", ["task", "message"]],
];

export class WireSchemas {
  /** For `components.schemas`. */
  readonly named: JsonObject = {};

  /** Both schemas describe what is on the wire. On JSON-RPC, that is the envelope. */
  contractsOf(dialect: Dialect, operation: Method): { requestSchema: Json; responseSchema: Json } {
    const { version, binding } = dialect;
    const suffix = version === "0.3" ? "V03" : "";
    const [request, result] = [requestShape(version, operation), resultShape(version, operation)];
    const convert = (shape: z.ZodType): Json => {
      const { $schema: _, ...schema } = z.toJSONSchema(shape, { io: "input", unrepresentable: "any" });
      return this.#hoist(schema as Json, suffix);
    };
    if (binding !== "JSONRPC") return { requestSchema: convert(request), responseSchema: convert(result) };
    const envelope = envelopeShape([nameIn(version, operation) ?? ""], request);
    const reply = z.object({ jsonrpc: z.literal("2.0"), id: z.union([z.string(), z.int()]), result });
    return {
      requestSchema: this.name(`${operation}Call${suffix}`, convert(envelope)),
      responseSchema: this.name(`${operation}Reply${suffix}`, convert(reply)),
    };
  }

  name(name: string, schema: Json): Json {
    this.named[name] = schema;
    return { $ref: `#/components/schemas/${name}` };
  }

  #hoist(node: Json | undefined, suffix: string): Json {
    if (Array.isArray(node)) return node.map((item) => this.#hoist(item, suffix));
    if (!isObject(node)) return node ?? null;
    const kept = Object.entries(node).filter(([key, value]) => !isNoise(key, value, node));
    const schema = Object.fromEntries(kept.map(([key, value]) => [key, this.#hoist(value, suffix)]));
    const fields = objectAt(schema, "properties");
    const [name] = NAMES.find(([, identifying]) => identifying.every((field) => field in fields)) ?? [];
    // Zod cannot express "exactly one field" in JSON Schema.
    if (name === "StreamResponse" || name === "SendMessageResponse") {
      schema.oneOf = Object.keys(fields).map((field) => ({ required: [field] }));
    }
    return name ? this.name(name + suffix, schema) : schema;
  }
}

/**
 * Keywords to drop: `additionalProperties`, as an agent may add fields (§5.7), and those that only restate a type or a
 * format.
 */
function isNoise(key: string, value: Json | undefined, schema: JsonObject): boolean {
  if (key === "additionalProperties" || (key === "pattern" && "format" in schema)) return true;
  if (key === "properties") return Object.keys(objectAt(value)).length === 0;
  return typeof value === "number" && Math.abs(value) === Number.MAX_SAFE_INTEGER;
}
