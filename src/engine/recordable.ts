import { toParts } from "../protocol/content.ts";
import { ErrandError } from "../protocol/errors.ts";
import { findNonJson, type Json } from "../protocol/json.ts";
import { describeLimit, type Limits } from "../protocol/limits.ts";
import type { Part } from "../protocol/types.ts";
import { encodeTyped } from "./records/typed-value.ts";

/** The size of `value` as JSON. */
export function bytesOf(value: unknown): number {
  return Buffer.byteLength(JSON.stringify(value));
}

/** Returns a copy of `value` as the journal would return it. Throws if that copy would differ from `value`. */
export function toRecordable(value: unknown, what: string, limits: Limits): Json | undefined {
  if (value === undefined) return undefined;
  const nonJson = findNonJson(value, limits.jsonDepth);
  if (nonJson) {
    const problem = `${nonJson.field || "it"} ${nonJson.description}`;
    const fix = "Use plain objects, arrays, strings, numbers, booleans and null.";
    throw new ErrandError("NOT_JSON", `${what} cannot be recorded: ${problem}. ${fix}`);
  }
  return JSON.parse(JSON.stringify(value));
}

/** The JSON to store for a value that keeps its types. `decodeTyped` makes a copy of the value from it. */
export function toTypedRecord(value: unknown, what: string, limits: Limits): Json | undefined {
  return value === undefined ? undefined : JSON.parse(toTypedText(value, what, limits));
}

/** The same as text. The value must not be `undefined`. */
export function toTypedText(value: unknown, what: string, limits: Limits): string {
  const encoded = encodeTyped(value, limits.jsonDepth);
  if ("problem" in encoded) {
    const fix = "Use plain data, which may hold a Date, Map, Set, BigInt, URL or bytes.";
    throw new ErrandError("NOT_JSON", `${what} cannot be recorded: ${encoded.problem}. ${fix}`);
  }
  if (Buffer.byteLength(encoded.json) > limits.stepResultBytes) {
    const fix = "Deliver it as an artifact, or keep it elsewhere and return where.";
    throw new ErrandError("LIMIT_EXCEEDED", `${what} is over ${describeLimit(limits, "stepResultBytes")}. ${fix}`);
  }
  return encoded.json;
}

/** The parts of a message from the agent, checked against the limits for incoming messages. */
export function toMessageParts(content: unknown, what: string, limits: Limits): Part[] {
  const parts = toParts(content, what, limits.jsonDepth);
  const tooLong = bytesOf(parts) > limits.requestBytes;
  if (!tooLong && parts.length <= limits.messageParts) return parts;
  const limit = describeLimit(limits, tooLong ? "requestBytes" : "messageParts");
  throw new ErrandError("LIMIT_EXCEEDED", `${what} is over ${limit}. Deliver it as an artifact.`);
}
