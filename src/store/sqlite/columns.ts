/** From records to the values of their rows. */
import { isInterrupted } from "../../protocol/states.ts";
import type { LogEvent, Owner, TaskRecord } from "../records.ts";
import type { SqlValue } from "./database.ts";

export function toJson(value: unknown): string {
  return JSON.stringify(value);
}

export function fromJson<Value>(json: string): Value {
  return JSON.parse(json);
}

export function ownerColumns({ agent, caller }: Owner): SqlValue[] {
  return [agent, JSON.stringify(caller.tenant), JSON.stringify(caller.subject)];
}

export function contextColumns(owner: Owner, contextId: string): SqlValue[] {
  return [...ownerColumns(owner), JSON.stringify(contextId)];
}

export function stateColumns({ status, readyAt, wakeAt, finishedAt, held }: TaskRecord): SqlValue[] {
  const statusAt = Date.parse(status.timestamp);
  return [status.state, statusAt, readyAt ?? null, wakeAt ?? null, finishedAt ?? null, Number(held !== undefined)];
}

export function isTurn({ update, answer }: LogEvent): boolean {
  const state = update.statusUpdate?.status.state;
  return update.task !== undefined || answer !== undefined || (state !== undefined && isInterrupted(state));
}
