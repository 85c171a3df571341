/** From records to the values of their rows. */
import { type Owner, principalOf, type TaskRecord } from "../records.ts";
import type { SqlValue } from "./database.ts";

export function toJson(value: unknown): string {
  return JSON.stringify(value);
}

export function fromJson<Value>(json: string): Value {
  return JSON.parse(json);
}

export function ownerColumns({ agent, caller }: Owner): SqlValue[] {
  return [agent, JSON.stringify(caller.tenant), JSON.stringify(principalOf(caller))];
}

export function contextColumns(owner: Owner, contextId: string): SqlValue[] {
  return [...ownerColumns(owner), JSON.stringify(contextId)];
}

export function stateColumns({ status, readyAt, wakeAt, finishedAt, held, awaitedScope }: TaskRecord): SqlValue[] {
  const statusAt = Date.parse(status.timestamp);
  const times = [statusAt, readyAt ?? null, wakeAt ?? null, finishedAt ?? null];
  return [status.state, ...times, Number(held !== undefined), awaitedScope === undefined ? null : toJson(awaitedScope)];
}
