import { checkAgent, type Report } from "../../check/check.ts";
import { findingLines, groupBy, page, tally } from "../card/text.ts";
import { withCard } from "../card/with-card.ts";
import { EXIT } from "../exit-codes.ts";
import { jsonOutput, print } from "../stdout.ts";
import type { CheckFlags } from "./flags.ts";

export function runCheck(agent: string, flags: CheckFlags): Promise<number> {
  const { send, offline, origin, output } = flags;
  return withCard(agent, flags, async (discovery) => {
    const report = await checkAgent(discovery, { send, offline, origin });
    print(output === "text" ? page(reportLines(report)) : jsonOutput(report, output));
    return report.ok ? EXIT.ok : EXIT.error;
  });
}

function reportLines({ agent, passed, skipped, findings }: Report): string[] {
  const names = (entries: { probe: string }[]): string => entries.map(({ probe }) => probe).join(", ");
  const placeLines = (where: string): string[] => {
    const here = (entry: { where: string }): boolean => entry.where === where;
    const reasons = groupBy(skipped.filter(here), ({ reason }) => reason);
    return [
      "",
      where === "card" && agent.cardUrl ? `The card at ${agent.cardUrl}` : where === "card" ? "The card" : where,
      ...(passed.some(here) ? [`  passed   ${names(passed.filter(here))}`] : []),
      ...reasons.map((group) => `  skipped  ${names(group)}: ${group[0].reason}`),
    ];
  };
  return [
    `${agent.name || "(no name)"} ${agent.version}`,
    ...[...new Set([...passed, ...skipped].map(({ where }) => where))].flatMap(placeLines),
    ...findingLines(findings),
    "",
    `${passed.length} passed, ${skipped.length} skipped, ${tally(findings)}.`,
  ];
}
