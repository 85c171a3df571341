import { fieldPath } from "../../protocol/json.ts";
import { bySeverity, type Finding } from "../finding.ts";
import { CARD_RULES, type CardRule, type CardRuleId } from "./rules.ts";

/** The limit is per rule, so that many findings of one rule cannot hide a more severe one. */
const MAX_FINDINGS_PER_RULE = 10;
const MAX_PATH_LENGTH = 200;

/** Facts about the card that all checks share. */
export interface Inspection {
  /** The version of the card's shape. */
  version: string;
  /** Whether the card has the fields of both 0.3 and 1.0, for clients of both. */
  dual: boolean;
  schemeNames: ReadonlySet<string>;
  fetchedFrom?: URL;
}

interface Tally {
  findings: Finding[];
  counts: Map<CardRuleId, number>;
}

/** A location in a card, at which findings are reported. */
export class Place {
  readonly card: Inspection;
  readonly #section: string;
  readonly #path: readonly PropertyKey[];
  readonly #tally: Tally;

  constructor(
    card: Inspection,
    section: string,
    path: readonly PropertyKey[] = [],
    tally: Tally = { findings: [], counts: new Map() },
  ) {
    this.card = card;
    this.#section = section;
    this.#path = path;
    this.#tally = tally;
  }

  at(...keys: PropertyKey[]): Place {
    return new Place(this.card, this.#section, [...this.#path, ...keys], this.#tally);
  }

  /** The same location, with findings that cite another section of the specification. */
  under(section: string): Place {
    return new Place(this.card, section, this.#path, this.#tally);
  }

  report(rule: CardRuleId, message: string, fix: string): void {
    const count = (this.#tally.counts.get(rule) ?? 0) + 1;
    this.#tally.counts.set(rule, count);
    if (count <= MAX_FINDINGS_PER_RULE) this.#tally.findings.push(this.#finding(rule, message, fix));
  }

  /** All findings in the whole card. */
  findings(): Finding[] {
    const over = [...this.#tally.counts].filter(([, count]) => count > MAX_FINDINGS_PER_RULE);
    const more = over.map(([rule, count]) =>
      this.#finding(
        "more-findings",
        `${count - MAX_FINDINGS_PER_RULE} more of ${rule} are not listed.`,
        "Fix those that are listed, and check again.",
      ),
    );
    return bySeverity([...this.#tally.findings, ...more]);
  }

  #finding(rule: CardRuleId, message: string, fix: string): Finding {
    const { severity, section, section03 }: CardRule = CARD_RULES[rule];
    const own = this.#section.startsWith("0.3") ? section03 : section;
    const where = fieldPath(this.#path).slice(0, MAX_PATH_LENGTH) || "card";
    return { severity, rule, where, message, section: own ?? this.#section, fix };
  }
}
