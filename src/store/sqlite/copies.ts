/** Getting all that a store file holds out of it. */
import { closeSync, existsSync, fsyncSync, linkSync, openSync, rmSync, statSync, writeFileSync } from "node:fs";
import { DatabaseSync } from "@photostructure/sqlite";
import { ErrandError } from "../../protocol/errors.ts";
import type { TaskRecord, Webhook } from "../records.ts";
import type { Piece } from "../store.ts";
import { fromJson, toJson } from "./columns.ts";
import { Database } from "./database.ts";
import { APPLICATION_ID } from "./migrations.ts";

function mustExist(path: string): void {
  if (statSync(path, { throwIfNoEntry: false })?.size) return;
  throw new ErrandError("STORE_UNREADABLE", `There is no store at ${path}. Name the SQLite file that the server uses.`);
}

/** A consistent copy, also of a store that is being served. It has its name only once it is whole. */
export function backUp(path: string, to: string): void {
  mustExist(path);
  if (existsSync(to)) throw new ErrandError("INVALID_OPTIONS", `${to} exists already. Name a new file.`);
  const partial = `${to}.${process.pid}.partial`;
  let source: InstanceType<typeof DatabaseSync> | undefined;
  try {
    source = new DatabaseSync(path, { readOnly: true, timeout: 5000 });
    if (source.prepare("PRAGMA application_id").get()?.application_id !== APPLICATION_ID)
      throw new Error("it is not a store of Errand's");
    writeFileSync(partial, "", { mode: 0o600, flag: "wx" });
    source.prepare("VACUUM INTO ?").run(partial);
    const file = openSync(partial, "r+");
    fsyncSync(file);
    closeSync(file);
    // Unlike a rename, it replaces nothing.
    linkSync(partial, to);
  } catch (cause) {
    throw new ErrandError("BACKUP_FAILED", `Cannot back ${path} up to ${to}: ${(cause as Error).message}.`);
  } finally {
    source?.close();
    rmSync(partial, { force: true });
  }
}

interface Dump {
  tasks: number;
  pieces: Iterable<Piece>;
  close(): void;
}

/** Holds the store's lock, so a store that is being served is refused. */
export function dump(path: string): Dump {
  mustExist(path);
  const db = new Database(path);
  const tasks = db.get<{ count: number }>("SELECT count(*) AS count FROM tasks")?.count ?? 0;
  return { tasks, pieces: piecesOf(db), close: () => db.close() };
}

function* piecesOf(db: Database): Generator<Piece> {
  type Row = { json: string };
  const within = "WHERE place BETWEEN ?1 << 32 AND (?1 << 32) | 0xFFFFFFFF ORDER BY place";
  for (const { number, json } of db.each<Row & { number: number }>("SELECT number, record AS json FROM tasks")) {
    const task = fromJson<TaskRecord>(json);
    yield { task };
    for (const event of db.each<Row>(`SELECT body AS json FROM events ${within}`, number))
      yield { taskId: task.id, events: [fromJson(event.json)] };
    let position = 0;
    for (const entry of db.each<Row>(`SELECT body AS json FROM journal ${within}`, number)) {
      yield { taskId: task.id, position: position++, entry: fromJson(entry.json) };
    }
    for (const row of db.each<Row>(`SELECT body AS json FROM trail ${within}`, number))
      yield { taskId: task.id, trail: fromJson(row.json) };
  }
  for (const { json } of db.each<Row>("SELECT record AS json FROM replies")) yield { reply: fromJson(json) };
  for (const { json } of db.each<Row>("SELECT record AS json FROM secrets")) yield { secret: fromJson(json) };
  const receipts = "SELECT key, outcome_id AS outcomeId, expires_at AS expiresAt FROM receipts";
  for (const { outcomeId, ...receipt } of db.each<{ key: string; outcomeId: string; expiresAt: number }>(receipts))
    yield { receipt, outcomeId };
  for (const { json, dueAt } of db.each<Row & { dueAt: number }>(
    "SELECT record AS json, coalesce(due_at, 0) AS dueAt FROM webhooks",
  )) {
    const webhook = { ...fromJson<Webhook>(json), dueAt };
    const line = db.all<{ seq: number }>(
      "SELECT seq FROM outbox WHERE task_id = ? AND webhook_id = ?",
      webhook.taskId,
      toJson(webhook.id),
    );
    yield { webhook, waiting: line.map(({ seq }) => seq) };
  }
}
