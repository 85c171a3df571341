/** The subcommands of `errand admin` that only read. */

import type { BulkJob, Failures, Totals } from "../../operator/list-views.ts";
import type { ServerView, TaskPage } from "../../operator/views.ts";
import { quote } from "../../protocol/json.ts";
import { shorten } from "../../protocol/plain-text.ts";
import { printableLine } from "../../protocol/printable.ts";
import { stateName } from "../../protocol/states.ts";
import { jsonOutput, print } from "../stdout.ts";
import { table } from "../table.ts";
import { type CallApi, connect } from "./connection.ts";
import { type AdminFlags, filterOf } from "./flags.ts";

const MAX_CELL_LENGTH = 60;

export async function listTasks(flags: AdminFlags): Promise<void> {
  const call = await connect(flags);
  const filter = filterOf(flags);
  const { tasks } = await call<TaskPage>(`tasks?${new URLSearchParams({ ...filter, limit: flags.limit ?? "50" })}`);
  const totals = await call<Totals>(`totals?${new URLSearchParams(filter)}`);
  const rows = tasks.map(({ id, agent, state, held, resumedAs, input = "", cause, statusText = "" }) => [
    id,
    agent,
    held === undefined ? `${stateName(state)}${resumedAs ? ", resumed" : ""}` : "held",
    shorten(input, MAX_CELL_LENGTH),
    shorten(held ?? cause ?? statusText, MAX_CELL_LENGTH),
  ]);
  if (tasks.length === 0) await explainNone(call, flags);
  const text = `${table(["TASK", "AGENT", "STATE", "INPUT", "STATUS"], rows)}\n${tasks.length} of ${totals.total}`;
  show(flags, { tasks, ...totals }, tasks.length > 0 ? text : "No task matches.");
}

export async function listFailures(flags: AdminFlags): Promise<void> {
  const call = await connect(flags);
  const failures = await call<Failures>(`failures?${new URLSearchParams(filterOf(flags))}`);
  const { causes, total } = failures;
  if (total === 0) await explainNone(call, flags);
  const rows = causes.map(({ cause, agent, count, notResumed, firstAt, lastAt, text }) =>
    [cause, agent, count, notResumed, firstAt, lastAt, text].map(String),
  );
  const text = table(["CAUSE", "AGENT", "FAILED", "NOT RESUMED", "FIRST", "LAST", "ERROR"], rows);
  const more = total > causes.length ? `\n${causes.length} of ${total} causes` : "";
  show(flags, failures, total > 0 ? text + more : "No failed task matches.");
}

export async function listJobs(flags: AdminFlags): Promise<void> {
  const { jobs } = await (await connect(flags))<{ jobs: BulkJob[] }>("bulk");
  const rows = jobs.map(({ id, action, by = "", state, matched, done, skipped, failed, stopped }) =>
    [id, action, by, state, matched, done, skipped, failed, stopped].map(String),
  );
  const text = table(["JOB", "ACTION", "BY", "STATE", "MATCHED", "DONE", "SKIPPED", "FAILED", "STOPPED"], rows);
  show(flags, { jobs }, jobs.length > 0 ? text : "There are no bulk jobs.");
}

/** The console shows an agent's name, and the filter takes its id. A removed agent may still have tasks, so it is no error. */
export async function explainNone(call: CallApi, { agent }: AdminFlags): Promise<void> {
  if (agent === undefined) return;
  const ids = (await call<ServerView>("server")).agents.map(({ id }) => id);
  if (!ids.includes(agent))
    console.error(printableLine(`The server has no agent with the id ${quote(agent)}. It has: ${ids.join(", ")}.`));
}

export function show({ json }: AdminFlags, answer: object, text: string): void {
  print(json ? jsonOutput(answer, "json") : `${text}\n`);
}
