/**
 * A large step result or `raw` part is stashed: its text is a file, and its row has the file's id. A read puts it back.
 * A page ends after its first such row, so that its size stays bounded.
 */
import { hash } from "node:crypto";
import sql from "sql-template-tag";
import type { Reservation } from "../../engine/memory/budget.ts";
import { memoryFor, memoryForLength } from "../../engine/memory/estimates.ts";
import { taskNotFound } from "../../engine/records/task.ts";
import type { EventPage, JournalPage } from "../../engine/storage.ts";
import type { Database } from "../database.ts";
import type { Table } from "../schema.ts";
import { MissingBlob } from "./blobs.ts";
import type { FileStore } from "./file-store.ts";

interface Source {
  db: Database;
  files: FileStore;
}
export async function withStashedParts(
  source: Source,
  taskId: string,
  page: EventPage,
  memory?: Reservation,
): Promise<EventPage> {
  const at = page.events.findIndex(({ stashed }) => stashed);
  const event = page.events[at];
  if (!event) return page;
  for (const [index, part] of event.update.artifactUpdate?.artifact.parts.entries() ?? []) {
    const id = event.stashed?.[index];
    if (id) part.raw = await textOf(source, taskId, "events", id, memory);
  }
  return { events: page.events.slice(0, at + 1), last: event.seq };
}

export async function withStashedResult(source: Source, taskId: string, page: JournalPage): Promise<JournalPage> {
  const at = page.findIndex(({ entry }) => entry.stashed);
  const entry = page[at]?.entry;
  if (!entry?.stashed) return page;
  const json = await textOf(source, taskId, "journal", entry.stashed);
  entry.value = source.db.quarantine.decode(taskId, "journal", () => JSON.parse(json));
  return [...page.slice(0, at), { entry, size: json.length, bytes: memoryFor(json) }];
}

/** A file that is lost or altered counts as a damaged row. */
async function textOf(
  { db, files }: Source,
  taskId: string,
  table: Table,
  id: string,
  memory?: Reservation,
): Promise<string> {
  const file = await files.find(id);
  if (!file) throw await missing(db, taskId, table);
  memory?.add(memoryForLength(file.size));
  const bytes = Buffer.allocUnsafe(file.size);
  let at = 0;
  try {
    for await (const chunk of files.read(file)) at += chunk.copy(bytes, at);
  } catch (error) {
    throw (error as Error).cause instanceof MissingBlob ? await missing(db, taskId, table) : error;
  }
  if (hash("sha256", bytes) !== file.sha256) throw db.quarantine.setAside(taskId, table);
  return bytes.toString();
}

/** The task may have been deleted during the read. */
async function missing(db: Database, taskId: string, table: Table): Promise<Error> {
  const [task] = await db.all(sql`SELECT 1 FROM tasks WHERE id = ${taskId}`);
  return task ? db.quarantine.setAside(taskId, table) : taskNotFound(taskId);
}
