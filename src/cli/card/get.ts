import { describeVersion, lintCard } from "../../card/lint.ts";
import { readCard } from "../../card/read.ts";
import { maskSecrets } from "../../card/secrets.ts";
import { fetchExtendedCard } from "../../check/extended-card.ts";
import { maskUrl } from "../../client/tap.ts";
import { EXIT } from "../exit-codes.ts";
import { jsonOutput, print } from "../stdout.ts";
import type { CardFlags } from "./flags.ts";
import { findingLines, page, tally } from "./text.ts";
import { cardLines, rows } from "./view.ts";
import { withCard } from "./with-card.ts";

/** Exits with 0 even if the card has problems. Only `check` fails on them. */
export function getCard(agent: string, flags: CardFlags): Promise<number> {
  return withCard(agent, flags, async (discovery) => {
    const { fetched } = discovery;
    const json = flags.extended ? await fetchExtendedCard(discovery) : discovery.json;
    const findings = lintCard(json, { fetchedFrom: fetched?.url });
    const faults = [...findingLines(findings), "", `The card has ${tally(findings)}.`];

    if (flags.output !== "text") {
      print(jsonOutput(json, flags.output));
      if (findings.length > 0) process.stderr.write(page(faults));
      return EXIT.ok;
    }
    const source = [
      ...rows(flags.extended ? "Public card" : "Found at", fetched ? maskUrl(fetched.url.href) : agent),
      ...rows("Tried first", ...(fetched?.misses ?? [])),
      ...rows("Format", `A2A ${describeVersion(json)}${flags.extended ? ", extended card" : ""}`),
    ];
    print(page([...cardLines(readCard(maskSecrets(json).masked), source), ...faults]));
    return EXIT.ok;
  });
}
