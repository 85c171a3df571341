/** Who an operator is, and how the audit names them. */
import type { Actor } from "../engine/records/audit.ts";

export interface Operator {
  name?: string;
  /** The name is from the identity provider. Otherwise it is what the holder of the admin token has typed. */
  verified?: true;
}

export function subjectOf({ name }: Operator): string {
  return name === undefined ? "operator" : `operator:${name}`;
}

/** An operator acts in the tenant of the task. */
export function operatorIn(tenant: string, operator: Operator): Actor {
  return { tenant, subject: subjectOf(operator), operator: true, verified: operator.verified };
}
