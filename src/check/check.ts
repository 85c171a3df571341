/** Lints an agent's card, and probes every interface that it declares. */
import { bySeverity, type Finding } from "../card/finding.ts";
import { lintCard } from "../card/lint.ts";
import { readCard } from "../card/read.ts";
import { maskSecrets } from "../card/secrets.ts";
import { offersOf } from "../client/auth/offers.ts";
import { possibleFlows } from "../client/auth/route.ts";
import { isV02 } from "../client/discovery/selection.ts";
import type { Discovery } from "../client/discovery/types.ts";
import { maskUrl } from "../client/tap.ts";
import type { AgentInterface } from "../protocol/card-types.ts";
import type { CheckOptions, ProbeContext } from "./probe-context.ts";
import { type Passed, ProbeResults, type Skipped } from "./probe-results.ts";
import { probeAgreement } from "./probes/agreement.ts";
import { probeCardCors } from "./probes/cors.ts";
import { checkCaching, checkPublication } from "./probes/publication.ts";
import { OLD_VERSION } from "./probes/version.ts";
import { openProbeClient, runProbes } from "./run-probes.ts";

const MAX_INTERFACES = 8;
const MAX_TEXT_LENGTH = 1000;

export interface Report {
  agent: { name: string; version: string; cardUrl?: string };
  /** True if no finding is an error. */
  ok: boolean;
  passed: Passed[];
  /** The probes that could not run, whose result is unknown. */
  skipped: Skipped[];
  findings: Finding[];
}

interface InterfaceCheck {
  probeContext: ProbeContext;
  results: ProbeResults;
}

/** Rejects if it cannot get an OAuth token. If the settings' signal aborts, cancels its tasks and then rejects. */
export async function checkAgent(discovery: Discovery, options: CheckOptions = {}): Promise<Report> {
  const { json, card, fetched, settings } = discovery;
  // Throw for invalid OAuth options now, instead of skipping each interface.
  if (settings.oauth && !options.offline) possibleFlows(settings.oauth, offersOf(card));
  const ofCard = new ProbeResults("card", undefined, settings.signal);
  ofCard.record("lint", lintCard(json, { fetchedFrom: fetched?.url }));
  if (fetched) {
    ofCard.record("publication", checkPublication(fetched));
    ofCard.record("caching", checkCaching(fetched));
    if (!options.offline) await ofCard.run("cors", () => probeCardCors(discovery, fetched.url, options.origin));
  }

  const interfaces = [...new Map(card.supportedInterfaces.map((one) => [JSON.stringify(one), one])).values()];
  if (interfaces.length > MAX_INTERFACES) {
    const skipped = `only the first ${MAX_INTERFACES} of its ${interfaces.length} interfaces are probed`;
    ofCard.record("more-interfaces", { skipped });
  }
  const checks: InterfaceCheck[] = [];
  const allResults = interfaces.slice(0, MAX_INTERFACES).map((chosen) => {
    const results = new ProbeResults(nameOf(chosen), isV02(chosen) ? "0.3" : chosen.protocolVersion, settings.signal);
    if (isV02(chosen)) results.record("old-version", [OLD_VERSION]);
    const probed = isV02(chosen) ? { ...chosen, protocolVersion: "0.3" } : chosen;
    const client = options.offline ? "--offline calls nothing" : openProbeClient(discovery, probed);
    if (typeof client === "string") results.record("all", { skipped: client });
    else checks.push({ probeContext: { discovery, options, client, started: new Set() }, results });
    return results;
  });
  try {
    for (const { probeContext } of checks) await probeContext.client.signIn();
    await probeInterfaces(checks);
  } finally {
    for (const { probeContext } of checks) probeContext.client.close();
  }
  settings.signal?.throwIfAborted();
  return reportOf(discovery, [ofCard, ...allResults], checks);
}

function nameOf({ protocolBinding, protocolVersion, url, tenant }: AgentInterface): string {
  return `${protocolBinding} ${protocolVersion} at ${maskUrl(url)}${tenant ? ` (tenant ${tenant})` : ""}`;
}

async function probeInterfaces(checks: InterfaceCheck[]): Promise<void> {
  // Use allSettled, so that each interface has canceled its tasks before an error is thrown.
  const outcomes = await Promise.allSettled(
    checks.map(({ probeContext, results }) => runProbes(probeContext, results)),
  );
  const admitted = checks.filter((_, index) => {
    const result = outcomes[index];
    if (result?.status === "rejected") throw result.reason;
    return result?.value;
  });
  // Bindings must agree (§5.1), but two versions may be two deployments.
  const versionOf = ({ probeContext }: InterfaceCheck): string => probeContext.client.interface.protocolVersion;
  const bindingOf = ({ probeContext }: InterfaceCheck): string => probeContext.client.interface.protocolBinding;
  for (const other of admitted) {
    const first = admitted.find((one) => versionOf(one) === versionOf(other));
    if (!first || bindingOf(first) === bindingOf(other)) continue;
    await other.results.run("agreement", () => probeAgreement(first.probeContext, other.probeContext));
  }
}

/** Builds the report, with secrets masked: the agent's messages may repeat a secret from its card or from the user. */
function reportOf({ json, fetched, tap }: Discovery, allResults: ProbeResults[], checks: InterfaceCheck[]): Report {
  const { masked, redact } = maskSecrets(json);
  const taps = [tap, ...checks.map(({ probeContext }) => probeContext.client.tap)];
  const safe = (text: string): string =>
    taps.reduce((rest, one) => one.redact(rest), redact(text)).slice(0, MAX_TEXT_LENGTH);
  const all = <Entry extends Passed | Finding>(entries: Entry[]): Entry[] => {
    const cleaned = entries.map((entry) => ({
      ...entry,
      where: safe(entry.where),
      ...("reason" in entry && { reason: safe(String(entry.reason)) }),
      ...("message" in entry && { message: safe(entry.message) }),
    }));
    return [...new Map(cleaned.map((entry) => [JSON.stringify(entry), entry])).values()];
  };
  const { name, version } = readCard(masked);
  const findings = bySeverity(all(allResults.flatMap((results) => results.findings)));
  return {
    agent: { name, version, ...(fetched && { cardUrl: maskUrl(fetched.url.href) }) },
    ok: findings.every(({ severity }) => severity !== "error"),
    passed: all(allResults.flatMap((results) => results.passed)),
    skipped: all(allResults.flatMap((results) => results.skipped)),
    findings,
  };
}
