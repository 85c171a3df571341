import type { Severity } from "../finding.ts";

export interface CardRule {
  severity: Severity;
  /** Default: the section that defines the object that has the problem. */
  section?: string;
  /** The same, for a card older than 1.0. */
  section03?: string;
}

export const CARD_RULES = {
  "missing-field": { severity: "error" },
  "empty-field": { severity: "warning", section: "§5.7" },
  "wrong-type": { severity: "error" },
  "boolean-as-string": { severity: "error" },
  "null-field": { severity: "warning" },
  "snake-case-key": { severity: "error", section: "§5.5" },
  "unknown-field": { severity: "info", section: "§5.7" },
  "other-version-field": { severity: "warning" },
  "old-version": { severity: "warning" },
  "no-interface": { severity: "error", section: "§8.3.1", section03: "0.3 §5.6.4" },
  "duplicate-interface": { severity: "warning", section: "§8.3.1" },
  "unlisted-url": { severity: "warning", section: "§8.3.1" },
  "binding-name": { severity: "error" },
  "custom-binding": { severity: "warning", section: "§5.8" },
  "invalid-version": { severity: "error", section: "§3.6" },
  "patch-version": { severity: "warning", section: "§3.6" },
  "unknown-version": { severity: "info", section: "§3.6" },
  "invalid-url": { severity: "error" },
  "listen-address": { severity: "error", section: "§8.3.1", section03: "0.3 §5.6.1" },
  "loopback-address": { severity: "error", section: "§8.3.1", section03: "0.3 §5.6.1" },
  "plain-http": { severity: "warning", section: "§7.1", section03: "0.3 §4.1" },
  "grpc-path": { severity: "warning" },
  "duplicate-skill": { severity: "error" },
  "media-type": { severity: "warning" },
  "scheme-shape": { severity: "error" },
  "requirement-shape": { severity: "error" },
  "undefined-scheme": { severity: "error" },
  "extension-uri": { severity: "warning" },
  "duplicate-extension": { severity: "warning" },
  "required-extension": { severity: "info", section: "§3.3.4" },
  "leaked-secret": { severity: "error", section: "§14.3", section03: "0.3 §5.4" },
  "more-findings": { severity: "info" },
} as const satisfies Record<string, CardRule>;

export type CardRuleId = keyof typeof CARD_RULES;
