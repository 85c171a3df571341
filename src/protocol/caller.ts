/**
 * Who sent a request. A task belongs to the `tenant`, `subject` and `onBehalfOf` of the caller that started it. This
 * shape is part of the stored format.
 */
export interface Caller {
  tenant: string;
  subject: string;
  scopes: string[];
  /** The user whom the subject acts for. */
  onBehalfOf?: string;
}

/** Identifies a caller within its tenant. A service counts as a different caller for each user that it acts for. */
export function principalOf({ subject, onBehalfOf }: Caller): string | string[] {
  return onBehalfOf === undefined ? subject : [subject, onBehalfOf];
}

export function isSameCaller(a: Caller, b: Caller): boolean {
  return a.tenant === b.tenant && a.subject === b.subject && a.onBehalfOf === b.onBehalfOf;
}

export const DEFAULT_TENANT = "default";
/** The subject of every caller on a server that has a single token. */
export const DEFAULT_SUBJECT = "default";
export const ANONYMOUS: Readonly<Caller> = { tenant: DEFAULT_TENANT, subject: "anonymous", scopes: [] };
