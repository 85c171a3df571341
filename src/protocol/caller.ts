/**
 * Who sent a request. A task belongs to the `tenant` and `subject` that began it, acting for the same user.
 * This shape is part of the stored format.
 */
export interface Caller {
  tenant: string;
  subject: string;
  scopes: string[];
  /** The user whom the subject acts for. */
  onBehalfOf?: string;
}

/** Who a caller is within its tenant. A service is another caller for each user that it acts for. */
export function principalOf({ subject, onBehalfOf }: Caller): string | string[] {
  return onBehalfOf === undefined ? subject : [subject, onBehalfOf];
}

export function isSameCaller(a: Caller, b: Caller): boolean {
  return a.tenant === b.tenant && a.subject === b.subject && a.onBehalfOf === b.onBehalfOf;
}

export const DEFAULT_TENANT = "default";
/** The one caller of a server that has a single token. */
export const DEFAULT_SUBJECT = "default";
export const ANONYMOUS: Readonly<Caller> = { tenant: DEFAULT_TENANT, subject: "anonymous", scopes: [] };
