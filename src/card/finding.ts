export type Severity = "error" | "warning" | "info";

/** One problem found in a card or in an agent. */
export interface Finding {
  severity: Severity;
  /** A stable id, such as `missing-field`. */
  rule: string;
  /** A field's path, or an interface. */
  where: string;
  message: string;
  /** `§4.4.1` is in the specification v1.0.1, and `0.3 §5.5` in v0.3.0. */
  section: string;
  fix: string;
}

export const SEVERITIES: readonly Severity[] = ["error", "warning", "info"];

/** Sorts the most severe findings first, and otherwise keeps their order. */
export function bySeverity(findings: readonly Finding[]): Finding[] {
  return SEVERITIES.flatMap((severity) => findings.filter((finding) => finding.severity === severity));
}
