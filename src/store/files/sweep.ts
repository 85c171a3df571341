/** Deletes the files that nothing refers to or holds. */
import sql from "sql-template-tag";
import type { Store } from "../store.ts";
import { IS_REFERRED_TO } from "./file-rows.ts";

const SWEEP_MS = 5000;
const BATCH = 100;
/** After an outage, a hold has run out before its writer could renew it. The writer gets this long to do so. */
const GRACE_MS = 60_000;
/** A release has its files checked at once. This is for one that raced with a sweep. */
const RECHECK_MS = 86_400_000;

/** Sweeps now and from time to time. Returns the function that stops it. */
export function startFileSweep(store: Store): () => void {
  let timer: NodeJS.Timeout | undefined;
  let stopped = false;
  const sweep = async (): Promise<void> => {
    // The store and the blobs have logged why.
    await sweepFiles(store).catch(() => {});
    if (!stopped) timer = setTimeout(sweep, SWEEP_MS).unref();
  };
  void sweep();
  return () => {
    stopped = true;
    clearTimeout(timer);
  };
}

/** For the start of a store's only process: no write of an earlier one goes on. */
export async function abandonWrites({ db }: Store): Promise<void> {
  const rows = await db.all<{ id: string }>(sql`SELECT id FROM files WHERE state = 'writing'`);
  const ids = db.dialect.anyOf(rows.map(({ id }) => id));
  if (rows.length > 0) await db.transaction(sql`UPDATE files SET held_until = 0, check_at = 0 WHERE id ${ids}`);
}

/** Rejects if a file could not be deleted. It is tried again later. */
export async function sweepFiles({ db, files, now: clock }: Store, now = clock()): Promise<void> {
  for (;;) {
    const due = await db.all<{ id: string }>(
      sql`SELECT id FROM files WHERE check_at <= ${now} ORDER BY check_at LIMIT ${BATCH}`,
    );
    if (due.length === 0) return;
    const isDue = sql`id ${db.dialect.anyOf(due.map(({ id }) => id))} AND check_at <= ${now}`;
    const isKept = sql`${isDue} AND state <> 'deleting'`;
    const results = await db.transaction<{ id: string }>(
      sql`UPDATE files SET check_at = held_until WHERE ${isKept} AND held_until > ${now}`,
      sql`UPDATE files SET check_at = ${now + RECHECK_MS} WHERE ${isKept} AND ${IS_REFERRED_TO}`,
      sql`UPDATE files SET check_at = ${now + GRACE_MS}, held_until = 0 WHERE ${isKept} AND held_until > 0`,
      sql`UPDATE files SET check_at = ${now + GRACE_MS}, state = 'deleting'
        WHERE ${isDue} AND (held_until = 0 OR state = 'deleting') RETURNING id`,
    );
    for (const { id } of results.at(-1) ?? []) await files.delete(id);
  }
}
