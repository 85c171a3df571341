/** A step with a `concurrency` or a `rate` takes a ticket for each attempt, and waits until that is granted. */

import type { Limited } from "../../engine/feature.ts";
import type { Wait } from "../../engine/records/wait.ts";
import type { Operation } from "../../engine/run/operation.ts";
import type { Transaction } from "../../engine/transaction.ts";
import { endWait, wake } from "../../engine/transitions/waits.ts";
import { keyOf } from "../../store/keys.ts";
import { addTicket, releaseTicket, reportChange, STAGE, startTicket, type Ticket } from "./slot-rows.ts";

interface SlotWait extends Ticket {
  kind: "slot";
  since: number;
  /** How many attempts the step has made. */
  attempts: number;
  /** Absent while it waits. With "revoked" it has no ticket, and must queue again. */
  stage?: "granted" | "running" | "revoked";
  settledAt?: number;
}

declare module "../../engine/records/wait.ts" {
  interface WaitKinds {
    slot: SlotWait;
  }
}

declare module "../../engine/records/task.ts" {
  interface FeatureState {
    /** Some step of the task has had a limit. */
    isLimited?: true;
  }
}

/** A shorter wait is left out of the timeline. */
const MIN_SHOWN_WAIT_MS = 100;

interface Queue {
  newId(): string;
  /** Resolves once the tickets that were just added have been looked at. */
  settled(): Promise<void>;
}

/** An attempt begins only after its commit. Until its real start is stored, a rate allows this long for that. */
const MAX_COMMIT_MS = 15_000;

export async function acquire(queue: Queue, operation: Operation, given: Limited, attempts: number): Promise<void> {
  const { run, key } = operation;
  const limits = Object.entries(given).flatMap(([kind, limit]) =>
    limit ? { ...limit, key: keyOf([kind, limit.key]) } : [],
  );
  for (let started = false; !started; ) {
    const earlier = operation.openWait?.kind === "slot" ? operation.openWait : undefined;
    if (!earlier || earlier.stage === "running" || earlier.stage === "revoked") {
      const id = queue.newId();
      await operation.write((tx) => enqueue(tx, key, { id, arrival: earlier?.arrival ?? id, limits }, attempts));
      // If there is a free slot, the task need not pause.
      await queue.settled();
    }
    await operation.wait(undefined);
    await operation.write((tx) => {
      started = start(tx, key);
    });
    if (run.stopped) return run.leave(key);
  }
  // The attempt begins only now, so a rate's period is counted again from here.
  if (given.rate) void run.write((tx) => countStart(tx, tx.task.waits.get(key)));
}

function enqueue(tx: Transaction, key: string, ticket: Ticket, attempts: number): void {
  endWait(tx, key);
  tx.task.features.isLimited = true;
  tx.task.waits.set(key, { kind: "slot", ...ticket, since: tx.now, attempts });
  addTicket(tx, ticket, key);
}

function start(tx: Transaction, key: string): boolean {
  const wait = tx.task.waits.get(key);
  if (wait?.kind !== "slot" || wait.stage !== "granted") return false;
  if (tx.now - wait.since >= MIN_SHOWN_WAIT_MS)
    tx.audit({ kind: "waited", key, reason: "slot", start: wait.since, end: tx.now });
  Object.assign(wait, { stage: "running", settledAt: undefined });
  countStart(tx, wait, MAX_COMMIT_MS);
  return true;
}

function countStart(tx: Transaction, wait: Wait | undefined, delay = 0): void {
  if (wait?.kind !== "slot" || wait.stage !== "running") return;
  for (const limit of wait.limits) startTicket(tx, wait, limit, STAGE.running, limit.per && tx.now + delay + limit.per);
  // Those who wait for a rate learn from this when its period ends.
  if (wait.limits.some(({ per }) => per)) reportChange(tx, wait);
}

export function notifyStep(tx: Transaction, ticket: string, key: string, change: "granted" | "revoked"): boolean {
  const wait = tx.task.waits.get(key);
  if (wait?.kind !== "slot" || wait.id !== ticket || wait.stage === "revoked") return false;
  if (change === "revoked") {
    revoke(tx, wait);
  } else if (wait.stage === undefined) {
    Object.assign(wait, { stage: "granted", settledAt: tx.now });
    wake(tx);
  }
  return true;
}

function revoke(tx: Transaction, wait: SlotWait): void {
  releaseTicket(tx, wait);
  Object.assign(wait, { stage: "revoked", settledAt: tx.now });
  if (tx.task.readyAt === undefined) wake(tx);
}

/** Frees the slots of attempts that have ended, or that cannot go on: the task is held, or has lost its runner. */
export function releaseSlots(tx: Transaction): void {
  const { current, before } = tx;
  if (!current.features.isLimited) return;
  for (const one of [...tx.observations])
    if (one.kind === "waited" && one.wait.kind === "slot") releaseTicket(tx, one.wait);

  const isHeld = current.held !== undefined && before.held === undefined;
  if (!isHeld && !(before.claimed && (!current.claimed || current.epoch !== before.epoch))) return;
  const mustGo = (wait: Wait): wait is SlotWait =>
    wait.kind === "slot" && (isHeld ? wait.stage !== "revoked" : wait.stage === "running");
  for (let found = tx.task.waits.find(mustGo); found; found = tx.task.waits.find(mustGo)) revoke(tx, found[1]);
}
