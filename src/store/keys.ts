/** Encodes untrusted text as column values. This is part of the stored format. */

import { hash } from "node:crypto";
import type { Owner } from "../engine/records/task.ts";
import type { Caller } from "../protocol/caller.ts";
import { principalOf } from "../protocol/caller.ts";

const MAX_KEY_LENGTH = 128;

/**
 * Encodes the value as JSON, because neither database accepts a NUL in text. A long value is hashed to fit in an index.
 */
export function keyOf(value: unknown): string {
  const json = JSON.stringify(value);
  return json.length <= MAX_KEY_LENGTH ? json : hash("sha256", json, "base64url");
}

export function ownerKey({ agent, caller }: Owner): string {
  return keyOf([agent, caller.tenant, principalOf(caller)]);
}

export function callerKey({ tenant, subject }: Caller): string {
  return `${keyOf(tenant)} ${keyOf(subject)}`;
}

/** The text that a key was made from, or its hash if that was too long. */
export function textOfKey(key: string): string {
  return key.startsWith('"') ? JSON.parse(key) : key;
}

/** A task of stored format 1 has no version. */
export function versionKey(version = ""): string {
  return keyOf(version);
}

export function scopeKey({ agent, caller }: Owner, scope: string): string {
  return keyOf([agent, caller.tenant, scope]);
}

/** Makes an untrusted task id safe to query. PostgreSQL refuses a NUL, and SQLite stops reading at one. */
export function searchable(id: string): string {
  return id.includes("\0") ? "\uFFFD" : id;
}
