/** The workspace on disk. It is a SQLite file, so that several workbenches in one folder can share it. */
import { existsSync, mkdirSync, statSync, writeFileSync } from "node:fs";
import { dirname, resolve } from "node:path";
import { DatabaseSync, type DatabaseSyncInstance, type StatementSyncInstance } from "@photostructure/sqlite";
import { ErrandError } from "../../protocol/errors.ts";
import type { Entry, SyncRequest, SyncResult } from "./api.ts";

/** `secure_delete` erases old text, which the user may since have marked as secret. */
const SETUP = `PRAGMA busy_timeout = 5000; PRAGMA secure_delete = ON;
  CREATE TABLE IF NOT EXISTS entries (key TEXT PRIMARY KEY, revision INTEGER NOT NULL, writer TEXT NOT NULL, text TEXT) STRICT;
  CREATE INDEX IF NOT EXISTS entries_by_revision ON entries (revision)`;

/** Revisions follow the clock, so that they still rise after the file has been deleted. */
const WRITE = `INSERT INTO entries VALUES (:key, max(:now, (SELECT ifnull(max(revision), 0) + 1 FROM entries)), :writer, :text)
  ON CONFLICT DO UPDATE SET revision = excluded.revision, writer = :writer, text = :text
  WHERE revision = :revision OR writer = :writer OR text IS NULL`;

/** The writer of the entries that the process keeps for itself. */
const PROCESS = "process";

/** The workbench also runs in a folder that cannot be written to. The page reports that, when its own saves fail. */
function ignoringErrors<Result>(work: () => Result): Result | undefined {
  try {
    return work();
  } catch {
    return undefined;
  }
}

interface Connection {
  /** Tells when the file has been moved away or deleted. */
  inode: number;
  database: DatabaseSyncInstance;
  since: StatementSyncInstance;
  one: StatementSyncInstance;
  write: StatementSyncInstance;
}

export class WorkspaceStore {
  readonly #path: string;
  #connection: Connection | undefined;

  constructor(folder: string) {
    this.#path = resolve(folder, ".errand", "workbench", "workspace.db");
  }

  /** Stores each change whose entry no other page has changed meanwhile. */
  sync({ path, writer, after, changes }: SyncRequest): SyncResult {
    if (path === this.#path && changes.length > 0) this.#write(writer, changes);
    return { path: this.#path, entries: this.#select("since", after) };
  }

  /** Reads what the process noted for its next start. */
  get(key: string): string | undefined {
    return ignoringErrors(() => this.#select("one", key)[0]?.text);
  }

  set(key: string, text: string): void {
    ignoringErrors(() => this.#write(PROCESS, [{ key, text, revision: 0 }]));
  }

  close(): void {
    this.#connection?.database.close();
    this.#connection = undefined;
  }

  #select(statement: "since" | "one", value: string | number): Entry[] {
    if (!existsSync(this.#path)) return [];
    const rows = this.#use((connection) => connection[statement].all({ value }) as Entry[]);
    return rows.map((row) => ({ ...row, text: row.text ?? undefined }));
  }

  #write(writer: string, changes: SyncRequest["changes"]): void {
    this.#use(({ database, write }) => {
      database.exec("BEGIN IMMEDIATE");
      for (const { key, text = null, revision } of changes) write.run({ key, text, revision, writer, now: Date.now() });
      database.exec("COMMIT");
    });
  }

  #use<Result>(work: (connection: Connection) => Result): Result {
    try {
      if (statSync(this.#path, { throwIfNoEntry: false })?.ino !== this.#connection?.inode) this.close();
      this.#connection ??= connect(this.#path);
      return work(this.#connection);
    } catch (cause) {
      if (this.#connection?.database.isTransaction) this.#connection.database.exec("ROLLBACK");
      const fix = existsSync(this.#path)
        ? "Move it away to start anew"
        : "Start the workbench in a folder that you may write to";
      throw new ErrandError("STORE_UNREADABLE", `Cannot use ${this.#path}: ${(cause as Error).message}. ${fix}.`, {
        cause,
      });
    }
  }
}

function connect(path: string): Connection {
  if (!existsSync(path)) {
    mkdirSync(dirname(path), { recursive: true, mode: 0o700 });
    writeFileSync(resolve(path, "..", ".gitignore"), "*\n");
  }
  const database = new DatabaseSync(path);
  try {
    database.exec(SETUP);
  } catch (error) {
    database.close();
    throw error;
  }
  return {
    inode: statSync(path).ino,
    database,
    // A page that is loading needs no deleted entry.
    since: database.prepare(
      "SELECT * FROM entries WHERE revision > :value AND (:value > 0 OR text NOTNULL) ORDER BY revision",
    ),
    one: database.prepare("SELECT * FROM entries WHERE key = :value"),
    write: database.prepare(WRITE),
  };
}
