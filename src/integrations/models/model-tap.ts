/** Lets `errand eval` intercept each model call, to record its answer or to replay a recorded one. */
import { hash } from "node:crypto";
import type { Json } from "../../protocol/json.ts";
import type { Answer, ModelRequest } from "./answer.ts";

export type ModelWork = (answer: Answer) => Promise<unknown>;
type ModelTap = (request: ModelRequest, answer: Answer, work: ModelWork) => Promise<unknown>;

/** It is global because the loader of an agent's file may load a second copy of this module. */
const TAP: unique symbol = Symbol.for("errand.modelTap");
const holder = globalThis as { [TAP]?: ModelTap };

const UUID = /\b[\da-f]{8}(?:-[\da-f]{4}){3}-[\da-f]{12}\b/gi;
/** Every call's whole prompt is searched, and this is much quicker to look for. */
const UUID_MIDDLE = /-[\da-f]{4}-[\da-f]{4}-/i;
/** A file's content, which is too long to keep and says nothing to a reader. */
const BASE64 = /^(data:[^,]{0,200},)?[A-Za-z\d+/]{1024}[A-Za-z\d+/=]*$/;

export function setModelTap(tap: ModelTap): void {
  holder[TAP] = tap;
}

export function callModel(request: ModelRequest, answer: Answer, work: ModelWork): Promise<unknown> {
  const tap = holder[TAP];
  return tap ? tap(request, answer, work) : work(answer);
}

/** All that decides a model's answer. UUIDs are left out, because those of tasks and keys differ in every run. */
export function describeRequest(request: ModelRequest): Json {
  return JSON.parse(requestText(request));
}

function requestText({ model, prompt, settings }: ModelRequest): string {
  const json = JSON.stringify({ model, prompt, settings }, function (this: Record<string, unknown>, key, value) {
    const given = this[key];
    if (given instanceof Uint8Array) return `<file ${shortHash(given)}>`;
    if (typeof value === "string")
      return !value.includes(" ") && BASE64.test(value) ? `<file ${shortHash(value)}>` : value;
    return typeof value === "bigint" ? String(value) : value;
  });
  return UUID_MIDDLE.test(json) ? json.replace(UUID, "<uuid>") : json;
}

/** `undefined` for a request that JSON cannot hold. */
export function digestOfRequest(request: ModelRequest): string | undefined {
  try {
    return shortHash(requestText(request));
  } catch {
    return undefined;
  }
}

function shortHash(content: string | Uint8Array): string {
  return hash("sha256", content).slice(0, 24);
}
