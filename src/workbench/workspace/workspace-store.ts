/** The workspace on disk. It is a SQLite file, so that several workbenches in one folder can share it. */
import { existsSync, mkdirSync, writeFileSync } from "node:fs";
import { dirname, resolve } from "node:path";
import { DatabaseSync, type DatabaseSyncInstance } from "@photostructure/sqlite";
import { ErrandError } from "../../protocol/errors.ts";
import type { Entry, SyncRequest, SyncResult } from "./api.ts";

/** `secure_delete` erases old text, which the user may since have marked as secret. */
const SETUP = `PRAGMA busy_timeout = 5000; PRAGMA secure_delete = ON;
  CREATE TABLE IF NOT EXISTS entries (key TEXT PRIMARY KEY, revision INTEGER NOT NULL, writer TEXT NOT NULL, text TEXT) STRICT;
  CREATE INDEX IF NOT EXISTS entries_by_revision ON entries (revision)`;

/** Revisions follow the clock, so that they still rise after the file has been deleted. */
const WRITE = `INSERT INTO entries VALUES (:key, max(:now, (SELECT ifnull(max(revision), 0) + 1 FROM entries)), :writer, :text)
  ON CONFLICT DO UPDATE SET revision = excluded.revision, writer = :writer, text = :text
  WHERE revision = :revision OR writer = :writer`;

/** The writer of the entries that the process keeps for itself. */
const PROCESS = "process";

/** The workbench also runs in a folder that cannot be written to. The page reports that, when its own saves fail. */
function unlessUnusable<Result>(work: () => Result): Result | undefined {
  try {
    return work();
  } catch {
    return undefined;
  }
}

export class WorkspaceStore {
  readonly #path: string;

  constructor(folder: string) {
    this.#path = resolve(folder, ".errand", "workbench", "workspace.db");
  }

  /** Stores each change whose entry no other page has changed meanwhile. */
  sync({ path, writer, after, changes }: SyncRequest): SyncResult {
    if (path === this.#path && changes.length > 0) this.#write(writer, changes);
    return { path: this.#path, entries: this.#select("revision > ?", after) };
  }

  /** Reads what the process noted for its next start. */
  get(key: string): string | undefined {
    return unlessUnusable(() => this.#select("key = ?", key)[0]?.text);
  }

  set(key: string, text: string): void {
    unlessUnusable(() => this.#write(PROCESS, [{ key, text, revision: 0 }]));
  }

  #select(where: string, value: string | number): Entry[] {
    if (!existsSync(this.#path)) return [];
    return this.#use((database) => {
      const rows = database.prepare(`SELECT * FROM entries WHERE ${where} ORDER BY revision`).all(value) as Entry[];
      return rows.map((row) => ({ ...row, text: row.text ?? undefined }));
    });
  }

  #write(writer: string, changes: SyncRequest["changes"]): void {
    this.#use((database) => {
      database.exec("BEGIN IMMEDIATE");
      const write = database.prepare(WRITE);
      for (const { key, text = null, revision } of changes) write.run({ key, text, revision, writer, now: Date.now() });
      database.exec("COMMIT");
    });
  }

  /** The file is open only while it is used, so it can be moved or deleted at any time. */
  #use<Result>(work: (database: DatabaseSyncInstance) => Result): Result {
    let database: DatabaseSyncInstance | undefined;
    try {
      if (!existsSync(this.#path)) {
        mkdirSync(dirname(this.#path), { recursive: true, mode: 0o700 });
        writeFileSync(resolve(this.#path, "..", ".gitignore"), "*\n");
      }
      database = new DatabaseSync(this.#path);
      database.exec(SETUP);
      return work(database);
    } catch (cause) {
      const fix = existsSync(this.#path)
        ? "Move it away to start anew"
        : "Start the workbench in a folder that you may write to";
      throw new ErrandError("STORE_UNREADABLE", `Cannot use ${this.#path}: ${(cause as Error).message}. ${fix}.`, {
        cause,
      });
    } finally {
      database?.close();
    }
  }
}
