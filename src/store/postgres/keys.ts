import { hash } from "node:crypto";
import { principalOf } from "../../protocol/caller.ts";
import type { Owner } from "../records.ts";

/** What text from outside is found by. It is part of the stored format. */
export function keyOf(...values: unknown[]): string {
  return hash("sha256", JSON.stringify(values), "base64url");
}

export function ownerKey({ agent, caller }: Owner): string {
  return keyOf(agent, caller.tenant, principalOf(caller));
}

export function scopeKey({ agent, caller }: Owner, scope: string): string {
  return keyOf(agent, caller.tenant, scope);
}

/** PostgreSQL refuses a NUL in text, and no id that we have made holds one. */
export function searchable(id: string): string {
  return id.includes("\0") ? "\uFFFD" : id;
}
