import { z } from "zod";
import { readParts } from "../../protocol/content.ts";
import { readDuration } from "../../protocol/duration.ts";
import { invalidOptions } from "../../protocol/errors.ts";
import { compact, quote } from "../../protocol/json.ts";
import { shorten } from "../../protocol/plain-text.ts";
import { stateName, TASK_STATES } from "../../protocol/states.ts";
import type { ListTasksRequest, Task } from "../../protocol/types.ts";
import { EXIT } from "../exit-codes.ts";
import { table } from "../table.ts";
import type { ListFlags } from "./flags.ts";
import { inSession } from "./session.ts";
import { shellWord } from "./shell.ts";

const HEADINGS = ["ID", "STATE", "UPDATED", "STATUS"];
const MAX_STATUS_LENGTH = 50;

export function list(agent: string, flags: ListFlags): Promise<number> {
  const { output, all } = flags;
  const request = requestOf(flags);
  return inSession(agent, flags, async (session, { signal }) => {
    const { screen } = session;
    const client = await session.connect(signal);
    const page = all ? undefined : await client.listTasks(request, { signal });
    const tasks: Task[] = [];
    for await (const task of page?.tasks ?? client.allTasks(request, { signal })) {
      if (output === "jsonl") screen.json(task);
      else tasks.push(task);
      await screen.drained(signal);
    }
    if (output === "json") {
      screen.json(page ?? { tasks, nextPageToken: "", pageSize: tasks.length, totalSize: tasks.length });
      return EXIT.ok;
    }
    if (output === "text" && tasks.length === 0) screen.note("No tasks.");
    else if (output === "text") screen.lines(tableOf(tasks));
    if (page?.nextPageToken) screen.note(`There are more. Add --all, or --page-token ${shellWord(page.nextPageToken)}`);
    return EXIT.ok;
  });
}

function requestOf(flags: ListFlags): ListTasksRequest {
  const { contextId, pageSize, pageToken, includeArtifacts, since } = flags;
  return compact({
    contextId,
    status: TASK_STATES.find((state) => stateName(state) === flags.status),
    statusTimestampAfter: since === undefined ? undefined : parseSince(since),
    pageSize,
    pageToken: pageToken || undefined,
    historyLength: flags.output === "text" ? 0 : flags.historyLength,
    includeArtifacts,
  });
}

/** A time needs its zone, and a number its unit. A wrong guess at either would silently leave out tasks. */
function parseSince(text: string): string {
  if (z.iso.datetime({ offset: true }).safeParse(text).success) return new Date(text).toISOString();
  const ago = /[a-z]/i.test(text) ? readDuration(text) : undefined;
  if (ago !== undefined) return new Date(Math.max(0, Date.now() - ago)).toISOString();
  const forms = "a duration such as 2h, or a time with its zone such as 2030-01-31T09:00:00Z";
  throw invalidOptions(`--since is ${quote(text)}, but must be ${forms}.`);
}

function tableOf(tasks: Task[]): string {
  const rows = tasks.map(({ id, status }) => {
    const { text } = readParts(status.message?.parts ?? []);
    const statusText = shorten(text, MAX_STATUS_LENGTH);
    return [id, stateName(status.state), status.timestamp?.replace(/\.\d+/, "") ?? "-", statusText];
  });
  return table(HEADINGS, rows);
}
