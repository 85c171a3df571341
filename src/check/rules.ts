import type { Severity } from "../card/finding.ts";

export interface ProbeRule {
  severity: Severity;
  section: string;
  /** For an interface of 0.3, where that version has a section of its own. */
  section03?: string;
}

/** A2A says nothing of CORS, which browsers take from the Fetch standard. */
const FETCH = "Fetch standard";

export const PROBE_RULES = {
  "card-location": { severity: "warning", section: "§8.2" },
  "card-content-type": { severity: "warning", section: "§14.3" },
  "card-caching": { severity: "warning", section: "§8.6.1" },
  "no-answer": { severity: "error", section: "§8.3.1", section03: "0.3 §5.6.1" },
  "wrong-endpoint": { severity: "error", section: "§8.3.1", section03: "0.3 §5.6.1" },
  "version-mismatch": { severity: "error", section: "§8.3.1" },
  "version-old": { severity: "warning", section: "§3.6" },
  "version-ignored": { severity: "error", section: "§3.6.2" },
  "auth-not-enforced": { severity: "error", section: "§7.4", section03: "0.3 §4.4" },
  "auth-undeclared": { severity: "error", section: "§7.3", section03: "0.3 §4.3" },
  "auth-challenge": { severity: "warning", section: "§7.4", section03: "0.3 §4.4" },
  "credentials-refused": { severity: "error", section: "§7.4", section03: "0.3 §4.4" },
  "error-code": { severity: "error", section: "§5.4", section03: "0.3 §8.2" },
  "error-info": { severity: "error", section: "§11.6" },
  "capability-missing": { severity: "error", section: "§4.4.3", section03: "0.3 §11.1.3" },
  "capability-undeclared": { severity: "error", section: "§3.3.4", section03: "0.3 §11.1.3" },
  "extended-card-public": { severity: "error", section: "§13.3", section03: "0.3 §7.10" },
  "operation-fails": { severity: "error", section: "§3.1", section03: "0.3 §11.1.2" },
  "invalid-response": { severity: "error", section: "§4.1", section03: "0.3 §6" },
  "bindings-disagree": { severity: "error", section: "§5.1", section03: "0.3 §3.4.1" },
  "task-lost": { severity: "error", section: "§3.1.3", section03: "0.3 §7.3" },
  "result-misplaced": { severity: "warning", section: "§3.7", section03: "0.3 §6.7" },
  "task-left-running": { severity: "warning", section: "§3.1.5", section03: "0.3 §7.4" },
  "stream-content-type": { severity: "error", section: "§9.1", section03: "0.3 §3.3.1" },
  "stream-order": { severity: "error", section: "§3.1.2", section03: "0.3 §7.2" },
  "stream-ids": { severity: "error", section: "§4.2", section03: "0.3 §7.2" },
  "stream-ends-early": { severity: "error", section: "§3.1.2", section03: "0.3 §7.2" },
  "stream-stays-open": { severity: "error", section: "§3.1.2", section03: "0.3 §7.2" },
  "stream-buffered": { severity: "error", section: "§3.1.2", section03: "0.3 §7.2" },
  "stream-silent": { severity: "warning", section: "§3.1.2", section03: "0.3 §7.2" },
  "cors-blocked": { severity: "error", section: FETCH },
  "cors-credentials": { severity: "error", section: FETCH },
} as const satisfies Record<string, ProbeRule>;

export type ProbeRuleId = keyof typeof PROBE_RULES;
