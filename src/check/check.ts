/** Lints an agent's card, and probes every interface that it declares. */
import { bySeverity, type Finding } from "../card/finding.ts";
import { lintCard } from "../card/lint.ts";
import { readCard } from "../card/read.ts";
import { maskSecrets } from "../card/secrets.ts";
import { offersOf } from "../client/auth/offers.ts";
import { possibleFlows } from "../client/auth/route.ts";
import type { Discovery } from "../client/discovery/discovery.ts";
import { maskUrl } from "../client/tap.ts";
import type { AgentInterface } from "../protocol/card-types.ts";
import { examine, openLine } from "./examine.ts";
import { Ledger, type Passed, type Skipped } from "./ledger.ts";
import { probeAgreement } from "./probes/agreement.ts";
import { probeCardCors } from "./probes/cors.ts";
import { judgeCaching, judgePublication } from "./probes/publication.ts";
import type { CheckOptions, Subject } from "./subject.ts";

const MOST_INTERFACES = 8;
const LONGEST_TEXT = 1000;

export interface Report {
  agent: { name: string; version: string; cardUrl?: string };
  /** True if no finding is an error. */
  ok: boolean;
  passed: Passed[];
  /** The probes that could not run, whose result is unknown. */
  skipped: Skipped[];
  findings: Finding[];
}

interface Examinee {
  subject: Subject;
  ledger: Ledger;
}

/** Rejects if it cannot get an OAuth token. If the settings' signal aborts, cancels its tasks and then rejects. */
export async function checkAgent(discovery: Discovery, options: CheckOptions = {}): Promise<Report> {
  const { json, card, fetched, settings } = discovery;
  // Throw for invalid OAuth options now, instead of skipping each interface.
  if (settings.oauth && !options.offline) possibleFlows(settings.oauth, offersOf(card));
  const ofCard = new Ledger("card", undefined, settings.signal);
  ofCard.record("lint", lintCard(json, { fetchedFrom: fetched?.url }));
  if (fetched) {
    ofCard.record("publication", judgePublication(fetched));
    ofCard.record("caching", judgeCaching(fetched));
    if (!options.offline) await ofCard.run("cors", () => probeCardCors(discovery, fetched.url, options.origin));
  }

  const interfaces = [...new Map(card.supportedInterfaces.map((one) => [JSON.stringify(one), one])).values()];
  if (interfaces.length > MOST_INTERFACES) {
    const skipped = `only the first ${MOST_INTERFACES} of its ${interfaces.length} interfaces are probed`;
    ofCard.record("more-interfaces", { skipped });
  }
  const examinees: Examinee[] = [];
  const ledgers = interfaces.slice(0, MOST_INTERFACES).map((chosen) => {
    const ledger = new Ledger(nameOf(chosen), chosen.protocolVersion, settings.signal);
    const line = options.offline ? "--offline calls nothing" : openLine(discovery, chosen);
    if (typeof line === "string") ledger.record("all", { skipped: line });
    else examinees.push({ subject: { discovery, options, line, started: new Set() }, ledger });
    return ledger;
  });
  try {
    for (const { subject } of examinees) await subject.line.signIn();
    await examineAll(examinees);
  } finally {
    for (const { subject } of examinees) subject.line.close();
  }
  settings.signal?.throwIfAborted();
  return reportOf(discovery, [ofCard, ...ledgers], examinees);
}

function nameOf({ protocolBinding, protocolVersion, url, tenant }: AgentInterface): string {
  return `${protocolBinding} ${protocolVersion} at ${maskUrl(url)}${tenant ? ` (tenant ${tenant})` : ""}`;
}

async function examineAll(examinees: Examinee[]): Promise<void> {
  // Use allSettled, so that each interface has canceled its tasks before an error is thrown.
  const results = await Promise.allSettled(examinees.map(({ subject, ledger }) => examine(subject, ledger)));
  const admitted = examinees.filter((_, index) => {
    const result = results[index];
    if (result?.status === "rejected") throw result.reason;
    return result?.value;
  });
  // Bindings must agree (§5.1), but two versions may be two deployments.
  const versionOf = ({ subject }: Examinee): string => subject.line.interface.protocolVersion;
  const bindingOf = ({ subject }: Examinee): string => subject.line.interface.protocolBinding;
  for (const other of admitted) {
    const first = admitted.find((one) => versionOf(one) === versionOf(other));
    if (!first || bindingOf(first) === bindingOf(other)) continue;
    await other.ledger.run("agreement", () => probeAgreement(first.subject, other.subject));
  }
}

/** Builds the report, with secrets masked: the agent's messages may repeat a secret from its card or from the user. */
function reportOf({ json, fetched, tap }: Discovery, ledgers: Ledger[], examinees: Examinee[]): Report {
  const { masked, conceal } = maskSecrets(json);
  const taps = [tap, ...examinees.map(({ subject }) => subject.line.tap)];
  const safe = (text: string): string =>
    taps.reduce((rest, one) => one.conceal(rest), conceal(text)).slice(0, LONGEST_TEXT);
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
  const findings = bySeverity(all(ledgers.flatMap((ledger) => ledger.findings)));
  return {
    agent: { name, version, ...(fetched && { cardUrl: maskUrl(fetched.url.href) }) },
    ok: findings.every(({ severity }) => severity !== "error"),
    passed: all(ledgers.flatMap((ledger) => ledger.passed)),
    skipped: all(ledgers.flatMap((ledger) => ledger.skipped)),
    findings,
  };
}
