/** From records to the values of their rows. */

import { principalOf } from "../../protocol/caller.ts";
import type { Owner, TaskRecord } from "../records.ts";
import type { SqlValue } from "./database.ts";

/** Takes a task's number, and the first and last of its own numbers. */
export const PLACES = "place BETWEEN (?1 << 32) | ?2 AND (?1 << 32) | ?3";
/** Takes a JSON array. */
export const AMONG = "IN (SELECT value FROM json_each(?))";
export const LAST_PLACE = 2 ** 32 - 1;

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

export function callerColumns({ caller: { subject, onBehalfOf } }: Owner): SqlValue[] {
  return [toJson(subject), onBehalfOf === undefined ? null : toJson(onBehalfOf)];
}

export function stateColumns(task: TaskRecord): SqlValue[] {
  const { status, readyAt, wakeAt, finishedAt, held, awaitedScope, answerBy } = task;
  const times = [Date.parse(status.timestamp), readyAt ?? null, wakeAt ?? null, finishedAt ?? null];
  const scope = awaitedScope === undefined ? null : toJson(awaitedScope);
  return [status.state, ...times, Number(held !== undefined), scope, answerBy ?? null];
}
