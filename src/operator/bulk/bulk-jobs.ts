/** Starts bulk jobs, and works through their items. Every process of a store takes part, so a job outlives any of them. */

import sql from "sql-template-tag";
import { invalidParams } from "../../protocol/errors.ts";
import type { Runtime } from "../../service/runtime.ts";
import { describeError } from "../../telemetry/log.ts";
import type { Operator } from "../identity.ts";
import type { BulkAction, BulkJobDetail, BulkStart } from "../list-views.ts";
import { Overview } from "../queries.ts";
import { type Filter, searchFor } from "../search.ts";
import { applyItem } from "./apply-item.ts";
import { insertJob, leaseItems, readJob, settleItem, stopItems } from "./job-rows.ts";
import { targetsOf } from "./targets.ts";

const TOPIC = "bulk";
const BATCH = 20;
/** After a replica's death, the items that it had taken wait this long. */
const LEASE_MS = 5000;
const RETRY_MS = 1000;

export interface BulkRequest {
  action: BulkAction;
  filter: Filter;
  dryRun?: boolean;
  reason?: string;
  /** The request is refused if more than this many match. */
  atMost?: number;
}

export class BulkJobs {
  readonly #runtime: Runtime;
  #working: Promise<void> | undefined;
  #isDue = false;
  #isStopped = true;
  #retry: NodeJS.Timeout | undefined;
  #unsubscribe: (() => void) | undefined;

  constructor(runtime: Runtime) {
    this.#runtime = runtime;
  }

  /** Goes on with the jobs that are in the store. */
  start(): void {
    this.#isStopped = false;
    this.#unsubscribe = this.#runtime.env.store.db.feed?.onSignal(TOPIC, async () => this.#wake());
    this.#wake();
  }

  /** Resolves once the current batch has ended. */
  async stop(): Promise<void> {
    this.#isStopped = true;
    this.#unsubscribe?.();
    clearTimeout(this.#retry);
    await this.#working;
  }

  async submit({ action, filter, dryRun, reason, atMost }: BulkRequest, operator: Operator): Promise<BulkStart> {
    const { env, tasks } = this.#runtime;
    const { store, log } = env;
    const selection = await searchFor(new Overview(store), filter);
    const targets = targetsOf(store.db.dialect, action, selection, this.#resumableAgents());
    const [{ count = 0 } = {}] = await store.db.all<{ count: number }>(
      sql`SELECT count(*) AS count FROM (${targets}) targets`,
    );
    if (dryRun) return { matched: count };
    if (atMost !== undefined && count > atMost)
      throw invalidParams({ field: "atMost", description: `is ${atMost}, but ${count} match now. Count them again` });
    const id = store.newId();
    await insertJob(store.db, { id, action, createdAt: tasks.now(), operator, reason }, targets, count);
    const { matched } = await readJob(store.db, id);
    log.info({ operator: operator.name, jobId: id, action, matched }, "An operator has started a bulk job");
    store.db.feed?.signal(TOPIC);
    this.#wake();
    return { matched, id };
  }

  /** Stopping a job that has ended changes nothing. */
  async stopJob(id: string, operator: Operator): Promise<BulkJobDetail> {
    const { store, log } = this.#runtime.env;
    await stopItems(store.db, id, operator);
    const job = await readJob(store.db, id);
    log.info({ operator: operator.name, jobId: job.id, stopped: job.stopped }, "An operator has stopped a bulk job");
    return job;
  }

  #resumableAgents(): string[] {
    const { env, scheduler } = this.#runtime;
    const elsewhere = (scheduler.versionsElsewhere?.() ?? []).map(({ agent }) => agent);
    return [...env.agents.keys(), ...elsewhere].filter((id) => !env.agents.get(id)?.executor);
  }

  #wake(): void {
    this.#isDue = true;
    if (this.#working || this.#isStopped) return;
    this.#working = this.#work().finally(() => {
      this.#working = undefined;
      if (this.#isDue) this.#wake();
    });
  }

  async #work(): Promise<void> {
    try {
      do this.#isDue = false;
      while (!this.#isStopped && (await this.#workOnBatch()));
    } catch (error) {
      this.#runtime.env.log.debug({ error: describeError(error) }, "Bulk jobs wait for the store");
      this.#isDue = false;
      clearTimeout(this.#retry);
      this.#retry = setTimeout(() => this.#wake(), RETRY_MS).unref();
    }
  }

  /** Resolves to whether there was one. */
  async #workOnBatch(): Promise<boolean> {
    const { env, tasks } = this.#runtime;
    const now = tasks.now();
    // The only process of a store needs no lease, and so goes on at once after a crash. Above 0, an item counts as taken.
    const until = env.store.shared ? now + LEASE_MS : 1;
    const leased = await leaseItems(env.store.db, [...env.agents.keys()], { now, until, limit: BATCH });
    if (!leased) return false;
    const { job, items } = leased;
    const results = await Promise.allSettled(
      items.map(async (item) => tasks.writeRows([settleItem(job, item, await applyItem(this.#runtime, job, item))])),
    );
    for (const result of results) if (result.status === "rejected") throw result.reason;
    return true;
  }
}
