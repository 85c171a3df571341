/** The limits that tasks share: a step's `concurrency` and `rate`, and an agent's `overlap`. */

import type { Feature, Limited } from "../../engine/feature.ts";
import type { TaskRecord } from "../../engine/records/task.ts";
import type { Operation } from "../../engine/run/operation.ts";
import type { Transaction } from "../../engine/transaction.ts";
import type { FeatureEnvironment } from "../environment.ts";
import { followState, interruptEarlier, notifyQueuedTask } from "./overlap.ts";
import { SlotQueue } from "./slot-queue.ts";
import { acquire, notifyStep, releaseSlots } from "./step-slots.ts";

export class FlowControl implements Feature {
  readonly queue: SlotQueue;
  readonly #env: FeatureEnvironment;

  constructor(env: FeatureEnvironment) {
    this.#env = env;
    this.queue = new SlotQueue(env, (tx, ticket, wait, change) =>
      wait === undefined ? notifyQueuedTask(tx) : notifyStep(tx, ticket, wait, change),
    );
  }

  acquire(operation: Operation, limits: Limited, attempts: number): Promise<void> {
    return acquire({ newId: this.#env.store.newId, settled: () => this.queue.settled }, operation, limits, attempts);
  }

  beforeCommit(tx: Transaction): void {
    releaseSlots(tx);
    followState(tx);
  }

  afterCommit({ observations }: Transaction): void {
    for (const one of observations) if (one.kind === "slotsChanged") this.queue.serve(one.keys);
  }

  dueAt({ features, createdAt }: TaskRecord): number | undefined {
    return features.interrupts && createdAt;
  }

  onDue({ current }: Transaction): ((task: TaskRecord) => Promise<void>) | undefined {
    return current.features.interrupts && ((task) => interruptEarlier(this.#env, task));
  }
}
