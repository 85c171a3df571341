/** Adds `task.eventUrl` and `task.waitFor`, and hands a failed task's events on to the task that resumes it. */

import { z } from "zod";
import type { Feature, OperationTools } from "../../engine/feature.ts";
import type { TaskRecord } from "../../engine/records/task.ts";
import { decodeTyped } from "../../engine/records/typed-value.ts";
import type { Live } from "../../engine/run/operation.ts";
import { ifDamaged } from "../../engine/storage.ts";
import type { Transaction } from "../../engine/transaction.ts";
import { must, text } from "../../protocol/fields.ts";
import type { Json } from "../../protocol/json.ts";
import * as option from "../../protocol/options.ts";
import { insertInto } from "../../store/schema.ts";
import type { FeatureEnvironment } from "../environment.ts";
import { addUnread, readUnread, removeUnread, unreadOf, updateInbox } from "../inbox/inbox.ts";
import { linkSite } from "../link-site.ts";
import { OpenWaits } from "./open-waits.ts";
import { matchEvents, updateEvents } from "./records.ts";
import { planWaitFor } from "./wait-for.ts";

export const EVENTS_PATH = "/events";

/** A name is part of the URL. */
export const eventName = option.name
  .max(200, "must have at most 200 characters")
  .refine((name) => !/\p{Surrogate}/u.test(name), "must be valid Unicode");

const nameSchema = option.object({ name: eventName });
const urlSchema = option.object({
  headers: z.array(text.regex(/^[\w-]+$/, "must be a header's name"), must("an array of header names")).default([]),
});

const INSERT_ORIGIN = insertInto("origins");

export function events(env: FeatureEnvironment): Feature {
  return {
    operations(tools) {
      let open: OpenWaits | undefined;
      return {
        eventUrl: (name, options) => eventUrl(env, tools, name, options),
        async waitFor(name: string, options?: unknown) {
          const recorded = await tools.perform<Json | undefined>("waitFor", name, (what) => {
            option.parse(nameSchema, { name }, what);
            open ??= new OpenWaits();
            return planWaitFor(env, open, what, name, options);
          });
          return decodeTyped(recorded) as never;
        },
      };
    },
    beforeCommit(tx) {
      for (const one of tx.observations) {
        if (one.kind !== "waited" || one.wait.kind !== "event") continue;
        tx.audit({
          kind: "waited",
          key: one.key,
          reason: "event",
          start: one.wait.since,
          end: one.wait.settledAt ?? tx.now,
        });
      }
    },
    dueAt: (task) => (mustHandOn(task) ? task.finishedAt : undefined),
    onDue: (tx) => (mustHandOn(tx.task) ? (task) => handOn(env, task) : undefined),
  };
}

/** The journal has the server's address, so that the URL stays the same when that changes. It never has the secret. */
async function eventUrl(
  env: FeatureEnvironment,
  tools: OperationTools,
  name: string,
  given: unknown = {},
): Promise<string> {
  const { run } = tools;
  const { firstTaskId } = run.start;
  const site = await tools.perform<string>("eventUrl", name, (what) => {
    option.parse(nameSchema, { name }, what);
    const headers = option.parse(urlSchema, given, what).headers.map((header) => header.toLowerCase());
    const live: Live = async (operation) => {
      operation.onRecord = (tx) => keepHeaders(tx, name, headers);
      return linkSite(env, run);
    };
    return { live };
  });
  const secret = await run.read(() => env.links.secretFor(["event", firstTaskId, name]));
  run.redactor.guardLink(secret);
  return `${site}${EVENTS_PATH}/${firstTaskId}/${Buffer.from(name).toString("base64url")}/${secret}`;
}

function keepHeaders(tx: Transaction, name: string, headers: string[]): void {
  const others = tx.current.features.events?.headers ?? [];
  const isKnown = others.some(([event, kept]) => event === name && headers.every((header) => kept.includes(header)));
  updateEvents(tx, { headers: headers.length === 0 || isKnown ? others : [...others, [name, headers]] });
}

/** The URLs name the first task, which may be deleted while its successor still waits. */
export function inheritEventUrls({ features }: TaskRecord, tx: Transaction, firstTaskId: string): void {
  if (!features.events) return;
  updateEvents(tx, { headers: features.events.headers });
  tx.write(INSERT_ORIGIN, tx.current.id, firstTaskId);
}

function mustHandOn(task: TaskRecord): boolean {
  return task.resume?.as !== undefined && unreadOf(task).length > 0;
}

/** The successor has copied the inbox. This covers the events that came between that and the link to it. */
async function handOn({ tasks, store }: FeatureEnvironment, failed: TaskRecord): Promise<void> {
  const unread = unreadOf(failed);
  for (const { number, name } of unread) {
    const event = name && (await readUnread(store.db, failed.id, number));
    if (!name || !event) continue;
    const add = (tx: Transaction): void => {
      if (number <= (tx.current.features.inbox?.inherited ?? 0)) return;
      addUnread(tx, { name }, JSON.stringify(event));
      updateInbox(tx, { inherited: number });
      matchEvents(tx, name);
    };
    await tasks.apply(failed.resume?.as ?? "", add).catch(ifDamaged(undefined));
  }
  const numbers = unread.map(({ number }) => number);
  await tasks.apply(failed.id, (tx) => removeUnread(tx, numbers));
}
