/** Plans `task.waitFor`. Its recorded result is the event's data, as a typed value. */

import { z } from "zod";
import type { Validator } from "../../agent/validator.ts";
import type { WaitForOptions } from "../../agent/waiting.ts";
import { compileSchema } from "../../engine/operations/compile-schema.ts";
import { toTypedRecord } from "../../engine/recordable.ts";
import type { Operation, Plan } from "../../engine/run/operation.ts";
import { scanned } from "../../engine/scan.ts";
import type { Transaction, Transition } from "../../engine/transaction.ts";
import { shortened } from "../../engine/transitions/audit.ts";
import { withdraw } from "../../engine/transitions/waits.ts";
import { readParts } from "../../protocol/content.ts";
import { formatDuration } from "../../protocol/duration.ts";
import { describeViolations, ErrandError, Rejected, TimeoutError } from "../../protocol/errors.ts";
import { must } from "../../protocol/fields.ts";
import { type Json, quote } from "../../protocol/json.ts";
import * as option from "../../protocol/options.ts";
import { deleteFrom } from "../../store/schema.ts";
import { describeError } from "../../telemetry/log.ts";
import type { FeatureEnvironment } from "../environment.ts";
import { readUnread, removeUnread, unreadOf } from "../inbox/inbox.ts";
import { dataOf } from "./event-data.ts";
import type { OpenWaits } from "./open-waits.ts";
import { type EventWait, markReadBy, matchEvents, type StoredEvent, updateEvents } from "./records.ts";

/** How long a sender waits to hear whether the code refuses its event. */
export const VERDICT_WAIT_MS = 5000;

const DEFAULT_TIMEOUT_MS = 30 * 86_400_000;

const FORGET_KEY = deleteFrom("idempotency");

const optionsSchema = option.object({
  timeout: option.duration.optional(),
  schema: z.unknown().optional(),
  verify: (option.callback as z.ZodType<NonNullable<WaitForOptions["verify"]>>).optional(),
  signal: z.instanceof(AbortSignal, must("an AbortSignal")).optional(),
});

type Options = z.output<typeof optionsSchema> & { name: string; validator?: Validator };
/** The sender is told the `refusal`. Only the audit log has the `error`, which is the agent's own. */
type Reading = { value: unknown; refusal?: undefined } | { refusal: string; error?: string };

export function planWaitFor(
  env: FeatureEnvironment,
  open: OpenWaits,
  what: string,
  name: string,
  given: unknown = {},
): Plan {
  const options = option.parse(optionsSchema, given, what);
  const live: Plan["live"] = async (operation) => {
    const validator = compileSchema(operation.run, options.schema, what);
    open.check(operation, name);
    const remove = options.signal ? undefined : open.add(operation, name);
    return nextEvent(env, operation, { ...options, name, validator }).finally(remove);
  };
  return { live };
}

async function nextEvent(env: FeatureEnvironment, operation: Operation, options: Options): Promise<Json | undefined> {
  const { run, key } = operation;
  const { name, timeout = DEFAULT_TIMEOUT_MS, signal } = options;
  const checks = (options.validator ?? options.verify ?? env.scan) && true;
  const onAbort = (): void => void run.write((tx) => withdraw(tx, key));
  let open: Transition | undefined;
  if (!operation.openWait) {
    open = (tx) => {
      tx.task.waits.set(key, { kind: "event", name, since: tx.now, until: tx.now + timeout, checks });
      matchEvents(tx, name);
    };
  }
  // Unless the event is read, it stays for another wait.
  operation.onRecord = (tx) => {
    withdraw(tx, key);
    const taken = unreadOf(tx.current).find(({ readBy }) => readBy === key);
    if (taken) markReadBy(tx, taken.number, undefined);
    matchEvents(tx, name);
  };

  while (!signal?.aborted) {
    signal?.addEventListener("abort", onAbort);
    const { number, since, until } = (await operation.wait(open)) as EventWait;
    signal?.removeEventListener("abort", onAbort);
    if (signal?.aborted) break;
    if (number === undefined)
      throw new TimeoutError(`No event ${quote(name)} came within ${formatDuration(until - since)}.`);

    const event = await run.retryWhileUnavailable(() => readUnread<StoredEvent>(env.store.db, run.task.id, number));
    // Only a runner that has taken the task over can have read it.
    if (!event) return run.leave(key);
    const reading = await read(operation, event, options);
    if (reading.refusal === undefined) {
      const value = toTypedRecord(reading.value, `The event ${quote(name)}`, env.limits);
      operation.onRecord = (tx) => removeUnread(tx, [number]);
      return value;
    }
    // The shutdown may have caused the error, so the next run checks the event again.
    if (reading.error !== undefined && (run.draining || run.stopped)) return run.leave(key);
    run.redactor.log.warn({ ...run.logFields, event: name }, "An event was refused. The task's audit log says why");
    const why = shortened(run.redactor.mask(reading.refusal));
    const reason = reading.error === undefined ? why : shortened(run.redactor.mask(`${why}: ${reading.error}`));
    open = (tx) => refuse(tx, key, event, why, reason);
  }
  throw new ErrandError("WITHDRAWN", `The agent stopped waiting for the event ${quote(name)}.`);
}

async function read({ run }: Operation, event: StoredEvent, { verify, validator }: Options): Promise<Reading> {
  const { env, redactor, task } = run;
  const { body: text, headers } = redactor.withLinks(event);
  const body = Buffer.from(text, "latin1");
  let data: Json | undefined = await dataOf(body, event.contentType, env.limits);
  // The sender chooses what the checks get. If their errors failed the task, one bad request would end it for good.
  try {
    if (verify && (await verify({ body, headers, receivedAt: new Date(event.receivedAt) })) !== true)
      return { refusal: "its signature is not valid" };
  } catch (error) {
    return { refusal: "its signature could not be checked", error: describeError(error).message };
  }
  try {
    ({ data } = readParts(await scanned(env, "incoming", { ...task, taskId: task.id }, [{ data }])));
  } catch (error) {
    if (error instanceof Rejected) return { refusal: error.message };
    throw error;
  }
  try {
    const verdict = (await validator?.check(data, "data")) ?? { value: data };
    return verdict.violations ? { refusal: describeViolations(verdict.violations) } : { value: verdict.value };
  } catch (error) {
    return { refusal: "its data could not be checked", error: describeError(error).message };
  }
}

/** Drops the event, and goes on waiting until the same deadline. */
function refuse(tx: Transaction, key: string, event: StoredEvent, why: string, reason: string): void {
  const wait = tx.task.waits.get(key) as EventWait;
  const { number = 0, name } = wait;
  removeUnread(tx, [number]);
  // The sender may then send a corrected event under the same Idempotency-Key.
  if (event.key !== undefined) tx.write(FORGET_KEY, event.key);
  const recent = tx.task.features.events?.refused?.filter(({ at }) => at > tx.now - 2 * VERDICT_WAIT_MS) ?? [];
  updateEvents(tx, { refused: [...recent.slice(-99), { number, at: tx.now, why }] });
  tx.audit({ kind: "event-refused", name, reason });
  Object.assign(wait, { number: undefined, settledAt: undefined });
  matchEvents(tx, name);
}
