import { ErrandError } from "../protocol/errors.ts";

/** The value of the option `store` for an in-memory SQLite database. */
export const IN_MEMORY = ":memory:";

export function isPostgresUrl(location: string): boolean {
  return /^postgres(ql)?:\/\//i.test(location);
}

/** Refuses a URL that is not PostgreSQL's, so that it is not used as a file path. */
export function refuseOtherUrl(location: string): void {
  if (!location.includes("://")) return;
  // The message does not quote the URL, which may hold a password.
  const message =
    "The store is a URL, but does not begin with postgres://. Give one that does, with no quotes, or the path of a SQLite file.";
  throw new ErrandError("STORE_UNREADABLE", message);
}
