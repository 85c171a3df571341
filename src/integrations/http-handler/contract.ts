/**
 * The request and response formats of a handler. Errors never quote a response, which the caller may not be allowed to
 * read.
 */
import { z } from "zod";
import { A2AError } from "../../protocol/errors.ts";
import * as field from "../../protocol/fields.ts";
import { findNonJson, isObject } from "../../protocol/json.ts";
import { DEFAULT_LIMITS } from "../../protocol/limits.ts";
import { partSchema } from "../../protocol/schemas.ts";
import type { Message, Part } from "../../protocol/types.ts";

/** The maximum size of a request or response body. */
export const MAX_BODY_BYTES = 1024 * 1024;

export interface HandlerRequest {
  message: Message;
  contextId: string;
  /** The task's earlier messages, when `message` answers a question. */
  history?: Message[];
}

export interface HandlerAnswer {
  parts: Part[];
  inputRequired?: boolean;
}

const answerSchema: z.ZodType<HandlerAnswer> = field.message({
  parts: z.array(partSchema, field.must("an array of parts")).min(1, "must hold at least one part"),
  inputRequired: field.flag.optional(),
});

export function encodeRequest(request: HandlerRequest): string {
  const body = JSON.stringify(request);
  if (Buffer.byteLength(body) <= MAX_BODY_BYTES) return body;
  const what = request.history ? "The message with those before it" : "The message";
  throw new A2AError("REQUEST_TOO_LARGE", `${what} is over the handler's limit of 1 MiB. Send large files by URL.`);
}

export function decodeAnswer(bytes: ArrayBuffer): HandlerAnswer {
  const json = parseJson(bytes);
  const { messageParts, jsonDepth } = DEFAULT_LIMITS;
  if (isObject(json) && Array.isArray(json.parts) && json.parts.length > messageParts) {
    throw invalidAnswer(`has more than ${messageParts} parts`);
  }
  const nonJson = findNonJson(json, jsonDepth);
  if (nonJson) throw invalidAnswer(`has a value that ${nonJson.description}`);
  const { data, error } = answerSchema.safeParse(json);
  if (error) {
    throw invalidAnswer(`is not a Message such as {"parts":[{"text":"Hello"}]}: ${field.describeIssues(error)}`);
  }
  // Check the size again, because parsing can grow the value: 1e9 is written out, and base64 is padded.
  if (Buffer.byteLength(JSON.stringify(data)) > MAX_BODY_BYTES) throw answerTooLarge();
  return data;
}

export function answerTooLarge(): A2AError {
  return invalidAnswer("is over the limit of 1 MiB");
}

export function invalidAnswer(problem: string): A2AError {
  return new A2AError("INVALID_AGENT_RESPONSE", `The handler's answer ${problem}.`);
}

function parseJson(bytes: ArrayBuffer): unknown {
  try {
    return JSON.parse(new TextDecoder("utf-8", { fatal: true }).decode(bytes));
  } catch {
    throw invalidAnswer(bytes.byteLength === 0 ? "is empty" : "is not JSON in UTF-8");
  }
}
