/** Reads which steps, tools and children have run, in all the agents of a local chain. */

import sql from "sql-template-tag";
import type { JournalEntry } from "../../engine/records/journal.ts";
import type { TaskRecord } from "../../engine/records/task.ts";
import { readKey } from "../../engine/run/keys.ts";
import { Overview } from "../../operator/queries.ts";
import { delegationsOf } from "../../operator/summaries.ts";
import { TOOL_CALL, type ToolActivity } from "../../protocol/tool-calls.ts";
import type { Runtime } from "../../service/runtime.ts";
import type { TestAgent } from "../../testing/types.ts";
import type { ChainActivity, Ran } from "./target.ts";

/** The oldest first. */
export async function allTasks({ env, tasks }: Runtime): Promise<TaskRecord[]> {
  const rows = await env.store.db.all<{ id: string }>(sql`SELECT id FROM tasks ORDER BY id`);
  return Promise.all(rows.map(({ id }) => tasks.read(id)));
}

/** Each list is in the order of the journals. A child's activity is listed at the point where its parent got its result. */
export async function readActivity(runtime: Runtime, agent: TestAgent): Promise<ChainActivity> {
  const activity: ChainActivity = { steps: [], tools: [], children: [] };
  const overview = new Overview(runtime.env.store);
  const unread = new Map((await allTasks(runtime)).map((task) => [task.id, task]));

  const read = async (id: string | undefined): Promise<void> => {
    const task = unread.get(id ?? "");
    if (!task) return;
    unread.delete(task.id);
    const children = delegationsOf(task, await overview.auditLog(task.id, "action")).map((one) => one.delegation);
    const readChild = async (at: number): Promise<void> => {
      const [child] = at < 0 ? [] : children.splice(at, 1);
      if (!child) return;
      activity.children.push({ agent: task.agent, name: child.agent, aliases: [child.name] });
      await read(child.childId);
    };
    activity.tools.push(...(await toolsOf(task, agent)));
    for (const { key } of await journalOf(runtime, task)) {
      const { kind, name } = readKey(key);
      if (kind === "step") activity.steps.push({ agent: task.agent, name });
      else if (kind === "delegate") await readChild(children.findIndex((child) => child.name === name));
    }
    while (children.length > 0) await readChild(0);
  };

  for (const id of [...unread.keys()]) await read(id);
  return activity;
}

async function journalOf({ env }: Runtime, { id, journalLength }: TaskRecord): Promise<JournalEntry[]> {
  const entries: JournalEntry[] = [];
  while (entries.length < journalLength) {
    const page = await env.store.journal(id, entries.length);
    if (page.length === 0) break;
    entries.push(...page.map(({ entry }) => entry));
  }
  return entries;
}

/** A tool that was declined has not run. */
async function toolsOf(task: TaskRecord, agent: TestAgent): Promise<Ran[]> {
  const calls = new Map<string, Ran>();
  for (const { statusUpdate } of await agent.events(task)) {
    for (const { metadata } of statusUpdate?.status.message?.parts ?? []) {
      const call = metadata?.[TOOL_CALL] as ToolActivity | undefined;
      if (call && ["running", "done", "failed"].includes(call.state))
        calls.set(`${call.name} ${call.id}`, { agent: task.agent, name: call.name });
    }
  }
  return [...calls.values()];
}
