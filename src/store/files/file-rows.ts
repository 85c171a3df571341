/**
 * The tables `files` and `file_refs`. A file's row is written before its first byte and deleted after its last, so every
 * blob can be found. A file is kept while a task or a reply refers to it, and until its `held_until` in any case.
 */
import type { Sql } from "sql-template-tag";
import sql, { raw } from "sql-template-tag";
import type { BulkStatement } from "../../engine/storage.ts";
import type { Caller } from "../../protocol/caller.ts";
import type { Dialect } from "../database.ts";
import { keyOf } from "../keys.ts";

export interface StoredFile {
  /** The hash of `token`. It is public, as part of every link. */
  id: string;
  /** It is what a task refers to the file by, so that a link which has expired gives no access. */
  token: string;
  /** Whom the file counts against, as `userOf` gives it. */
  tenant: string;
  user: string;
  size: number;
  sha256: string;
  filename?: string;
  mediaType: string;
}

/** A message that was checked just before its file was released has this long to be stored. */
const RELEASE_DELAY_MS = 5000;

/** Each is a row of `holder_id` and `file_id`. */
export const ADD_REF: BulkStatement = {
  columns: "holder_id text, file_id text",
  keyLength: 2,
  sql: "INSERT INTO file_refs SELECT given.* FROM given ON CONFLICT DO NOTHING",
};

export const IS_REFERRED_TO = raw("EXISTS (SELECT 1 FROM file_refs WHERE file_id = files.id)");

/** The person or service that a task's work is for, also through delegations. */
export function userOf({ tenant, subject, onBehalfOf }: Caller): Pick<StoredFile, "tenant" | "user"> {
  return { tenant: keyOf(tenant), user: keyOf(onBehalfOf ?? subject) };
}

export function isFileOfUser(file: StoredFile, caller: Caller): boolean {
  const { tenant, user } = userOf(caller);
  return file.tenant === tenant && file.user === user;
}

/** Statements that follow the deletion of these tasks or replies, and give their files to the sweep. */
export function releaseFiles({ anyOf }: Dialect, holderIds: readonly string[], when: number | "at once"): Sql[] {
  if (holderIds.length === 0) return [];
  const isGone = sql`holder_id ${anyOf(holderIds)} AND NOT EXISTS (SELECT 1 FROM tasks WHERE id = holder_id)`;
  return [
    sql`UPDATE files SET held_until = 0, check_at = ${when === "at once" ? 0 : when + RELEASE_DELAY_MS}
      WHERE id IN (SELECT file_id FROM file_refs WHERE ${isGone})`,
    sql`DELETE FROM file_refs WHERE ${isGone}`,
  ];
}
