/** The results of the probes of one interface, or of the card. */
import type { Finding, Severity } from "../card/finding.ts";
import { ConnectionError } from "../client/errors.ts";
import { A2AError, type A2AErrorCode, TimeoutError } from "../protocol/errors.ts";
import { PROBE_RULES, type ProbeRule, type ProbeRuleId } from "./rules.ts";

export interface Passed {
  probe: string;
  where: string;
}

export interface Skipped extends Passed {
  reason: string;
}

/** A finding without the fields that its rule and its location supply. */
export interface Fault extends Partial<Pick<Finding, "severity" | "section" | "where">> {
  rule: ProbeRuleId;
  message: string;
  fix: string;
}

/** An empty array is a pass. `undefined` means that the probe does not apply, such as CORS on gRPC. */
export type Verdict = (Fault | Finding)[] | { skipped: string } | undefined;

/** Errors that prevent a probe from running, and are not the agent's fault. */
const SKIP_REASONS: Partial<Record<A2AErrorCode, string>> = {
  UNAUTHENTICATED: "the agent wants credentials; give --auth, --api-key, --client-id or --header",
  PERMISSION_DENIED: "the agent does not permit this caller to; give other credentials with --auth or --header",
  RATE_LIMITED: "the agent's rate limit was reached",
  EXTENSION_SUPPORT_REQUIRED: "the agent requires an extension; name it with --extension",
};

export function blocksProbe({ code }: A2AError): boolean {
  return code in SKIP_REASONS || code === "UNAVAILABLE";
}

/** The verdict for an error that a probe did not expect. An error that is not about the agent is rethrown. */
export function verdictOfError(error: unknown): NonNullable<Verdict> {
  const unavailable = error instanceof A2AError && error.code === "UNAVAILABLE";
  if (unavailable || error instanceof ConnectionError || error instanceof TimeoutError) {
    const fix = "Serve the interface at that address, or correct the card.";
    return [{ rule: "no-answer", message: error.message, fix }];
  }
  if (!(error instanceof A2AError)) throw error;
  const skipped = SKIP_REASONS[error.code];
  if (skipped) return { skipped };
  if (error.code === "INVALID_AGENT_RESPONSE") {
    return [{ rule: "invalid-response", message: error.message, fix: "Answer in the shapes of the declared version." }];
  }
  const message = `A sound request got ${error.code}: ${error.message}`;
  return [{ rule: "operation-fails", message, fix: "Serve the operation. The agent's log may have the cause." }];
}

export class ProbeResults {
  readonly passed: Passed[] = [];
  readonly skipped: Skipped[] = [];
  readonly findings: Finding[] = [];
  readonly where: string;
  readonly #version: string | undefined;
  readonly #signal: AbortSignal | undefined;

  constructor(where: string, version?: string, signal?: AbortSignal) {
    this.where = where;
    this.#version = version;
    this.#signal = signal;
  }

  async run(probe: string, work: () => Promise<Verdict>): Promise<Verdict> {
    const verdict = await work().catch((error: unknown) => {
      this.#signal?.throwIfAborted();
      return verdictOfError(error);
    });
    this.record(probe, verdict);
    return verdict;
  }

  record(probe: string, verdict: Verdict): void {
    if (verdict === undefined) return;
    const { where } = this;
    if (!Array.isArray(verdict)) this.skipped.push({ probe, where, reason: verdict.skipped });
    else if (verdict.length === 0) this.passed.push({ probe, where });
    else this.findings.push(...verdict.map((fault) => this.#complete(fault)));
  }

  #complete(fault: Fault | Finding): Finding {
    const { rule, message, fix, where = this.where } = fault;
    const defaults = (): ProbeRule => PROBE_RULES[rule as ProbeRuleId];
    const severity: Severity = fault.severity ?? defaults().severity;
    const section = fault.section ?? ((this.#version === "0.3" && defaults().section03) || defaults().section);
    return { severity, rule, where, message, section, fix };
  }
}
